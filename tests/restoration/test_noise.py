import numpy as np
import pytest
from scipy.ndimage import gaussian_filter
from skimage import data

import scenestats as ss
from scenestats.restoration.denoising import estimate_sigma
from scenestats.restoration.simulation import add_camera_noise

GRAY = data.camera()[40:232, 130:322] / 255
COLOR = gaussian_filter(data.astronaut()[30:190, 150:310] / 255, (1.2, 1.2, 0))  # without its grain
RAMP = np.tile(np.linspace(0.1, 0.9, 256), (256, 1))
SIGMA = 25 / 255


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def compute_gain(noisy, clean, denoised=None):
    denoised = ss.denoise(noisy) if denoised is None else denoised
    errors = (np.mean((image - clean) ** 2, axis=(0, 1)) for image in (noisy, denoised))
    return 10 * np.log10(np.divide(*errors))


def draw_correlated_noise(rng, shape, widths):
    noise = gaussian_filter(rng.normal(size=shape), widths)
    return noise / noise.std()


@pytest.mark.parametrize("level", [5, 25, 75])
def test_white_noise_is_estimated_as_white(level, rng):
    noisy = GRAY + rng.normal(0, level / 255, GRAY.shape)
    noise = ss.estimate_noise(noisy)
    assert 255 * noise.sigma == pytest.approx([level], rel=0.08)
    assert noise.correlation.max() < 0.1 and not noise.is_signal_dependent
    assert (
        compute_gain(noisy, GRAY) > compute_gain(noisy, GRAY, ss.denoise(noisy, level / 255)) - 0.15
    )


def test_variance_curve_recovers_gain_and_read_noise(rng):
    noise = ss.estimate_noise(3 * rng.poisson(200 * RAMP) + rng.normal(100, 6, RAMP.shape))
    intensities = np.array([220, 400, 580])
    expected = 3 * (intensities - 100) + 36
    np.testing.assert_allclose(noise.get_variance(0, intensities), expected, rtol=0.15)


@pytest.mark.parametrize("widths", [(0.8, 0.8), (0, 0.8)])
def test_correlation_is_recovered_along_each_axis(widths, rng):
    field = 0.05 * draw_correlated_noise(rng, RAMP.shape, widths)
    noise = ss.estimate_noise(RAMP + field)
    expected = [np.mean(field * np.roll(field, 1, axis)) / 0.05**2 for axis in (0, 1)]
    np.testing.assert_allclose(noise.correlation[0], expected, atol=0.1)
    assert noise.sigma == pytest.approx([0.05], rel=0.2)


def test_correlated_noise_is_removed(rng):
    assert compute_gain(GRAY + 0.06 * draw_correlated_noise(rng, GRAY.shape, 0.8), GRAY) > 3


def test_camera_noise_is_removed_from_every_channel(rng):
    assert compute_gain(add_camera_noise(COLOR, 100, rng) / 255, COLOR).min() > 2


@pytest.mark.parametrize(("peak", "min_gain"), [(4, 9), (40, 7)])
def test_photon_noise_is_removed_without_bias(peak, min_gain, rng):
    expected = peak * GRAY**2
    counts = rng.poisson(expected).astype(np.float32)
    denoised = ss.denoise(counts)
    assert compute_gain(counts, expected, denoised) > min_gain
    assert denoised.mean() == pytest.approx(expected.mean(), rel=0.02)
    assert denoised.min() >= 0


def test_photon_noise_is_detected_in_a_small_dark_image(rng):
    counts = rng.poisson(4 * GRAY[48:176, 32:160] ** 3).astype(np.float32)
    assert ss.estimate_noise(counts).get_variance(0, 2) == pytest.approx(2, rel=0.3)


@pytest.mark.parametrize("sigma", [None, SIGMA])
def test_clipping_bias_is_corrected(sigma, rng):
    clean = np.repeat([2.0, 128, 250], 48) * np.ones((96, 1))
    noisy = np.rint(clean + rng.normal(0, 25, clean.shape)).clip(0, 255).astype(np.uint8)
    errors = ss.denoise(noisy, sigma) - clean
    assert abs(errors[:, :40].mean()) < 2.5 and abs(errors[:, -40:].mean()) < 2.5


@pytest.mark.parametrize("levels", [(10, 15, 25), (0, 25, 3), (25, 0, 0)])
def test_each_channel_has_its_own_level_and_none_degrades(levels, rng):
    noisy = COLOR + rng.normal(size=COLOR.shape) * levels / 255
    np.testing.assert_allclose(255 * ss.estimate_noise(noisy).sigma, levels, rtol=0.15, atol=2)
    errors = 255 * np.std(ss.denoise(noisy) - COLOR, axis=(0, 1))
    assert (errors < np.maximum(np.multiply(levels, 0.85), 1.5)).all()


def test_constant_channel_is_unchanged(rng):
    noisy = (COLOR + rng.normal(0, SIGMA, COLOR.shape)) * [1, 1, 0]
    denoised = ss.denoise(noisy)
    assert not denoised[..., 2].any()
    assert compute_gain(noisy[..., :2], COLOR[..., :2], denoised[..., :2]).min() > 7


@pytest.mark.parametrize("read_texture", [data.grass, data.gravel])
def test_clean_texture_is_not_taken_for_noise(read_texture):
    clean = read_texture()[:256, :256] / 255
    assert -10 * np.log10(np.mean((ss.denoise(clean) - clean) ** 2)) > 33


@pytest.mark.parametrize("value", [-9999, -3e38, 65535])
def test_no_data_is_kept_and_does_not_affect_other_pixels(value, rng):
    noisy = (GRAY + rng.normal(0, SIGMA, GRAY.shape)).astype(np.float32)
    is_no_data = rng.random(GRAY.shape) < 0.002
    is_no_data[:, :40] = True
    image = np.where(is_no_data, np.float32(value), noisy)
    denoised = ss.denoise(image)
    assert estimate_sigma(image) == pytest.approx(SIGMA, rel=0.08)
    np.testing.assert_array_equal(denoised[is_no_data], image[is_no_data])
    assert np.std((denoised - GRAY)[~is_no_data]) < SIGMA / 2.5


def test_hot_pixels_do_not_affect_the_estimate(rng):
    counts = np.rint(500 + 1000 * GRAY + rng.normal(0, 80, GRAY.shape)).astype(np.uint16)
    is_hot = rng.random(GRAY.shape) < 0.002
    counts[is_hot] = rng.integers(3000, 65000, is_hot.sum())
    assert 65535 * estimate_sigma(counts) == pytest.approx(80, rel=0.08)
    assert np.std((ss.denoise(counts) - 1000 * GRAY)[~is_hot]) < 35


def test_clipped_areas_and_constant_borders_do_not_hide_the_noise(rng):
    image = np.pad(
        (2 * GRAY + rng.normal(0, SIGMA, GRAY.shape)).clip(0, 1), 60, constant_values=0.5
    )
    assert estimate_sigma(image) == pytest.approx(SIGMA, rel=0.15)


def test_description_is_in_stored_units(rng):
    counts = np.rint(rng.normal(2000, 300, (128, 128))).clip(1700).astype(np.uint16)
    noise = ss.estimate_noise(counts)
    assert str(noise) == f"sigma {65535 * noise.sigma[0]:.0f}, white, clipped at 1700"


@pytest.mark.parametrize("factor", [1 / 255, 8])
def test_sigma_far_from_the_estimate_warns_with_both_values(factor, rng):
    noisy = 255 * GRAY + rng.normal(0, 10, GRAY.shape)
    with pytest.warns(UserWarning, match=rf"sigma is {10 * factor:.3g} .* noise is (10|9\.)"):
        ss.denoise(noisy, 10 * factor)


@pytest.mark.filterwarnings("error")
def test_correct_sigma_of_correlated_noise_does_not_warn(rng):
    noisy = GRAY + 0.05 * draw_correlated_noise(rng, GRAY.shape, 1)
    assert ss.denoise(noisy, 0.05).shape == GRAY.shape


def test_noise_model_of_another_image_applies_if_the_channels_match(rng):
    first, second = (image + rng.normal(0, SIGMA, image.shape) for image in (RAMP, GRAY))
    noise = ss.estimate_noise(first)
    assert compute_gain(second, GRAY, ss.denoise(second, noise=noise)) > 8
    for image, options, message in [
        (COLOR, {"noise": noise}, "1 channels"),
        (GRAY, {"noise": 0.1}, "estimate_noise"),
        (GRAY, {"noise": noise, "sigma": 0.1}, "only one"),
    ]:
        with pytest.raises(ss.InputError, match=message):
            ss.denoise(image, **options)


@pytest.mark.parametrize(("reference_peak", "peak"), [(180, 280), (280, 180)])
def test_noise_model_applies_to_int64_counts_of_another_range(rng, reference_peak, peak):
    reference, noisy = (
        np.rint(rng.normal(30 + level * GRAY, 5)).astype(np.int64)
        for level in (reference_peak, peak)
    )
    denoised = ss.denoise(noisy, noise=ss.estimate_noise(reference))
    assert compute_gain(noisy, 30 + peak * GRAY, denoised) > 2
