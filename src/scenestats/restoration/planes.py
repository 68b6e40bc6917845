"""Conversion between a stored image and the float32 planes on which restoration works."""

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from scenestats.io.pixels import StoredImage
from scenestats.numerics.parallel import split_range
from scenestats.preprocessing.scaling import subsample_pixels

BAND_ROWS = 64  # rows converted at a time, which bounds the temporary arrays
NO_DATA_GAP = 8  # in multiples of the other pixels' range


def split_channels(image: StoredImage) -> np.ndarray:
    """Return float32 ``(channels, rows, columns)``. Grey is one channel even if stored as RGB."""
    pixels = image.pixels
    is_gray = image.n_color_channels == 3 and all(
        np.array_equal(pixels[..., 0], pixels[..., channel]) for channel in (1, 2)
    )
    channels = np.empty((1 if is_gray else image.n_color_channels, *pixels.shape[:2]), np.float32)
    for band in split_range(len(pixels), BAND_ROWS):
        color = np.atleast_3d(replace(image, pixels=pixels[band]).to_color())
        channels[:, band] = np.moveaxis(color, 2, 0)[: len(channels)]
    return channels


def join_channels(channels: np.ndarray, image: StoredImage) -> np.ndarray:
    """Return the pixels of ``image``, ``(rows, columns, channels)``, with the given colour."""
    pixels = np.empty_like(image.pixels)
    for band in split_range(len(pixels), BAND_ROWS):
        color = np.moveaxis(channels[:, band], 0, 2)
        pixels[band] = replace(image, pixels=image.pixels[band]).with_color(color).pixels
    return pixels


def match_array(pixels: np.ndarray, array: ArrayLike) -> np.ndarray:
    """Return ``pixels`` with the dtype and shape of the caller's ``array``."""
    original = np.asarray(array)
    return pixels.astype(original.dtype, copy=False).reshape(original.shape)


def mix_channels(channels: np.ndarray, matrix: np.ndarray) -> None:
    """Multiply each pixel's colour by ``matrix``, in place."""
    for band in split_range(channels.shape[1], BAND_ROWS):
        channels[:, band] = np.tensordot(matrix, channels[:, band], 1)


def get_output_range(channels: np.ndarray) -> tuple[float, float]:
    """Return the bounds of a result: non-negative input stays so, and 0..1 stays within 0..1."""
    if channels.min() < 0:
        return -np.inf, np.inf
    return 0, 1 if channels.max() <= 1 else np.inf


def replace_no_data(channels: np.ndarray) -> np.ndarray | None:
    """Replace no-data values by their channel's median, in place; return their mask, if any.

    A no-data value, such as −9999 or a saturated hot pixel, is the minimum or the maximum, and
    lies far outside the range of all other values.
    """
    extremes, sample = (float(channels.min()), float(channels.max())), subsample_pixels(channels)
    others = sample[(sample != extremes[0]) & (sample != extremes[1])]
    if others.size < 100:
        return None
    low, high = np.quantile(others, [0.005, 0.995]).tolist()
    gap = NO_DATA_GAP * (high - low)
    values = [value for value in extremes if gap and not low - gap <= value <= high + gap]
    if not values:
        return None
    mask = np.isin(channels, values)
    for channel, is_no_data, channel_sample in zip(channels, mask, sample, strict=True):
        valid = channel_sample[~np.isin(channel_sample, values)]
        channel[is_no_data] = np.median(valid) if valid.size else low
    return mask
