"""Inpainting: estimating missing pixels."""

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from scenestats.errors import InputError
from scenestats.io.pixels import as_stored_image
from scenestats.optimization.training import ProgressCallback
from scenestats.preprocessing.masks import interpolate_missing
from scenestats.preprocessing.opponent import OPPONENT
from scenestats.restoration.planes import (
    get_output_range,
    match_array,
    mix_channels,
    split_channels,
)
from scenestats.restoration.priors import PriorSource, as_prior
from scenestats.restoration.tiling import inpaint_planes


def inpaint(
    image: ArrayLike,
    mask: ArrayLike,
    *,
    model: PriorSource = None,
    progress: ProgressCallback | None = None,
) -> np.ndarray:
    """Return the image with the masked pixels filled in. They become opaque; others are untouched.

    Parameters
    ----------
    image : (rows, columns) or (rows, columns, 1 to 4 channels)
        The missing pixels may hold any value, including NaN.
    mask : (rows, columns)
        True, or not zero, where pixels are missing.
    model, progress
        As for :func:`~scenestats.restoration.denoising.denoise`.
    """
    prior, stored = as_prior(model), as_stored_image(image)
    missing = _validate_mask(mask, stored.pixels.shape[:2])
    known = stored.pixels.copy()
    known[missing] = known[np.unravel_index(missing.argmin(), missing.shape)]
    channels = split_channels(replace(stored, pixels=known))
    output_range, is_rgb = get_output_range(channels), len(channels) == 3
    if is_rgb:
        mix_channels(channels, OPPONENT)
    channels = interpolate_missing(channels, missing)
    inpaint_planes(channels, is_rgb, prior, missing, progress)
    filled = channels[:, missing][..., None]  # the missing pixels, as an image of one column
    if is_rgb:
        filled = np.tensordot(OPPONENT.T, filled, 1)
    column = replace(stored, pixels=known[missing][:, None]).with_opaque(
        np.ones(filled.shape[1:], bool)
    )
    known[missing] = column.with_color(np.moveaxis(filled.clip(*output_range), 0, 2)).pixels[:, 0]
    return match_array(known, image)


def _validate_mask(mask: ArrayLike, shape: tuple[int, ...]) -> np.ndarray:
    values = np.asarray(mask)
    if values.shape != shape:
        raise InputError(
            f"the mask has shape {values.shape} and the image {shape}; give a mask of the same size"
        )
    if values.dtype.kind not in "biuf" or not ((values == 0) | (values == values.max())).all():
        raise InputError(
            "the mask holds values other than zero and one more number; give true where pixels "
            "are missing, such as mask > 0.5"
        )
    if not values.any():
        raise InputError("the mask is empty; make it true where pixels are missing")
    if values.all():
        raise InputError("the mask covers every pixel; make it true only where pixels are missing")
    return values.astype(bool, copy=False)
