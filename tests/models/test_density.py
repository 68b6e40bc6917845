import numpy as np
import pytest
from scipy import ndimage, stats
from skimage import data
from sklearn.model_selection import GridSearchCV

import scenestats as ss
from scenestats.potentials import StudentT

pytestmark = pytest.mark.filterwarnings("ignore:.*did not converge:scenestats.ConvergenceWarning")
WHITE_NOISE = -np.log2(2 * np.pi * np.e) / 2
GAUSSIAN = {"n_scales": 1, "n_samples": 20_000, "random_state": 0}
PHOTOGRAPHS = [data.camera()[100:300, 100:400], data.astronaut()[:200, 100:400, 1]]
TEST_IMAGE = data.camera()[300:420, 150:330]


def sample_noise(seed, shape=(260, 260)):
    return np.random.default_rng(seed).standard_normal(shape, np.float32)


@pytest.fixture(scope="module")
def pooled():
    options = {"n_filters": 8, "filter_size": 3, "max_steps": 300, "random_state": 0}
    return ss.MRF(potential="pooled", objective="likelihood", **options).fit(PHOTOGRAPHS)


@pytest.mark.parametrize(
    "options", [{}, {"whiten": False}, {"n_components": 16}, {"color": True, "n_components": 48}]
)
def test_white_noise_has_its_entropy_under_any_preprocessing(options):
    shape = (260, 260, 3) if "color" in options else (260, 260)
    model = ss.PatchMixture(filter_size=4, **GAUSSIAN, **options).fit(5 * sample_noise(0, shape))
    estimate, lower, upper = model.estimate_log_likelihood(5 * sample_noise(1, shape))
    assert lower == estimate == upper == pytest.approx(WHITE_NOISE, abs=0.015)


def test_whitening_jacobian_gives_the_entropy_of_a_gaussian_field():
    kernel = np.array([[0, 0.1, 0], [0.25, 1, 0.25], [0, 0.1, 0]])
    train, test = (ndimage.convolve(sample_noise(seed), kernel, mode="wrap") for seed in (0, 1))
    gains = np.abs(np.fft.fft2(kernel, (64, 64))) / np.linalg.norm(kernel)
    expected = WHITE_NOISE - np.log2(gains).mean()
    assert expected > WHITE_NOISE + 0.15
    model = ss.PatchMixture(filter_size=3, **GAUSSIAN).fit(train)
    assert model.score(test) == pytest.approx(expected, abs=0.015)


def test_logarithm_jacobian_gives_the_entropy_of_lognormal_noise():
    train, test = (np.exp(0.6 * sample_noise(seed)) for seed in (0, 1))
    density = stats.lognorm(0.6)
    model = ss.PatchMixture(filter_size=3, log=True, **GAUSSIAN).fit(train)
    expected = (np.log(density.std()) - density.entropy()) / np.log(2)
    assert model.score(test) == pytest.approx(expected, abs=0.02)


@pytest.mark.parametrize("filter_count", [2, 4, 8])
def test_ica_matches_its_determinant(filter_count):
    """Two copies of each filter at half weight are overcomplete, with the same density."""
    rows = np.eye(4) + 0.3 * np.random.default_rng(0).normal(size=(4, 4))
    rows = np.diag([2, 0.5, 1, 1]) if filter_count == 2 else rows
    model = ss.ScoreMatchingICA(filter_size=2, whiten=False)
    model.filters_ = np.float32([*rows, *rows][:filter_count]).reshape(-1, 2, 2)
    model.weights_ = np.full(filter_count, min(1, 4 / filter_count), np.float32)
    model.whitening_, image = np.ones((1, 1), np.float32), sample_noise(0, (120, 120))
    patches = np.lib.stride_tricks.sliding_window_view(image[15:-15, 15:-15], (2, 2))
    s = patches.reshape(-1, 4) @ rows.T
    densities = np.where(
        np.arange(4) < filter_count, stats.hypsecant.logpdf(s), stats.norm.logpdf(s)
    )
    expected = (densities.mean() + np.linalg.slogdet(rows)[1] / 4 + np.log(image.std())) / np.log(2)
    result = model.estimate_log_likelihood(image)
    assert result.lower - 1e-4 < expected < result.upper + 1e-4
    assert (result.lower == result.upper) == (filter_count <= 4)


def test_fastica_recovers_the_entropy_of_independent_sech_pixels():
    train, test = stats.hypsecant.rvs(size=(2, 260, 260), random_state=0)
    model = ss.FastICA(filter_size=2, random_state=0).fit(train)
    expected = (np.log(stats.hypsecant.std()) - stats.hypsecant.entropy()) / np.log(2)
    assert model.score(test) == pytest.approx(expected, abs=0.01)


def test_patch_mixture_recovers_planted_clusters():
    deviations = np.array([[1, 0.2, 0.2, 1], [0.2, 1, 1, 0.2]])
    rng = np.random.default_rng(0)
    patches = deviations[(rng.random(9000) < 0.3).astype(int)] * rng.normal(size=(9000, 4))
    model = ss.PatchMixture(
        filter_size=2, n_clusters=2, n_scales=1, whiten=False, tol=0, max_steps=80
    )
    _, learned = model._fit_patches(patches[:8000], patches[8000:], rng, None)
    order = np.argsort(-learned["weights_"])
    np.testing.assert_allclose(learned["weights_"][order], [0.7, 0.3], atol=0.03)
    variances = np.diagonal(learned["covariances_"][order], axis1=1, axis2=2)
    np.testing.assert_allclose(np.sqrt(variances), deviations, rtol=0.08)


@pytest.mark.parametrize("objective", ["score_matching", "likelihood"])
@pytest.mark.parametrize("estimator", [ss.MRF, ss.ScoreMatchingICA])
def test_student_potential_recovers_planted_tails(estimator, objective):
    image = stats.t.rvs(3, scale=0.5, size=(300, 300), random_state=0)
    model = estimator(potential="student", objective=objective, whiten=False, random_state=0)
    model.set_params(n_filters=1 if estimator is ss.MRF else 4, filter_size=2, max_steps=700, tol=0)
    model.set_params(learning_rate=0.04).fit(image)
    assert np.abs(model.filters_).max(axis=(1, 2)).min() > 0.98
    np.testing.assert_allclose(model.weights_, 2, rtol=0.25)
    s = np.linspace(0, 2, 9)[:, None]
    errors = model.weights_ * np.log1p(model.gains_ * s * s) - 2 * np.log1p(4 / 3 * s * s)
    assert np.abs(errors).max() < 0.25


def test_pooled_ica_recovers_planted_pools():
    rng = np.random.default_rng(0)
    scales = rng.gamma(2, 0.5, (21_000, 2)).repeat(2, axis=1) ** -0.5
    patches = np.float32(scales * rng.normal(size=scales.shape) / 1.4)
    model = ss.ScoreMatchingICA(
        potential="pooled", objective="likelihood", max_steps=800, learning_rate=0.06
    )
    training, learned = model._fit_patches(patches[1000:], patches[:1000], rng, None)
    energies = learned["gains_"] @ np.square(learned["filters_"]).reshape(4, 2, 2).sum(axis=2)
    purities = energies.max(axis=1) / energies.sum(axis=1)
    assert np.average(purities, weights=learned["weights_"]) > 0.9
    assert training.converged


def test_pooled_field_beats_gaussian_patches_and_survives_saving(pooled, tmp_path):
    pooled.save(tmp_path / "model.npz")
    loaded = ss.load(tmp_path / "model.npz")
    assert loaded.energy(TEST_IMAGE) == pooled.energy(TEST_IMAGE)
    result = loaded.estimate_log_likelihood(TEST_IMAGE, tol=0.1)
    assert result.lower < result.estimate < result.upper <= result.lower + 0.1
    assert result.lower > ss.PatchMixture(**GAUSSIAN).fit(PHOTOGRAPHS).score(TEST_IMAGE) + 0.3


def test_pooled_field_restores(pooled):
    clean = np.float32(TEST_IMAGE / 255)
    noisy, mask = clean + 0.1 * sample_noise(0, clean.shape), sample_noise(1, clean.shape) > 0.5
    assert np.std(ss.denoise(noisy, 0.1, model=pooled) - clean) < 0.055
    assert np.std((ss.inpaint(clean * ~mask, mask, model=pooled) - clean)[mask]) < 0.06


def test_bounds_that_do_not_meet_give_no_estimate(pooled):
    with pytest.warns(ss.ConvergenceWarning, match="did not meet to tol=0.02"):
        result = pooled.estimate_log_likelihood(TEST_IMAGE, max_temperatures=3)
    assert np.isnan(result.estimate) and result.upper > result.lower + 0.02


def test_quantised_image_gives_one_finite_result_in_any_dtype():
    model, image = (
        ss.PatchMixture(filter_size=4, n_samples=5000).fit(PHOTOGRAPHS),
        TEST_IMAGE.copy(),
    )
    image[:, :90] = 255
    scores = [model.score(x) for x in (image, image / 255, image * np.uint16(257))]
    np.testing.assert_allclose(scores, scores[0], atol=1e-3)
    assert scores[0] < np.log2(image.std())  # a density of 1 for each grey level


def test_grid_search_prefers_whitening():
    crops = [image[:, start : start + 150] for image in PHOTOGRAPHS for start in (0, 150)]
    model = ss.ScoreMatchingICA(filter_size=3, max_steps=100, n_samples=3000, random_state=0)
    search = GridSearchCV(model, {"whiten": [False, True]}, cv=2, refit=False).fit(crops)
    assert search.best_params_ == {"whiten": True}


@pytest.mark.parametrize(
    ("options", "image", "message"),
    [
        ({"n_components": 4}, TEST_IMAGE, "4 principal components"),
        ({}, np.zeros((50, 50)), "is constant"),
        ({}, TEST_IMAGE[:10], "minimum is 19×19"),
        ({}, [], "no opaque image"),
    ],
)
def test_score_without_a_comparable_density_is_refused(options, image, message):
    model = ss.PatchMixture(filter_size=3, **GAUSSIAN, **options).fit(PHOTOGRAPHS)
    with pytest.raises(ss.InputError, match=message):
        model.score(image)


@pytest.mark.parametrize(
    "options", [{"device": "cuda"}, {"whiten": "within"}, {"unit_norm": False}]
)
def test_unsupported_combination_is_refused(options):
    with pytest.raises(ss.InputError, match="is not supported with potential='pooled'"):
        ss.MRF(potential="pooled", **options).fit("missing")


def test_external_potential_is_saved_without_code(tmp_path):
    options = {"filter_size": 3, "max_steps": 5, "objective": "likelihood"}
    model, path = ss.MRF(potential=StudentT(4), **options).fit(PHOTOGRAPHS), tmp_path / "model.npz"
    model.save(path)
    assert ss.load(path, potential=StudentT(4)).energy(TEST_IMAGE) == model.energy(TEST_IMAGE)
    for potential in (None, StudentT(5)):
        with pytest.raises(ss.InputError, match="pass an equal object"):
            ss.load(path, potential=potential)
