"""Write an image in the format that a suffix names, unless that format would destroy its data."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from scenestats.errors import InputError
from scenestats.io.codecs import bmp, heif, jpeg, netpbm, npy, png, tiff, webp
from scenestats.io.files import PathLike, write_atomically
from scenestats.io.pixels import StoredImage, get_dtype_max, quantize

MIN_OUTPUT_LEVELS = 64
_BLOCK_SIZE = 8
_REMEDY = "write .tif or .npy"


@dataclass(frozen=True)
class OutputFormat:
    """An encoder and its limits. A ``max_bit_depth`` of ``None`` means any dtype and channels."""

    encode: Callable[[Path, StoredImage], None]
    max_bit_depth: int | None = None
    supports_alpha: bool = True
    max_side: int = 2**31 - 1

    def get_output_dtype(self, dtype: np.dtype) -> np.dtype:
        """Return the dtype in which pixels of ``dtype`` are written."""
        if self.max_bit_depth is None:
            return dtype
        return np.dtype(f"u{min(dtype.itemsize, self.max_bit_depth // 8)}")


_JPEG = OutputFormat(jpeg.encode, 8, supports_alpha=False, max_side=65_500)
_HEIF = OutputFormat(heif.encode, 8, max_side=16_384)
_NETPBM = OutputFormat(netpbm.encode, 16, supports_alpha=False)
OUTPUT_FORMATS = {
    ".png": OutputFormat(png.encode, 16, max_side=1_000_000),
    **dict.fromkeys((".jpg", ".jpeg", ".jpe", ".jfif"), _JPEG),
    ".webp": OutputFormat(webp.encode, 8, max_side=16_383),
    **dict.fromkeys((".heic", ".heif"), _HEIF),
    ".bmp": OutputFormat(bmp.encode, 8, supports_alpha=False),
    **dict.fromkeys((".pgm", ".ppm", ".pnm"), _NETPBM),
    **dict.fromkeys((".tif", ".tiff"), OutputFormat(tiff.encode)),
    ".npy": OutputFormat(npy.encode),
}


def get_output_format(path: PathLike) -> OutputFormat:
    """Return the format that the suffix of ``path`` names."""
    if output_format := OUTPUT_FORMATS.get(Path(path).suffix.lower()):
        return output_format
    raise InputError(f"{path} has no supported suffix; use one of {', '.join(OUTPUT_FORMATS)}")


def check_output_format(path: PathLike, image: StoredImage) -> None:
    """Raise ``InputError`` if the format of ``path`` cannot hold the data of ``image``."""
    output_format = get_output_format(path)
    if output_format.max_bit_depth is None:
        return
    if image.n_color_channels not in (1, 3):
        loss = f"{image.n_color_channels} channels"
    elif max(image.pixels.shape[:2]) > output_format.max_side:
        loss = f"size (the limit is {output_format.max_side:,} pixels a side)"
    elif not output_format.supports_alpha and image.alpha is not None and image.alpha.min() < 1:
        raise InputError(f"{path} cannot hold the transparency of {image.name}; write .png")
    else:
        return _check_value_range(path, image, output_format.get_output_dtype(image.pixels.dtype))
    raise InputError(f"{path} cannot hold the {loss} of {image.name}; {_REMEDY}")


def write_image(path: PathLike, image: StoredImage) -> None:
    """Check ``image`` with ``check_output_format``, and write it atomically."""
    check_output_format(path, image)
    encode_image(path, image)


def encode_image(path: PathLike, image: StoredImage) -> None:
    """Convert ``image`` to the depth and channels of the format of ``path``, and write it."""
    output_format = get_output_format(path)
    pixels = image.pixels
    if (dtype := output_format.get_output_dtype(pixels.dtype)) != pixels.dtype:
        if not np.isfinite(pixels).all():
            raise InputError(f"{path} cannot hold the NaN values of {image.name}; {_REMEDY}")
        image = replace(image, pixels=quantize(pixels / get_dtype_max(pixels.dtype), dtype))
    if not output_format.supports_alpha:
        image = replace(image, pixels=np.atleast_3d(image.color_pixels), has_alpha=False)
    with write_atomically(path) as temporary_path:
        output_format.encode(temporary_path, image)


def _check_value_range(path: PathLike, image: StoredImage, output_dtype: np.dtype) -> None:
    """Refuse values that ``output_dtype`` would clip, or round to under ``MIN_OUTPUT_LEVELS``."""
    from skimage.measure import block_reduce

    stored = image.color_pixels
    if stored.dtype.kind in "bu" and stored.itemsize <= output_dtype.itemsize:
        return
    step = max(1, min(stored.shape[:2]) // 512)
    stored = np.atleast_3d(stored[::step, ::step])
    if not (finite := stored[np.isfinite(stored)]).size:
        return
    scale = get_dtype_max(stored.dtype)
    low, high = np.percentile(finite.astype(float), [0.1, 99.9])  # Hot pixels do not count.
    span = (high - low) / scale
    # Noise may exceed 0..1, so the test for clipping uses local means.
    values = np.where(np.isfinite(stored), stored / scale, 0)
    means = block_reduce(values, (_BLOCK_SIZE, _BLOCK_SIZE, 1), np.mean)
    tolerance = (0.1 if stored.dtype.kind == "f" else 0.01) * min(span, 1)
    if np.mean((means < -tolerance) | (means > 1 + tolerance)) > 0.02:
        loss = "would be clipped"
    elif 0 < (level_count := span * get_dtype_max(output_dtype)) < MIN_OUTPUT_LEVELS and (
        stored.dtype.kind == "f" or stored.itemsize > output_dtype.itemsize
    ):
        loss = f"would be rounded to {level_count + 1:.0f} level(s)"
    else:
        return
    raise InputError(
        f"{path} cannot hold the {stored.dtype.name} values of {image.name}: the range "
        f"{low:.5g} to {high:.5g} {loss} in {8 * output_dtype.itemsize} bits; {_REMEDY}"
    )
