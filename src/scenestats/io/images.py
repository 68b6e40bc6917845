"""Read files and arrays as float32 images, with integers scaled to 0..1."""

import os
from collections.abc import Iterable, Iterator

import numpy as np

from scenestats.errors import InputError
from scenestats.io.conversion import Conversion
from scenestats.io.decoding import read_stored_image, read_stored_images
from scenestats.io.discovery import find_images
from scenestats.io.files import PathLike
from scenestats.io.pixels import StoredImage
from scenestats.io.stacks import split_stack

Images = PathLike | np.ndarray | Iterable[object]


def read_image(
    path: PathLike, *, downscale: float = 1, log: bool = False, color: bool = False
) -> np.ndarray:
    """Read one upright image as (rows, columns) float32. Integers are scaled to 0..1.

    ``downscale`` divides both sides, with anti-aliasing. ``log`` takes the natural logarithm
    first, for files of linear intensities. ``color`` gives (rows, columns, 3) RGB.
    """
    return Conversion(downscale, log, color=color).apply(read_stored_image(path))


def read_images(
    source: Images, *, downscale: float = 1, log: bool = False, color: bool = False
) -> list[np.ndarray]:
    """Return the images that ``iter_images`` yields, as a list."""
    return list(iter_images(source, downscale=downscale, log=log, color=color))


def read_single_image(
    source: Images,
    *,
    downscale: float = 1,
    log: bool = False,
    min_size: int = 1,
    color: bool = False,
) -> np.ndarray:
    """Return the only image in ``source``; raise ``InputError`` if it has several."""
    images = iter_images(source, downscale=downscale, log=log, min_size=min_size, color=color)
    image = next(images)
    if next(images, None) is not None:
        name = source if isinstance(source, str | os.PathLike) else "the input"
        raise InputError(f"{name} holds several images; give one image")
    return image


def iter_images(
    source: Images,
    *,
    downscale: float = 1,
    log: bool = False,
    min_size: int = 1,
    color: bool = False,
    mask_transparent: bool = False,
) -> Iterator[np.ndarray]:
    """Yield images one at a time, as ``read_image`` returns them.

    ``source`` is a directory, a file, an array (one image or a stack), or an iterable of these.
    An image with a side under ``min_size`` after downscaling raises ``InputError``, as does a
    greyscale image with ``color``. With ``mask_transparent``, pixels under half of the image's
    maximum opacity are NaN, and so is every downscaled pixel that depends on one.
    """
    conversion = Conversion(downscale, log, min_size, color, mask_transparent)
    is_empty = True
    for image in iter_stored_images(source):
        is_empty = False
        yield conversion.apply(image)
    if is_empty:
        raise InputError("no images were given; give a directory, a file or a list of arrays")


def iter_stored_images(source: object, name: str = "the array") -> Iterator[StoredImage]:
    """Yield the images of any source that ``iter_images`` takes, in their stored dtype."""
    if isinstance(source, str | os.PathLike):
        for path in find_images(source):
            yield from read_stored_images(path)
    elif isinstance(source, Iterable) and not _is_array(source):
        for number, item in enumerate(source, start=1):
            yield from iter_stored_images(item, f"array {number}")
    else:
        yield from split_stack(source, name)


def _is_array(source: object) -> bool:
    """Distinguish an array, or nested lists of numbers, from a collection of images or paths."""
    if hasattr(source, "__array__") or hasattr(source, "toarray"):
        kind = getattr(getattr(source, "dtype", None), "kind", None)
        return kind not in ("O", "U", "T") or getattr(source, "ndim", 0) != 1
    first = source[0] if isinstance(source, list | tuple) and source else None
    return isinstance(first, int | float) or (isinstance(first, list | tuple) and _is_array(first))
