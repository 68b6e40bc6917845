"""Read inpainting masks."""

import numpy as np

from scenestats.errors import InputError
from scenestats.io.decoding import read_stored_image
from scenestats.io.files import PathLike


def read_mask(path: PathLike, shape: tuple[int, ...]) -> np.ndarray:
    """Read a boolean mask for an image of ``shape`` (rows, columns): true where it is painted.

    A pixel's level is its brightest channel times its alpha, so strokes of any colour count. The
    threshold is half of the maximum level, which suits masks of 0 and 1 and JPEG masks.
    """
    image = read_stored_image(path)
    if image.pixels.shape[:2] != shape:
        rows, columns = image.pixels.shape[:2]
        raise InputError(
            f"{path} is {columns}×{rows} pixels and the image is {shape[1]}×{shape[0]}; "
            "give a mask of the same size"
        )
    channels = np.atleast_3d(image.to_color())
    if (alpha := image.alpha) is not None:
        channels = channels * alpha[..., None]
    levels = channels.max(axis=2)
    if levels.max() <= 0:
        raise InputError(f"the mask {path} is empty; paint the missing pixels in white")
    return levels > levels.max() / 2
