"""Convert a ``StoredImage`` to the float32 array that models take."""

from dataclasses import dataclass

import numpy as np

from scenestats.errors import InputError, check_range, unwrap_scalar
from scenestats.io.pixels import StoredImage


@dataclass(frozen=True)
class Conversion:
    """The options of ``iter_images``, validated, and the conversion that they define."""

    downscale: float = 1
    log: bool = False
    min_size: int = 1
    color: bool = False
    mask_transparent: bool = False

    def __post_init__(self) -> None:
        check_range("downscale", self.downscale, 1.0, 1000.0)
        object.__setattr__(self, "downscale", unwrap_scalar(self.downscale))
        for name in ("log", "color", "mask_transparent"):
            if not isinstance(value := unwrap_scalar(getattr(self, name)), bool):
                raise InputError(f"{name}={value!r} must be True or False")

    def apply(self, image: StoredImage) -> np.ndarray:
        """Select the channels, mask, take the logarithm and downscale, in that order."""
        rows, columns = (int(side / self.downscale) for side in image.pixels.shape[:2])
        if min(rows, columns) < self.min_size:
            suffix = f" after downscale={self.downscale:g}" if self.downscale > 1 else ""
            raise InputError(
                f"{image.name} is {columns}×{rows} pixels{suffix}, and the minimum is "
                f"{self.min_size}×{self.min_size}; remove it, or reduce filter_size or downscale"
            )
        if self.color and image.n_color_channels < 3:
            raise InputError(f"{image.name} is greyscale, and color=True requires RGB; remove it")
        values = image.to_color()[..., :3] if self.color else image.to_gray()
        if self.mask_transparent and (alpha := image.alpha) is not None:
            values[(alpha == 0) | (alpha < alpha.max() / 2)] = np.nan
        if self.log:
            values = _compute_logarithm(values, image.name)
        if self.downscale == 1:
            return values
        if self.color:
            return np.dstack([self._resize_plane(values[..., i], rows, columns) for i in range(3)])
        return self._resize_plane(values, rows, columns)

    def _resize_plane(self, plane: np.ndarray, rows: int, columns: int) -> np.ndarray:
        """Lanczos resampling. An output pixel is NaN if any pixel under its kernel is NaN."""
        from PIL import Image

        height, width = plane.shape
        box = (0, 0, min(columns * self.downscale, width), min(rows * self.downscale, height))
        resized = Image.fromarray(plane).resize((columns, rows), Image.Resampling.LANCZOS, box)
        return np.array(resized)


def _compute_logarithm(values: np.ndarray, name: str) -> np.ndarray:
    """Take the logarithm, with 0 replaced by the smallest positive value. NaN stays NaN."""
    if (values < 0).any():
        raise InputError(
            f"{name} has minimum {np.nanmin(values):.3g}, and log=True requires non-negative "
            "intensities; turn log off"
        )
    is_positive = values > 0
    smallest = values.min(where=is_positive, initial=np.inf) if is_positive.any() else 1
    return np.log(np.maximum(values, smallest))
