"""Random square patches of images ``([channels,] rows, columns)``; NaN marks invalid pixels."""

import math
from bisect import bisect_left
from collections.abc import Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from scenestats.errors import InputError

MAX_VALUES = 1_000_000_000  # in one array of patches, sequences or responses: 4 GB


def find_valid_pixels(image: np.ndarray) -> np.ndarray:
    """Return the mask ``(rows, columns)`` of the pixels that are finite in every channel."""
    return np.isfinite(image) if image.ndim == 2 else np.isfinite(image).all(axis=0)


def find_valid_windows(mask: np.ndarray, size: int) -> np.ndarray:
    """Return which ``size`` × ``size`` windows of a 2-D mask are all true, by top left corner."""
    for _ in range(2):
        span = 1
        while span < size:  # each pass doubles the length of the run that an entry represents
            shift = min(span, size - span)
            mask = mask[:-shift] & mask[shift:]
            span += shift
        mask = mask.T
    return mask


def find_max_patch_size(images: Sequence[np.ndarray], min_size: int, max_size: int) -> int:
    """Return the largest size that has a tenth as many valid positions as ``min_size`` has."""
    masks = [find_valid_pixels(image) for image in images]

    def count_positions(size: int) -> int:
        return sum(int(np.count_nonzero(find_valid_windows(mask, size))) for mask in masks)

    threshold = count_positions(min_size) / 10
    sizes = range(min_size + 1, max_size + 1)
    return min_size + bisect_left(sizes, True, key=lambda size: count_positions(size) < threshold)


def extract_patches(image: np.ndarray, corners: tuple[np.ndarray, ...], size: int) -> np.ndarray:
    """Return the patches ``(n, [channels,] size, size)`` at the row and column indices given."""
    windows = sliding_window_view(image, (size, size), axis=(-2, -1))
    return np.moveaxis(windows, (-4, -3), (0, 1))[corners]


def sample_patches(
    images: Sequence[np.ndarray], n: int, size: int, rng: np.random.Generator
) -> np.ndarray:
    """Sample ``(n, [channels,] size, size)`` uniformly over the positions that contain no NaN."""
    shape = (n, *images[0].shape[:-2], size, size)
    if math.prod(shape) > MAX_VALUES:
        raise InputError(f"{n:,} patches of {size}×{size} need over 4 GB; lower n_samples")
    masks = [find_valid_windows(find_valid_pixels(image), size) for image in images]
    counts = np.array([np.count_nonzero(mask) for mask in masks])
    if not counts.any():
        raise InputError(
            f"the images contain no patch of {size}×{size} pixels outside their transparent and "
            "flat black or white regions; give larger images or smaller filters, or set keep_flat"
        )
    image_indices = rng.choice(len(images), n, p=counts / counts.sum())
    patches = np.empty(shape, np.float32)
    for index in np.unique(image_indices):
        slots = np.flatnonzero(image_indices == index)
        corners = rng.choice(np.flatnonzero(masks[index]), len(slots))
        patches[slots] = extract_patches(
            images[index], np.divmod(corners, masks[index].shape[1]), size
        )
    return patches


def crop_centre(image: np.ndarray, side: int) -> np.ndarray:
    """Return the central part of the first two axes of ``image``, at most ``side`` in each."""
    top, left = (max(0, length - side) // 2 for length in image.shape[:2])
    return image[top : top + side, left : left + side]
