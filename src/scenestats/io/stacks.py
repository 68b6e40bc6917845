"""Split an array, whose axes are not labelled, into images."""

from collections.abc import Iterator

import numpy as np

from scenestats.io.pixels import StoredImage, as_real_array, as_stored_image, find_narrow_dtype


def split_stack(array: object, name: str, *, matlab: bool = False) -> Iterator[StoredImage]:
    """Yield the images in an array that holds one image or a stack."""
    values = as_real_array(array, name)
    axis = find_stack_axis(values, matlab=matlab)
    if axis is None:
        yield as_stored_image(values, name)
        return
    dtype = find_narrow_dtype(values)  # All images of a stack share one scale.
    for number, pixels in enumerate(np.moveaxis(values, axis, 0), start=1):
        yield as_stored_image(pixels, f"image {number} of {name}", dtype=dtype)


def find_stack_axis(array: np.ndarray, *, matlab: bool = False) -> int | None:
    """Return the axis that indexes images, 0 or -1, or ``None`` if ``array`` is not a stack.

    The default is the first axis, or the last with ``matlab``. The opposite axis is chosen where
    the default gives an aspect ratio over 4 and the opposite gives one of at most 2.
    """
    if array.ndim not in (3, 4) or not array.size:
        return None
    default, opposite = (-1, 0) if matlab else (0, -1)
    shapes = {0: array.shape[1:], -1: array.shape[:-1]}
    if array.ndim == 4:
        return opposite if shapes[default][2] > 4 >= shapes[opposite][2] else default
    # MATLAB stores colour as unsigned integers, and a stack of three images as floats.
    if (array.shape[2] == 3 and array.dtype.kind == "u") if matlab else array.shape[2] <= 4:
        return None
    aspect_ratios = {axis: max(shape) / min(shape) for axis, shape in shapes.items()}
    return opposite if aspect_ratios[default] > 4 and aspect_ratios[opposite] <= 2 else default
