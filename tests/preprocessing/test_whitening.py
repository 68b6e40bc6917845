"""Filtering, sampling and whitening."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.lib.stride_tricks import sliding_window_view
from scipy import ndimage

from scenestats import InputError
from scenestats.preprocessing.images import ImageDataset, standardise_image
from scenestats.preprocessing.patches import find_valid_windows, sample_patches
from scenestats.preprocessing.rotation import DOWNSCALE, resample_rotated


def create_smooth_noise(seed, shape=(200, 260), blur=0.7):
    noise = np.random.default_rng(seed).standard_normal(shape, np.float32)
    return ndimage.gaussian_filter(noise, blur)


@given(size=st.integers(1, 9), seed=st.integers(0, 99))
def test_valid_windows_match_brute_force(size, seed):
    mask = np.random.default_rng(seed).random((12, 15)) > 0.02
    expected = sliding_window_view(mask, (size, size)).all((2, 3))
    np.testing.assert_array_equal(find_valid_windows(mask, size), expected)


def test_patches_are_uniform_over_positions_and_avoid_nan():
    small, large = np.zeros((4, 4)), np.ones((4, 8))
    large[:, 7] = np.nan  # leaves 2 × 5 positions, against 2 × 2
    patches = sample_patches([small, large], 20_000, 3, np.random.default_rng(0))
    assert patches.mean() == pytest.approx(10 / 14, abs=0.01)


def test_whitening_has_zero_phase_and_whitens_unseen_pixels():
    prepared = ImageDataset.prepare([create_smooth_noise(seed) for seed in range(4)], side=24)
    np.testing.assert_array_equal(prepared.kernel, prepared.kernel[::-1, ::-1])
    patches = sample_patches(prepared.held_out, 20_000, 3, np.random.default_rng(0))
    np.testing.assert_allclose(np.cov(patches.reshape(-1, 9).T), np.eye(9), atol=0.1)


def test_blurred_images_give_a_bounded_whitening_filter():
    prepared = ImageDataset.prepare([create_smooth_noise(0, blur=5)], side=24)
    assert np.abs(np.fft.fft2(prepared.kernel, (64, 64))).max() < 200


@pytest.mark.parametrize(("n", "shape"), [(3, (90, 200)), (60, (90, 200)), (12, (30, 30))])
def test_no_held_out_pixel_is_trained_on(n, shape):
    images = np.arange(n * np.prod(shape), dtype=np.float32).reshape(n, *shape)
    prepared = ImageDataset.prepare(images, side=20, whiten=False, standardised=True)
    train, held_out = (
        np.concatenate([p.ravel() for p in part]) for part in (prepared.train, prepared.held_out)
    )
    assert 0.08 < held_out.size / images.size < 0.25
    np.testing.assert_array_equal(np.sort(np.concatenate([train, held_out])), images.ravel())


@pytest.mark.parametrize("bars", [((30, 30), (0, 0)), ((0, 0), (60, 60)), 40])
def test_bars_constant_images_and_duplicates_are_ignored(bars):
    image = create_smooth_noise(0, (180, 260))
    boxed = np.pad(image, bars, constant_values=image.min())
    prepared = ImageDataset.prepare([np.ones_like(boxed), boxed, boxed], side=24, whiten=False)
    (crop,) = prepared.train
    np.testing.assert_allclose(crop, standardise_image(image)[:, :220], atol=1e-4)


def test_circular_field_on_black_has_held_out_pixels():
    field = np.hypot(*np.indices((300, 400)) - np.reshape([150, 200], (2, 1, 1))) < 140
    prepared = ImageDataset.prepare(
        [np.where(field, create_smooth_noise(0, (300, 400)) + 3, 0)], side=39
    )
    assert sample_patches(prepared.held_out, 5, 23, np.random.default_rng(0)).std() > 0.5


def test_constant_images_are_rejected():
    with pytest.raises(InputError, match="constant"):
        ImageDataset.prepare([np.zeros((99, 99), np.float32)], side=24)


def test_memory_is_bounded_and_every_part_of_the_stream_is_kept(monkeypatch):
    monkeypatch.setattr("scenestats.preprocessing.images.MAX_PIXELS", 1_000_000)
    images = (create_smooth_noise(i, (256, 256), 0) + 100 * i for i in range(200))
    prepared = ImageDataset.prepare(images, side=24, whiten=False, standardised=True)
    crops = prepared.train + prepared.held_out
    assert 900_000 < sum(crop.size for crop in crops) <= 1_000_000
    assert np.mean([crop.mean() / 100 for crop in crops]) == pytest.approx(100, abs=20)


def test_rotation_changes_grating_orientation():
    grating = np.cos(np.arange(300) * 0.5) * np.ones((300, 1))
    grating[145:155, 145:155] = np.nan
    rotated = resample_rotated(grating, 22.5)
    assert np.isnan(rotated[0, 0]) and np.isnan(rotated[len(rotated) // 2, len(rotated) // 2])
    spectrum = np.abs(np.fft.rfft2(np.nan_to_num(rotated), (1024, 1024)))
    row, column = np.unravel_index(spectrum.argmax(), spectrum.shape)
    wave = 2 * np.pi * (column / 1024 + 1j * np.fft.fftfreq(1024)[row])
    assert abs(wave) == pytest.approx(0.5 * DOWNSCALE, rel=0.02)
    assert abs(np.degrees(np.angle(wave))) == pytest.approx(22.5, abs=1)
