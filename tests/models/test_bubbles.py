import pickle
from itertools import islice

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.lib.stride_tricks import sliding_window_view
from scipy import ndimage
from sklearn.base import clone
from threadpoolctl import threadpool_limits

import scenestats as ss
from scenestats.analysis.topography import compute_amari_error
from scenestats.numerics import torus
from scenestats.objectives.bubbles import (
    BubbleCost,
    SlownessCost,
    iter_projected_descent,
    learn_rotation,
    sample_rotation,
)
from scenestats.preprocessing.images import standardise_image
from scenestats.preprocessing.sequences import SequenceDataset
from scenestats.sampling.bubbles import sample_bubbles

pytestmark = pytest.mark.filterwarnings("ignore::scenestats.ConvergenceWarning")
SMALL = {"filter_size": 6, "n_samples": 2000, "max_steps": 30, "random_state": 0}


def sample_planted_clip(frames, pool=3, window=5, side=5):
    """The basis (units, pixels), and a movie (frames, side, side) from the model."""
    rng = np.random.default_rng(1)
    basis = sample_rotation(side**2, rng)
    h, phi = torus.create_neighbourhoods(side**2, pool), np.ones(window) / window
    coefficients = sample_bubbles(h, phi, frames, rng, shape=0.5 / pool**2 / window)[1]
    return basis, (coefficients @ basis).reshape(-1, side, side)


@pytest.fixture(scope="module")
def clip():
    noise = np.random.default_rng(0).laplace(size=(12, 40, 50))
    return ndimage.gaussian_filter(noise, 0.6).astype(np.float32)


@pytest.fixture(scope="module")
def model(clip):
    return ss.Bubbles(**SMALL).fit([clip])


def test_pools_wrap_around_the_torus():
    h = torus.create_neighbourhoods(25, 3)
    assert set(np.flatnonzero(h[0])) == {0, 1, 4, 5, 6, 9, 20, 21, 24}
    np.testing.assert_allclose(torus.centre_neighbourhoods(h)[:, 1:4, 1:4], 1 / 9)


@given(st.integers(0, 1000), st.integers(2, 5), st.booleans())
def test_cost_gradients_match_finite_differences(seed, frames, is_slowness):
    rng = np.random.default_rng(seed)
    cost = SlownessCost() if is_slowness else BubbleCost(rng.random((6, 6)))
    s, step = rng.standard_normal((2, 4, frames, 6))
    change = (cost(s + 1e-6 * step) - cost(s - 1e-6 * step)) / 2e-6
    assert (cost.compute_gradient(s) * step).mean() == pytest.approx(change, abs=1e-7)


def test_bubble_cost_is_pooled_square_root():
    s = np.random.default_rng(0).standard_normal((3, 5, 16))
    pooled = ndimage.uniform_filter((s**2).mean(1).reshape(3, 4, 4), (1, 3, 3), mode="wrap")
    assert BubbleCost(torus.create_neighbourhoods(16, 3))(s) == pytest.approx(
        np.sqrt(pooled + 1e-3).mean()
    )


def test_the_sampler_has_the_moments_of_the_model():
    h, phi, shape = torus.create_neighbourhoods(25, 3), np.array([0.5, 0.3, 0.2]), 0.5
    scales, x = sample_bubbles(h, phi, 40_000, np.random.default_rng(0), shape=shape)
    v = scales**2 - 1
    np.testing.assert_allclose(v.T @ v / len(v), h @ h.T * (phi @ phi) / shape, atol=0.006)
    assert (v[1:] * v[:-1]).mean() == pytest.approx(phi[1:] @ phi[:-1] / 9 / shape, rel=0.05)
    np.testing.assert_allclose(np.cov((x / scales).T), np.eye(25), atol=0.03)


@pytest.mark.parametrize(
    "options",
    [
        {"pool": 1, "window": 1},
        {"pool": 1, "window": 5},
        {"pool": 3, "window": 1},
        {"pool": 3, "window": 5},
        {"pool": 1, "window": 5, "objective": "slowness"},
    ],
    ids=str,
)
def test_each_special_case_recovers_planted_basis(options):
    basis, movie = sample_planted_clip(5000, options["pool"], options["window"])
    windows = sliding_window_view(movie.reshape(-1, 25), 5, axis=0).swapaxes(1, 2)
    fitted = ss.Bubbles(
        filter_size=5,
        whiten=False,
        max_steps=400,
        random_state=0,
        **options,
    ).fit(SequenceDataset(windows[500:], windows[:400]))
    assert compute_amari_error(fitted.receptive_fields_.reshape(25, -1) @ basis.T) < 0.08
    assert compute_amari_error(basis) > 0.3


def test_planted_topography_is_preserved():
    basis, movie = sample_planted_clip(30_000)
    z = movie.reshape(-1, 5, 25)
    cost = BubbleCost(torus.create_neighbourhoods(25, 3))
    rotation, _ = learn_rotation(
        cost, z, z[:500], np.random.default_rng(0), learning_rate=1.5, max_steps=1200
    )
    np.testing.assert_allclose(rotation @ rotation.T, np.eye(25), atol=1e-4)
    source = np.abs(rotation @ basis.T).argmax(axis=1)
    neighbours = torus.compute_distances(25) == 1
    assert neighbours[np.ix_(source, source)][neighbours].mean() > 0.45  # by chance 0.33 ± 0.04


def test_projected_descent_recovers_a_planted_basis():
    basis, movie = sample_planted_clip(10_000, pool=1, window=1, side=3)
    cost, rng = BubbleCost(np.eye(9)), np.random.default_rng(0)
    descent = iter_projected_descent(cost, movie.reshape(-1, 1, 9), rng, rate=0.3, batch_size=500)
    assert compute_amari_error(next(islice(descent, 300, None)) @ basis.T) < 0.05


def test_fields_invert_the_basis_and_act_on_pixels(model, clip):
    fields, basis = model.receptive_fields_, model.basis_
    np.testing.assert_allclose(np.tensordot(fields, basis, [(1, 2)] * 2), np.eye(16), atol=1e-4)
    expected = (fields * standardise_image(clip[2])[3:9, 7:13]).sum(axis=(1, 2))
    np.testing.assert_allclose(model.transform(clip[2])[:, 3, 7], expected, atol=1e-4)
    np.testing.assert_array_equal(model.transform(clip)[2], model.transform(clip[2]))


def test_training_raises_the_score_of_an_unseen_movie():
    movie = sample_planted_clip(1000, pool=1)[1]
    first = ss.Bubbles(filter_size=5, pool=1, whiten=False, max_steps=1, random_state=0)
    later = clone(first).set_params(max_steps=200)
    before, after = (m.fit(movie[:800]).score(movie[800:]) for m in (first, later))
    assert after > before + 0.05


def test_a_generated_movie_lies_in_the_span_of_the_basis(model):
    movie = model.sample(3000)
    responses = np.tensordot(movie, model.receptive_fields_, [(1, 2)] * 2)
    np.testing.assert_allclose(np.tensordot(responses, model.basis_, 1), movie, atol=1e-3)
    assert responses.var() == pytest.approx(1, abs=0.25)


def test_clone_pickle_save_and_thread_count_preserve_responses(model, clip, tmp_path):
    model.save(tmp_path / "model.npz")
    with threadpool_limits(3):
        refitted = clone(model).fit([clip])
    for other in (refitted, pickle.loads(pickle.dumps(model)), ss.load(tmp_path / "model.npz")):
        np.testing.assert_array_equal(other.transform(clip[0]), model.transform(clip[0]))
        assert other.get_params() == model.get_params()


def test_topographic_ica_accepts_mixed_image_sizes(clip, tmp_path):
    images = [clip[0], clip[1, :30, :33], np.zeros((30, 30))]
    fitted = clone(ss.TopographicICA(**SMALL)).fit(images)
    fitted.save(tmp_path / "model.npz")
    loaded = ss.load(tmp_path / "model.npz")
    assert type(loaded) is ss.TopographicICA and loaded.basis_.shape == (16, 6, 6)
    assert -1 < loaded.score(images) == fitted.score(images) < -0.8


def test_a_complete_basis_keeps_the_mean(clip):
    basis = ss.Bubbles(n_filters=36, **SMALL).fit(clip).basis_
    assert np.linalg.matrix_rank(basis.reshape(36, 36)) == 36


def test_rank_deficient_video_is_rejected(clip):
    ramps = np.arange(40)[:, None] / 20 + clip[:, :1]
    with pytest.raises(ss.InputError, match="model needs 16"):
        ss.Bubbles(**SMALL).fit(ramps)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"n_filters": 20}, "16 or 25"),
        ({"n_filters": 49}, "n_filters=49"),
        ({"pool": 2}, "pool=2"),
        ({"pool": 5}, "pool=5"),
        ({"window": 0}, "window=0"),
        ({"objective": "slowness", "window": 1}, "window=1"),
        ({"objective": "fast"}, "objective='fast'"),
        ({"n_samples": 10_000_000}, "over 4 GB"),
    ],
)
def test_invalid_options_are_rejected_before_reading(options, message):
    with pytest.raises(ss.InputError, match=message):
        ss.Bubbles(**SMALL | options).fit("missing")
