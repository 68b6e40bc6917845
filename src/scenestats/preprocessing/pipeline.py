"""The steps from a raw image to a filter's input, which training and inference share."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from scenestats.errors import InputError
from scenestats.io.images import Images, iter_images, read_single_image
from scenestats.io.video import iter_frames
from scenestats.preprocessing.images import standardise_image
from scenestats.preprocessing.shots import choose_downscale
from scenestats.preprocessing.whitening import IDENTITY_KERNEL, apply_whitening


@dataclass(frozen=True, kw_only=True)
class Pipeline:
    """Logarithm, downscale, standardisation and whitening, in that order."""

    log: bool = False
    downscale: float | None = 1  # None is 1 for images, and choose_downscale for each clip
    color: bool = False
    standardise: bool = True
    kernel: np.ndarray = field(default_factory=lambda: IDENTITY_KERNEL)
    mask_transparent: bool = False  # whether transparent pixels are read as NaN

    def iter_images(self, source: Images, min_size: int = 1) -> Iterator[np.ndarray]:
        """Yield ``([3,] rows, columns)`` images after the logarithm and the downscale."""
        images = iter_images(
            source,
            downscale=self.downscale or 1,
            log=self.log,
            min_size=min_size,
            color=self.color,
            mask_transparent=self.mask_transparent,
        )
        return map(_move_channels_first, images)

    def read_image(self, source: Images) -> np.ndarray:
        """Return the only image of ``source``, as :meth:`iter_images` yields it."""
        image = read_single_image(
            source, downscale=self.downscale or 1, log=self.log, color=self.color
        )
        return _move_channels_first(image)

    def get_downscale(self, clip: Images) -> float:
        """Return the factor by which the frames of ``clip`` are downscaled."""
        return self.downscale or choose_downscale(clip)

    def iter_frames(
        self, clip: Images, min_size: int = 1, min_frames: int = 1
    ) -> Iterator[np.ndarray]:
        """Yield the grey frames of one clip after the logarithm and the downscale."""
        return iter_frames(
            clip,
            downscale=self.get_downscale(clip),
            log=self.log,
            min_size=min_size,
            min_frames=min_frames,
            mask_transparent=self.mask_transparent,
        )

    def whiten_image(self, image: np.ndarray, min_size: int = 1) -> np.ndarray:
        """Standardise and whiten ``image``. The result must have sides of ``min_size`` or more."""
        side = min_size + self.kernel.shape[-1] - 1
        if min(image.shape[-2:]) < side:
            raise InputError(
                f"the image has {image.shape[-2]}×{image.shape[-1]} pixels at the model's scale "
                f"and these filters need {side}×{side}; give a larger image, or downscale=1 for "
                "a stimulus that is drawn at that scale"
            )
        return apply_whitening(standardise_image(image) if self.standardise else image, self.kernel)


def _move_channels_first(image: np.ndarray) -> np.ndarray:
    return image if image.ndim == 2 else np.ascontiguousarray(np.moveaxis(image, -1, 0))
