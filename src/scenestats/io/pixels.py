"""``StoredImage``: pixels in their stored dtype, with their metadata, and dtype conversions."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np

from scenestats.errors import InputError

MAX_PIXELS = 160_000_000
_BLOCK_PIXELS = 50_000


@dataclass(frozen=True)
class ImageMetadata:
    """The tags that are copied from an input file to an output file.

    ``png_color_chunks`` maps a chunk type, such as ``b"gAMA"``, to its payload.
    """

    icc_profile: bytes | None = None
    exif: bytes | None = None
    dpi: tuple[float, float] | None = None
    png_color_chunks: dict[bytes, bytes] = field(default_factory=dict)


@dataclass(frozen=True)
class StoredImage:
    """An upright image in its stored dtype.

    ``pixels`` is (rows, columns, channels): 1 to 4 colour channels, of which 3 mean RGB, then one
    channel of unassociated alpha if ``has_alpha``. ``name`` identifies the image in messages.
    """

    pixels: np.ndarray
    name: str
    has_alpha: bool = False
    metadata: ImageMetadata = field(default_factory=ImageMetadata)

    @property
    def n_color_channels(self) -> int:
        """The number of channels other than alpha."""
        return self.pixels.shape[2] - self.has_alpha

    @property
    def squeezed_pixels(self) -> np.ndarray:
        """A view of ``pixels`` in which a single channel is (rows, columns)."""
        return self.pixels[..., 0] if self.pixels.shape[2] == 1 else self.pixels

    @property
    def color_pixels(self) -> np.ndarray:
        """A view of the channels other than alpha; a single channel is (rows, columns)."""
        return self.pixels[..., 0 if self.n_color_channels == 1 else slice(self.n_color_channels)]

    @property
    def alpha(self) -> np.ndarray | None:
        """The opacity, (rows, columns) float32, or ``None`` without an alpha channel."""
        return self._to_float(self.pixels[..., -1]) if self.has_alpha else None

    def to_color(self) -> np.ndarray:
        """Return ``color_pixels`` as float32, with integers scaled to 0..1."""
        return self._to_float(self.color_pixels)

    def to_gray(self) -> np.ndarray:
        """Return the Rec. 601 luma, (rows, columns) float32, with integers scaled to 0..1.

        Of two colour channels the first is used, and of four the first three.
        """
        if self.n_color_channels < 3:
            return self._to_float(self.pixels[..., 0])
        gray = np.empty(self.pixels.shape[:2], np.float32)
        block_rows = 1 + _BLOCK_PIXELS // self.pixels.shape[1]
        for top in range(0, len(gray), block_rows):
            rows = slice(top, top + block_rows)
            red, green, blue = self._to_float(np.moveaxis(self.pixels[rows], 2, 0)[:3])
            # Differences from green make this exact where the three channels are equal.
            gray[rows] = green + 0.299 * (red - green) + 0.114 * (blue - green)
        return gray

    def with_color(self, color: np.ndarray) -> "StoredImage":
        """Return a copy whose colour channels are ``color``, on the scale of ``to_color``."""
        return self.with_color_pixels(quantize(color, self.pixels.dtype))

    def with_color_pixels(self, color_pixels: np.ndarray) -> "StoredImage":
        """Return a copy whose ``color_pixels`` are replaced, without scaling."""
        pixels = self.pixels.copy()
        pixels[..., : self.n_color_channels] = np.atleast_3d(color_pixels)
        return replace(self, pixels=pixels)

    def with_opaque(self, mask: np.ndarray) -> "StoredImage":
        """Return the image with any alpha fully opaque where ``mask`` is true."""
        if not self.has_alpha:
            return self
        pixels = self.pixels.copy()
        pixels[mask, -1] = _get_opaque_value(pixels[..., -1])
        return replace(self, pixels=pixels)

    def _to_float(self, stored: np.ndarray) -> np.ndarray:
        with np.errstate(over="ignore"):
            values = np.array(stored, dtype=np.float32, order="C")
        if stored.dtype.kind != "f":
            values /= get_dtype_max(stored.dtype)
        elif not np.isfinite(values).all():
            raise InputError(
                f"{self.name} has NaN or values outside the float32 range; crop or replace them"
            )
        return values


ImageTransform = Callable[[StoredImage], StoredImage]


def get_dtype_max(dtype: np.dtype) -> float:
    """Return the stored value that is read as 1."""
    return float(np.iinfo(dtype).max) if dtype.kind in "iu" else 1.0


def quantize(values: np.ndarray, dtype: np.dtype) -> np.ndarray:
    """Round ``values`` on the scale 0..1 to ``dtype``. Floats are not clipped."""
    if dtype.kind == "f":
        return values.astype(dtype)
    lowest = -1 if dtype.kind == "i" else 0
    return np.rint(np.clip(values.astype(float), lowest, 1) * get_dtype_max(dtype)).astype(dtype)


def check_image_size(name: object, rows: int, columns: int) -> None:
    """Raise ``InputError`` if ``rows * columns`` exceeds ``MAX_PIXELS``."""
    if rows * columns > MAX_PIXELS:
        raise InputError(
            f"{name} is {columns:,}×{rows:,} pixels, which exceeds the limit of {MAX_PIXELS:,}; "
            "crop or downscale it"
        )


def as_stored_image(
    array: object,
    name: str = "the image",
    *,
    has_alpha: bool | None = None,
    dtype: np.dtype | None = None,
) -> StoredImage:
    """Validate one image of shape (rows, columns) or (rows, columns, 1 to 4 channels).

    A file declares ``has_alpha``. With ``None``, the last of 2 or 4 channels is alpha if
    ``is_alpha_plane`` holds for it. ``dtype`` defaults to ``find_narrow_dtype``.
    """
    pixels = as_real_array(array, name)
    if not (pixels.ndim == 2 or (pixels.ndim == 3 and pixels.shape[2] <= 4)) or not pixels.size:
        raise InputError(
            f"{name} has shape {pixels.shape}; give one image of shape (rows, columns) or "
            "(rows, columns, 3)"
        )
    check_image_size(name, *pixels.shape[:2])
    pixels = np.atleast_3d(pixels).astype(dtype or find_narrow_dtype(pixels), copy=False)
    if has_alpha is None:
        has_alpha = pixels.shape[2] in (2, 4) and is_alpha_plane(pixels[..., -1])
    return StoredImage(pixels, name, has_alpha)


def as_decoded_image(
    pixels: np.ndarray, name: str, metadata: ImageMetadata | None = None
) -> StoredImage:
    """Wrap pixels from a format in which a second or fourth channel is always alpha."""
    pixels = np.atleast_3d(pixels)
    return StoredImage(pixels, name, pixels.shape[2] in (2, 4), metadata or ImageMetadata())


def is_alpha_plane(plane: np.ndarray) -> bool:
    """Return whether an undeclared (rows, columns) channel is opacity and not a measurement.

    Opacity has no noise. Either under 2% of its partial values are strict local extrema (white
    noise has 40%), or it is a matte: at least 5% opaque and at most 25% partial.
    """
    peak = plane.max()
    if not (plane.min() >= 0 and peak > 0):
        return False
    opaque = _get_opaque_value(plane)
    is_partial = (plane != 0) & (plane != opaque)
    if peak == opaque and np.mean(plane == opaque) >= 0.05 and is_partial.mean() <= 0.25:
        return True
    center, is_partial = plane[1:-1, 1:-1], is_partial[1:-1, 1:-1]
    neighbors = plane[:-2, 1:-1], plane[2:, 1:-1], plane[1:-1, :-2], plane[1:-1, 2:]
    is_extremum = np.all([center > other for other in neighbors], axis=0)
    is_extremum |= np.all([center < other for other in neighbors], axis=0)
    return bool(np.count_nonzero(is_extremum & is_partial) <= 0.02 * np.count_nonzero(is_partial))


def _get_opaque_value(alpha: np.ndarray) -> float:
    """Return the dtype's maximum, or 255 for floats that exceed 1."""
    return 255 if alpha.dtype.kind == "f" and (alpha > 1).any() else get_dtype_max(alpha.dtype)


def as_real_array(array: object, name: str) -> np.ndarray:
    """Convert an array-like, a sparse matrix or a Pillow image to an array of real numbers."""
    if np.ma.is_masked(array):
        raise InputError(f"{name} has masked values; crop or replace them")
    if hasattr(array, "toarray"):
        array = array.toarray()
    elif hasattr(array, "getbands"):
        from scenestats.io.codecs.pillow import to_array

        array = to_array(array)  # type: ignore[arg-type]
    try:
        values = np.asarray(array)
    except (ValueError, TypeError, RuntimeError) as error:
        cause = " ".join(str(error).split())[:120]
        raise InputError(f"{name} is not a rectangular NumPy array ({cause})") from error
    if values.dtype.kind not in "biuf":
        held = f"dtype {values.dtype}" if values.ndim else f"type {type(array).__name__}"
        raise InputError(f"{name} has {held}; give an array of real numbers")
    return values


def is_wide_integer(dtype: np.dtype) -> bool:
    """Return whether ``dtype`` is a 32- or 64-bit integer."""
    return dtype.kind in "iu" and dtype.itemsize > 2


def find_narrow_dtype(values: np.ndarray) -> np.dtype:
    """Return the first of uint8, uint16 and int16 that holds 32- or 64-bit integer ``values``.

    They are nearly always 8- or 16-bit levels in a language's default integer type. Other values
    keep their dtype.
    """
    if is_wide_integer(values.dtype) and values.size:
        low, high = values.min(), values.max()
        for dtype in (np.uint8, np.uint16, np.int16):
            if np.iinfo(dtype).min <= low and high <= np.iinfo(dtype).max:
                return np.dtype(dtype)
    return values.dtype
