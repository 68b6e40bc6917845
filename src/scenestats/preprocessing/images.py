"""From a stream of images to whitened training and held-out pixels, in bounded memory.

Images are ``(rows, columns)`` or ``(channels, rows, columns)``. NaN marks invalid pixels.
"""

import hashlib
import heapq
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import count, product
from typing import Self

import numpy as np

from scenestats.errors import InputError
from scenestats.io.files import PathLike, write_arrays
from scenestats.numerics.parallel import create_thread_pool, split_range
from scenestats.preprocessing.patches import find_valid_pixels, find_valid_windows, sample_patches
from scenestats.preprocessing.whitening import (
    IDENTITY_KERNEL,
    KERNEL_SIZE,
    apply_whitening,
    fit_whitening_kernel,
)

MAX_PIXELS = 8_000_000  # kept in memory, however many are read
MAX_CROP_SIDE, MIN_CROP_SIDE = 1024, 112
HELD_OUT_FRACTION = 0.1
FLAT_SIDE = 9  # one more than a JPEG block, which can be constant inside a textured region


@dataclass(frozen=True)
class ImageDataset:
    """Standardised, whitened crops of images, and the preprocessing that produced them."""

    train: list[np.ndarray]
    held_out: list[np.ndarray]
    kernel: np.ndarray  # the whitening filter; 1×1 if there was none
    log: bool = False
    downscale: float = 1

    @classmethod
    def prepare(
        cls,
        images: Iterable[np.ndarray],
        *,
        side: int,
        whiten: bool = True,
        keep_flat: bool = False,
        standardised: bool = False,
        log: bool = False,
        downscale: float = 1,
    ) -> Self:
        """Read ``images`` once, and hold out some of their pixels.

        ``side`` is that of the smallest usable region, before whitening. ``log`` and
        ``downscale`` state how the images were read; a model fitted to the data set stores them.
        There is no seed, so every fit to the same images has the same held-out pixels.
        """
        rng = np.random.default_rng(0)
        crops = _limit_pixel_count(_iter_crops(images, side, keep_flat, standardised), side, rng)
        train, held_out = _split_held_out(crops, side)
        kernel = IDENTITY_KERNEL
        if whiten:
            with create_thread_pool() as parallel_map:
                kernel = fit_whitening_kernel(sample_patches(train, 20_000, KERNEL_SIZE, rng))
                train, held_out = (
                    list(parallel_map(lambda crop: apply_whitening(crop, kernel), subset))
                    for subset in (train, held_out)
                )
        return cls(train, held_out, kernel, log, downscale)

    def save(self, path: PathLike) -> None:
        crops = {f"train{i}": crop for i, crop in enumerate(self.train)}
        crops |= {f"held_out{i}": crop for i, crop in enumerate(self.held_out)}
        write_arrays(path, kernel=self.kernel, log=self.log, downscale=self.downscale, **crops)

    @classmethod
    def load(cls, path: PathLike) -> Self:
        with np.load(path) as file:
            train, held_out = (
                [file[name] for name in file if name.startswith(prefix)]
                for prefix in ("train", "held_out")
            )
            return cls(train, held_out, file["kernel"], bool(file["log"]), file["downscale"].item())


def standardise_image(image: np.ndarray) -> np.ndarray:
    """Scale to zero mean and unit variance, ignoring NaN. A constant image becomes zero."""
    values = image[np.isfinite(image)]
    if not values.size or values.min() == values.max():
        return image * 0
    mean, deviation = values.mean(dtype=np.float64), values.std(dtype=np.float64)
    return (image - image.dtype.type(mean)) / image.dtype.type(deviation)


def mask_flat_regions(image: np.ndarray) -> np.ndarray:
    """Set constant regions near black or white to NaN: bars, borders and clipping."""
    grey = image if image.ndim == 2 else image.mean(axis=0)
    low, high = np.fmin.reduce(grey, None), np.fmax.reduce(grey, None)
    margin, corner = (high - low) / 10, grey[:-1, :-1]
    is_flat = (corner == grey[1:, :-1]) & (corner == grey[:-1, 1:]) & (corner == grey[1:, 1:])
    is_flat &= (corner <= low + margin) | (corner >= high - margin)
    windows = find_valid_windows(is_flat, FLAT_SIDE - 1)
    if not windows.any():
        return image
    is_valid = find_valid_windows(np.pad(~windows, FLAT_SIDE - 1, constant_values=True), FLAT_SIDE)
    return np.where(is_valid, image, np.float32(np.nan))


def drop_duplicate_images(images: Iterable[np.ndarray]) -> Iterator[np.ndarray]:
    """Yield the first of each set of identical images."""
    digests = set()
    for image in images:
        if (digest := hashlib.sha256(np.ascontiguousarray(image).data).digest()) not in digests:
            digests.add(digest)
            yield image


def _iter_crops(
    images: Iterable[np.ndarray], side: int, keep_flat: bool, standardised: bool
) -> Iterator[np.ndarray]:
    """Split each distinct, non-constant image into crops that contain a valid patch."""
    crop_count = 0
    for image in drop_duplicate_images(images):
        if not np.fmin.reduce(image, None) < np.fmax.reduce(image, None):
            continue
        image = image if keep_flat else mask_flat_regions(image)
        image = _trim_borders(image if standardised else standardise_image(image))
        ranges = (split_range(n, max(MAX_CROP_SIDE, 2 * side)) for n in image.shape[-2:])
        for rows, columns in product(*ranges):
            if _has_valid_patch(crop := image[..., rows, columns], side):
                crop_count += 1
                yield crop.copy()
    if not crop_count:
        raise InputError(
            f"every region of {side}×{side} pixels is constant, or overlaps transparent or flat "
            "black or white pixels; give images with more detail, or set keep_flat"
        )


def _has_valid_patch(crop: np.ndarray, side: int) -> bool:
    return bool(find_valid_windows(find_valid_pixels(crop), side).any())


def _get_longer_axis(crop: np.ndarray) -> int:
    return int(np.argmax(crop.shape[-2:])) - 2


def _trim_borders(image: np.ndarray) -> np.ndarray:
    """Remove the outer rows and columns that are all NaN, so that no bar is held out."""
    rows, columns = (np.flatnonzero(find_valid_pixels(image).any(axis)) for axis in (1, 0))
    if not rows.size:
        return image
    return image[..., rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1]


def _limit_pixel_count(
    crops: Iterable[np.ndarray], side: int, rng: np.random.Generator
) -> list[np.ndarray]:
    """Keep ``MAX_PIXELS`` values: halve the largest crop while possible, then drop at random."""
    min_side = max(MIN_CROP_SIDE, side)
    heap: list[tuple[int, float, int, np.ndarray]] = []
    indices, total = count(), 0

    def push_crop(crop: np.ndarray, index: int) -> int:
        can_halve = max(crop.shape) >= 2 * min_side
        heapq.heappush(heap, (-crop.size * can_halve, rng.random(), index, crop))
        return crop.size

    for crop in crops:
        total += push_crop(crop, next(indices))
        while total > MAX_PIXELS:
            can_halve, _, index, crop = heapq.heappop(heap)
            total -= crop.size
            if can_halve:
                halves = np.array_split(crop, 2, axis=_get_longer_axis(crop))
                total += push_crop(halves[rng.integers(2)].copy(), index)
    return [crop for *_, crop in sorted(heap, key=lambda entry: entry[2])]


def _split_held_out(
    crops: list[np.ndarray], side: int
) -> tuple[list[np.ndarray], list[np.ndarray]]:
    """Hold out a strip of each crop, or whole crops if there are many or they are small."""
    train, held_out = [], []
    for crop in crops if len(crops) < 50 else ():
        axis = _get_longer_axis(crop)
        strip = max(round(HELD_OUT_FRACTION * crop.shape[axis]), side + 16)
        parts = np.split(crop, [-strip], axis=axis)
        if crop.shape[axis] >= 3 * strip and all(_has_valid_patch(part, side) for part in parts):
            crop = parts[0]
            held_out.append(parts[1])
        train.append(crop)
    if held_out:
        return train, held_out
    if len(crops) == 1:
        raise InputError(
            f"one image of {crops[0].shape[-2]}×{crops[0].shape[-1]} pixels leaves nothing to hold "
            f"out; give a second image, or one with a side of {3 * (side + 16)} pixels"
        )
    interval = round(1 / HELD_OUT_FRACTION)
    return [crop for i, crop in enumerate(crops) if i % interval], crops[::interval]
