"""The MRF and ICA estimators: planted models, conventions and model files."""

import json
import pickle
import warnings

import numpy as np
import pytest
from scipy.special import logit
from sklearn import decomposition
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV
from sklearn.utils.validation import check_is_fitted
from threadpoolctl import threadpool_limits

import scenestats as ss
from scenestats.analysis.banks import compute_shifted_correlations
from scenestats.datasets.registry import read_bundled_photographs
from scenestats.numerics.convolution import correlate
from scenestats.objectives.fastica import run_fastica
from scenestats.optimization.training import has_converged
from scenestats.potentials import LogCosh
from scenestats.preprocessing.images import ImageDataset, standardise_image
from scenestats.preprocessing.whitening import PCAWhitening

pytestmark = pytest.mark.filterwarnings("ignore::scenestats.ConvergenceWarning")
SMALL = {"filter_size": 4, "max_steps": 60, "n_samples": 1000, "random_state": 0}
KINDS = {
    "mrf": ss.MRF(n_filters=10, **SMALL),
    "ica": ss.ScoreMatchingICA(**SMALL),
    "overcomplete": ss.ScoreMatchingICA(n_filters=200, **SMALL),
    "fastica": ss.FastICA(**SMALL),
}


@pytest.fixture(scope="module")
def photographs():
    return [image[100:260, 100:300] for image in read_bundled_photographs()[2:5]]


@pytest.fixture(scope="module", params=KINDS)
def model(request, photographs):
    return clone(KINDS[request.param]).fit(photographs)


@pytest.mark.parametrize("kind", [ss.FastICA, ss.ScoreMatchingICA])
def test_planted_mixing_matrix_is_recovered(kind):
    rng = np.random.default_rng(0)
    unmixing = np.linalg.qr(rng.normal(size=(9, 9)))[0] + 0.1 * rng.normal(size=(9, 9))
    unmixing /= np.linalg.norm(unmixing, axis=1, keepdims=True)
    sources = logit(rng.random((4000, 9))) / 2  # the density ∝ cosh⁻², so α = 2
    patches = list((sources @ np.linalg.inv(unmixing).T).reshape(-1, 3, 3))
    dataset = ImageDataset(patches[:3500], patches[3500:], np.ones((1, 1), np.float32))
    fitted = kind(filter_size=3, n_samples=30_000, whiten=False, random_state=0).fit(dataset)
    assert np.abs(fitted.filters_.reshape(9, 9) @ unmixing.T).max(axis=0).min() > 0.9
    if kind is ss.ScoreMatchingICA:
        assert np.median(fitted.weights_) == pytest.approx(2, rel=0.15)
    basis = fitted.basis_.reshape(9, 9)
    np.testing.assert_allclose(basis @ fitted.filters_.reshape(9, 9).T, np.eye(9), atol=1e-4)


def test_planted_mrf_filters_are_recovered_up_to_shift_and_sign():
    """Langevin dynamics, written here with array shifts, draws from the planted field."""
    rng = np.random.default_rng(0)
    planted = np.array([[[1, -1], [0, 0]], [[1, 0], [1, 0]]]) / 2**0.5
    images = rng.standard_normal((6, 100, 100), np.float32)
    taps = [[(float(f[at]), at) for at in np.ndindex(2, 2) if f[at]] for f in planted]
    for _ in range(600):
        for bank in taps:
            slope = np.tanh(sum(w * np.roll(images, np.negative(at), (1, 2)) for w, at in bank))
            images -= 0.04 * sum(w * np.roll(slope, at, (1, 2)) for w, at in bank)
        images += 0.08**0.5 * rng.standard_normal(images.shape, np.float32)
    fitted = ss.MRF(n_filters=2, filter_size=3, whiten=False, random_state=0).fit(list(images))
    truth = np.pad(planted, ((0, 0), (0, 1), (0, 1)))
    assert fitted.converged_
    assert compute_shifted_correlations(truth, fitted.filters_).max(axis=1).min() > 0.97
    np.testing.assert_allclose(fitted.weights_, 1, rtol=0.15)


def test_transform_equals_correlation_with_receptive_fields(photographs):
    mrf, image = clone(KINDS["mrf"]).fit(photographs), read_bundled_photographs()[0][:300, :250]
    absorbed = correlate(standardise_image(image), mrf.receptive_fields_)
    np.testing.assert_allclose(mrf.transform(image), absorbed, atol=2e-4)
    expected = LogCosh().compute_value(absorbed.astype(float)).sum((1, 2)) @ mrf.weights_
    assert mrf.energy(image) == pytest.approx(expected, rel=1e-4)


def test_training_raises_the_score_of_unseen_images(model, photographs):
    unseen = read_bundled_photographs()[0]
    assert model.compute_loss(unseen) < clone(model).set_params(max_steps=1).fit(
        photographs
    ).compute_loss(unseen)
    np.testing.assert_allclose(np.linalg.norm(model.filters_, axis=(1, 2)), 1, rtol=1e-5)


def test_thread_count_does_not_change_filters(model, photographs):
    for threads in (1, 3):
        with threadpool_limits(threads):
            np.testing.assert_array_equal(clone(model).fit(photographs).filters_, model.filters_)


def test_model_round_trips_through_save_and_pickle(model, photographs, tmp_path):
    model.save(tmp_path / "model.npz")
    for copy in (ss.load(tmp_path / "model.npz"), pickle.loads(pickle.dumps(model))):
        assert copy.get_params() == model.get_params()
        assert copy.converged_ == model.converged_
        np.testing.assert_array_equal(copy.training_curve_, model.training_curve_)
        np.testing.assert_array_equal(
            copy.transform(photographs[0]), model.transform(photographs[0])
        )


def test_format_1_file_loads(tmp_path):
    """The file follows docs/model-format.md, independently of `save`."""
    learned = {"filters_": np.float32([[[1, -1], [0, 0]]]), "whitening_": np.float32([[2]])}
    learned |= {"weights_": np.float32([3])}
    options = {"n_filters": 1, "filter_size": 2, "whiten": False}
    header = {"format_version": 1, "kind": "MRF", "options": options, "learned": list(learned)}
    np.savez(tmp_path / "old.npz", header=json.dumps(header), **learned)
    energy = ss.load(tmp_path / "old.npz").energy(np.eye(2))
    assert energy == pytest.approx(3 * np.log(np.cosh(2)))


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({"filters": np.ones(3)}, "not a scenestats model"),
        ({"header": '{"format_version": 99}'}, "upgrade"),
        ({"header": '{"format_version": 1, "kind": "os.system"}'}, "cannot be read"),
        ({"header": np.array([print], object)}, "cannot be read"),
    ],
)
def test_non_model_files_are_rejected(arrays, message, tmp_path):
    np.savez(tmp_path / "bad.npz", **arrays)
    with pytest.raises(ss.InputError, match=message):
        ss.load(tmp_path / "bad.npz")


@pytest.mark.parametrize(
    ("estimator", "message"),
    [
        (ss.MRF(n_filters=10**6), "n_filters=1000000"),
        (ss.MRF(filter_size=2.5), "valid integer"),
        (ss.MRF(tile_size=20), "at least 23"),
        (ss.FastICA(n_filters=200), "at most 144"),
    ],
)
def test_invalid_options_are_rejected_before_reading(estimator, message):
    with pytest.raises(ss.InputError, match=message):
        estimator.fit("missing")


def test_unconverged_fit_warns(photographs):
    with pytest.warns(ss.ConvergenceWarning, match="max_steps"):
        assert not clone(KINDS["mrf"]).fit(photographs).converged_


def test_convergence_requires_a_plateau():
    assert not has_converged(list(-np.arange(20.0)), 0.01)
    assert has_converged([0, -1, -2, *[-3.0] * 9], 0.01)


def test_undercomplete_fastica_is_a_subset_of_complete(photographs):
    subset, complete = (ss.FastICA(n_filters=n, **SMALL).fit(photographs).filters_ for n in (5, 16))
    assert np.tensordot(subset, complete, ((1, 2), (1, 2))).max(axis=1) == pytest.approx(1)


@pytest.mark.parametrize(("steps", "momentum"), [(2, 0), (5, 0), (60, 0.8)])
def test_fastica_equals_scikit_learns_from_the_same_start(steps, momentum):
    """Without momentum the iterates agree, up to sign. With it, the fixed point does."""
    rng = np.random.default_rng(0)
    mixed, start = (
        rng.laplace(size=(5500, 12)) @ rng.normal(size=(12, 12)),
        rng.normal(size=(12, 12)),
    )
    white = mixed @ PCAWhitening.fit(np.cov(mixed.T), floor=0).matrix.T
    with warnings.catch_warnings(action="ignore"):
        peer = decomposition.FastICA(whiten=False, w_init=start, max_iter=steps, tol=0).fit(white)
    samples = np.float32(white)
    actual, _ = run_fastica(start, samples, samples, max_steps=steps, tol=0, momentum=momentum)
    overlaps = np.abs(actual @ peer.components_.T)
    matches = overlaps.max(axis=0) if momentum else overlaps.diagonal()
    np.testing.assert_allclose(matches, 1, atol=1e-5)


def test_filters_of_upsampled_images_respond_to_them(model, photographs):
    upsampled = [np.kron(image[:40, :50], np.ones((6, 6))) for image in photographs]
    fitted = clone(model).fit(upsampled)
    responses = np.concatenate([fitted.transform(image) for image in upsampled], axis=1)
    deviations = responses.std(axis=(1, 2))
    assert deviations.min() > 0.1 and deviations.max() < 3
    assert fitted.training_curve_[-1, 1] < fitted.training_curve_[0, 1]


def test_grid_search_matches_direct_score(photographs):
    search = GridSearchCV(KINDS["ica"], {"max_steps": [1, 60]}, cv=3).fit(photographs)
    direct = clone(KINDS["ica"]).fit(photographs[1:]).score(photographs[:1])
    assert search.cv_results_["split0_test_score"][1] == direct
    check_is_fitted(search.best_estimator_)


def test_unfitted_model_and_unknown_option_are_rejected(photographs):
    for model in KINDS.values():
        for method in (clone(model).transform, clone(model).score):
            with pytest.raises(ss.InputError, match="call fit first"):
                method(photographs[0])
    with pytest.raises(ss.InputError, match="unknown option filters"):
        ss.MRF().set_params(filters=3)
