"""NumPy's ``.npy`` format."""

from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import Literal

import numpy as np

from scenestats.io.pixels import StoredImage
from scenestats.io.stacks import find_stack_axis, split_stack


def read_array(path: Path) -> np.ndarray:
    """Map the array into memory, read-only. Pickled objects are never loaded."""
    return np.lib.format.open_memmap(path, mode="r")


def decode(path: Path) -> Iterator[StoredImage]:
    """Yield the image, or each image of a stack."""
    return split_stack(read_array(path), str(path))


def encode(path: Path, image: StoredImage) -> None:
    """Write the pixels only."""
    encode_stack(path, [image], ())


def encode_stack(path: Path, images: Iterable[StoredImage], stack_shape: tuple[int, ...]) -> None:
    """Write images of one shape and dtype, with ``stack_shape`` as the leading axes."""
    planes = (image.squeezed_pixels for image in images)
    first = next(planes)
    _write_planes(path, chain([first], planes), (*stack_shape, *first.shape), first.dtype, "C")


def encode_like(path: Path, images: Iterable[StoredImage], array: np.ndarray) -> None:
    """Write replacements for the images of ``array``, with its shape and dtype."""
    order: Literal["C", "F"] = "F" if find_stack_axis(array) == -1 else "C"
    _write_planes(path, (image.pixels for image in images), array.shape, array.dtype, order)


def _write_planes(
    path: Path,
    planes: Iterable[np.ndarray],
    shape: tuple[int, ...],
    dtype: np.dtype,
    order: Literal["C", "F"],
) -> None:
    """Write one plane at a time. Planes are indexed by the first axis, or the last in order F."""
    header = {"descr": dtype.str, "fortran_order": order == "F", "shape": shape}
    with path.open("wb") as file:
        np.lib.format.write_array_header_1_0(file, header)
        for plane in planes:
            file.write(plane.astype(dtype, copy=False).tobytes(order))
