"""Conversions of stored samples that several formats share."""

import numpy as np

from scenestats.io.pixels import get_dtype_max, quantize

_INVERSE_ORIENTATIONS = {6: 8, 8: 6}


def apply_orientation(pixels: np.ndarray, orientation: int, *, inverse: bool = False) -> np.ndarray:
    """Turn stored pixels upright by an EXIF ``orientation`` (1 to 8), or back with ``inverse``."""
    if inverse:
        orientation = _INVERSE_ORIENTATIONS.get(orientation, orientation)
    if orientation in (5, 6, 7, 8):
        pixels = pixels.swapaxes(0, 1)
    if orientation in (2, 3, 6, 7):
        pixels = pixels[:, ::-1]
    return pixels[::-1] if orientation in (3, 4, 7, 8) else pixels


def rescale_bit_depth(pixels: np.ndarray, bit_depth: int, *, inverse: bool = False) -> np.ndarray:
    """Scale integers of ``bit_depth`` bits to their dtype's range, or back with ``inverse``."""
    if pixels.dtype.kind not in "iu" or bit_depth >= 8 * pixels.itemsize:
        return pixels
    maximum = 2 ** (bit_depth - (pixels.dtype.kind == "i")) - 1
    if inverse:
        return np.rint(pixels * (maximum / get_dtype_max(pixels.dtype))).astype(pixels.dtype)
    return quantize(pixels / maximum, pixels.dtype)


def unpremultiply_alpha(pixels: np.ndarray, *, inverse: bool = False) -> np.ndarray:
    """Divide the other channels by the last, alpha, or multiply them with ``inverse``."""
    values = pixels / get_dtype_max(pixels.dtype)
    color, alpha = values[..., :-1], values[..., -1:]
    if inverse:
        color *= alpha
    else:
        np.divide(color, alpha, out=color, where=alpha > 0)
    return quantize(values, pixels.dtype)


def convert_cmyk_to_rgb(pixels: np.ndarray) -> np.ndarray:
    """Replace the first four channels, CMYK, by RGB. No colour profile is applied."""
    reflectance = 1 - pixels[..., :4] / np.float32(get_dtype_max(pixels.dtype))
    rgb = quantize(reflectance[..., :3] * reflectance[..., 3:], pixels.dtype)
    return np.dstack([rgb, pixels[..., 4:]])
