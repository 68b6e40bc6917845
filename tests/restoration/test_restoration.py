from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import minimize
from skimage import data
from skimage.restoration import denoise_nl_means, inpaint_biharmonic
from threadpoolctl import threadpool_limits

from scenestats import MRF, FastICA, InputError, default_prior, denoise, inpaint
from scenestats.io.foe import read_foe
from scenestats.numerics.lattice import SparseConvolution
from scenestats.preprocessing.masks import create_scratch_mask, interpolate_missing
from scenestats.restoration import tiling
from scenestats.restoration.field_of_experts import FieldOfExpertsPrior
from scenestats.restoration.priors import as_prior

GRAY = data.camera()[60:220, 180:310] / 255
COLOR = data.astronaut()[60:130, 170:260] / 255
SIGMA = 25 / 255


def add_noise(image, sigma=SIGMA):
    return image + np.random.default_rng(0).normal(0, sigma, image.shape)


def compute_psnr(image, clean=GRAY):
    return -10 * np.log10(np.mean((image - clean) ** 2))


def create_half_mask(shape):
    return np.random.default_rng(0).random(shape[:2]) < 0.5


@pytest.fixture(scope="module")
def mrf():
    model = MRF(n_filters=16, filter_size=5, tol=0.05, random_state=0)
    return model.fit([data.chelsea(), data.gravel()])


@pytest.fixture(params=["default prior", "MRF"])
def model(request):
    return request.getfixturevalue("mrf") if request.param == "MRF" else None


@pytest.mark.parametrize("levels", [2, 10, 25, 75])
def test_default_prior_outperforms_non_local_means(levels):
    sigma = levels / 255
    image = add_noise(GRAY, sigma)
    baseline = max(
        compute_psnr(denoise_nl_means(image, 5, 6, h=h * sigma, sigma=sigma))
        for h in (0.4, 0.6, 0.8)
    )
    assert compute_psnr(denoise(image, sigma)) > baseline + 0.2


def test_mrf_weight_is_near_optimal(mrf):
    prior, image = as_prior(mrf), add_noise(GRAY)
    best = max(
        compute_psnr(denoise(image, SIGMA, model=prior.with_weight(2**n))) for n in range(-3, 2)
    )
    for model in mrf, replace(prior, weights=5 * prior.weights):
        assert compute_psnr(denoise(image, SIGMA, model=model)) > best - 0.15


def test_solver_matches_numerical_minimiser():
    rng, shape = np.random.default_rng(0), (7, 9)
    filters, weights, start = rng.normal(size=(2, 2, 2)), np.array([1.0, 2]), rng.normal(size=63)
    kernel = np.array([[0, 0, 0], [-0.3, 1, -0.3], [0, 0, 0]])

    def compute_cost(image):
        white = image - 0.3 * (np.roll(image, 1) + np.roll(image, -1))
        responses = filters.reshape(2, 4) @ [np.roll(white, -lag) for lag in (0, 1, 9, 10)]
        return np.sum((image - start) ** 2) / 0.5 + weights @ np.log(np.cosh(responses)).sum(1)

    actual = FieldOfExpertsPrior(filters, weights, kernel, n_steps=100).solve(
        start.reshape(shape), 0.5
    )
    np.testing.assert_allclose(actual.ravel(), minimize(compute_cost, start).x, atol=1e-3)


def test_roth_and_black_filters_denoise(shared_data):
    prior = FieldOfExpertsPrior.roth_black(*read_foe(shared_data / "foe" / "5x5.foe")).with_weight(
        0.2
    )
    assert (
        compute_psnr(denoise(add_noise(GRAY), SIGMA, model=prior))
        > compute_psnr(add_noise(GRAY)) + 8
    )


def test_border_error_is_close_to_interior_error(model):
    errors = (denoise(add_noise(GRAY), SIGMA, model=model) - GRAY) ** 2
    wider = data.camera()[40:240, 160:330] / 255
    inside = (denoise(add_noise(wider), SIGMA, model=model) - wider)[20:-20, 20:-20] ** 2
    border = np.pad(np.zeros((154, 124), bool), 3, constant_values=True)
    assert errors.mean() < SIGMA**2 / 4
    assert errors[border].mean() < 1.6 * inside[border].mean()


def test_tiled_result_matches_untiled_result(model, monkeypatch):
    def restore_both():
        calls = []
        filled = inpaint(GRAY, create_half_mask(GRAY.shape), model=model)
        denoised = denoise(add_noise(GRAY), SIGMA, model=model, progress=lambda *n: calls.append(n))
        return [filled, denoised], calls

    whole, _ = restore_both()
    monkeypatch.setattr(tiling, "TILE_SIZE", 84)
    tiled, calls = restore_both()
    assert calls == [(1, 4), (2, 4), (3, 4), (4, 4)]
    levels = 255 * np.abs(np.subtract(tiled, whole))
    assert levels[:, 8:-8, 8:-8].max() < 0.2
    assert levels.max() < 1.5  # the helical boundary couples opposite borders of a tile weakly


def test_result_is_independent_of_thread_count():
    results = []
    for cores in (1, 2):
        with threadpool_limits(cores):
            results.append(denoise(add_noise(GRAY), SIGMA))
    assert np.array_equal(*results)


def test_joint_color_denoising_outperforms_separate_channels():
    image = add_noise(COLOR)
    separate = np.dstack([denoise(channel, SIGMA) for channel in np.moveaxis(image, -1, 0)])
    assert compute_psnr(denoise(image), COLOR) > compute_psnr(separate, COLOR) + 1


def test_result_is_independent_of_dtype():
    levels = np.rint(255 * add_noise(GRAY[:50, :60]).clip(0, 1)).astype(np.uint8)
    expected = denoise(levels / 255, SIGMA).clip(0, 1)
    for stored, white in [
        (levels, 255),
        (levels.astype(int), 255),
        ((257 * levels.astype(int)).astype(">u2"), 65535),
        (np.dstack([levels] * 3), 255),
    ]:
        result = denoise(stored, SIGMA)
        assert (result.dtype, result.shape) == (stored.dtype, stored.shape)
        assert np.abs(np.atleast_3d(result) / white - expected[..., None]).max() < 0.51 / 255


@pytest.mark.parametrize("scale", [1 / 16, 255])
def test_dim_and_unscaled_images_are_restored_as_well(scale):
    image, mask = add_noise(GRAY), create_half_mask(GRAY.shape)
    assert compute_psnr(denoise(scale * image) / scale) > compute_psnr(denoise(image)) - 0.2
    np.testing.assert_allclose(
        (inpaint(scale * GRAY, mask) / scale).clip(0, 1), inpaint(GRAY, mask), atol=1e-3
    )


@pytest.mark.filterwarnings("ignore:sigma is")
@given(
    st.tuples(st.integers(1, 12), st.integers(2, 12), st.integers(1, 4)),
    st.sampled_from(["u1", "u2", "i2", "f2", "f4", "f8"]),
)
def test_shape_type_alpha_and_known_pixels_are_kept(shape, dtype):
    rng = np.random.default_rng(0)
    image = (rng.random(shape) * (1 if dtype[0] == "f" else np.iinfo(dtype).max)).astype(dtype)
    mask, before = rng.random(shape[:2]) < 0.4, image.copy()
    mask[0, 0], mask[-1, -1] = False, True
    if shape[2] % 2 == 0:
        image[..., -1] = before[..., -1] = 1 if dtype[0] == "f" else np.iinfo(dtype).max
    filled, denoised = inpaint(image, mask), denoise(image, SIGMA)
    assert np.array_equal(image, before)
    assert np.array_equal(filled[~mask], image[~mask])
    for result in filled, denoised:
        assert (result.dtype, result.shape) == (image.dtype, image.shape)
        assert np.isfinite(result).all()
        assert shape[2] % 2 or np.array_equal(result[..., -1], image[..., -1])


def test_constant_image_and_zero_sigma_are_unchanged(model):
    flat, image = np.full((20, 30), 77, np.uint8), data.astronaut()[:20, :30]
    assert np.array_equal(denoise(flat, model=model), flat)
    assert np.array_equal(inpaint(flat, create_half_mask(flat.shape), model=model), flat)
    assert np.array_equal(denoise(image, 0, model=model), image)


@pytest.mark.parametrize(
    "mask",
    [create_half_mask(GRAY.shape), create_scratch_mask(GRAY.shape, 0.1, np.random.default_rng(0))],
)
def test_inpainting_outperforms_biharmonic_and_ignores_masked_values(mask, mrf):
    masked, baseline = np.where(mask, np.nan, GRAY), compute_psnr(inpaint_biharmonic(GRAY, mask))
    assert compute_psnr(inpaint(masked, mask)) > baseline + 0.5
    assert compute_psnr(inpaint(masked, mask, model=mrf)) > baseline - 1
    assert np.array_equal(inpaint(masked, 255 * mask), inpaint(GRAY, mask))


def test_floats_in_unit_range_stay_in_it():
    image = (2 * COLOR - 0.3).clip(0, 1)
    for result in (
        denoise(add_noise(image).clip(0, 1)),
        inpaint(image, create_half_mask(image.shape)),
    ):
        assert (result.min(), result.max()) == (0, 1)


def test_inpainting_evaluates_only_patches_that_overlap_the_mask(monkeypatch):
    counts, extract_patches = [], SparseConvolution.extract_patches

    def count_patches(self, block):
        counts.append(block.stop - block.start)
        return extract_patches(self, block)

    monkeypatch.setattr(SparseConvolution, "extract_patches", count_patches)
    mask, prior = np.zeros(GRAY.shape, bool), default_prior()
    mask[[20, 140], [20, 110]] = True
    inpaint(GRAY, mask)
    assert sum(counts) == 2 * prior.n_steps * (prior.filter_size // prior.stride_) ** 2


def test_a_wide_hole_in_a_ramp_is_filled_with_the_ramp():
    ramp = np.add.outer(np.linspace(0, 0.6, 150), np.linspace(0, 0.4, 131)).astype(np.float32)
    hole = np.pad(np.ones((70, 51), bool), 40)
    np.testing.assert_allclose(interpolate_missing(ramp[None], hole)[0], ramp, atol=5 / 255)
    np.testing.assert_allclose(inpaint(ramp, hole), ramp, atol=5 / 255)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: denoise(GRAY, 25), "25 / 255"),
        (lambda: denoise(GRAY, -0.1), "-0.1"),
        (lambda: denoise(GRAY, np.nan), "nan"),
        (lambda: denoise(GRAY[:5]), "give sigma"),
        (lambda: denoise((255 * GRAY - 50).astype(int), SIGMA), "25 / 32767"),
        (lambda: denoise(GRAY * np.nan), "NaN"),
        (lambda: denoise(np.zeros((9, 9, 9))), "shape"),
        (lambda: denoise(GRAY, model=FastICA()), "FastICA"),
        (lambda: inpaint(GRAY, create_half_mask(GRAY.shape).T), "same size"),
        (lambda: inpaint(GRAY, GRAY), "mask > 0.5"),
        (lambda: inpaint(GRAY, np.zeros(GRAY.shape)), "empty"),
        (lambda: inpaint(GRAY, np.ones(GRAY.shape)), "every pixel"),
    ],
)
def test_invalid_input_raises_one_line_error(call, message):
    with pytest.raises(InputError, match=message) as error:
        call()
    assert "\n" not in str(error.value)
