"""The training data of the MRF chapter's variants."""

import numpy as np

from scenestats.preprocessing.images import ImageDataset, mask_flat_regions
from scenestats.preprocessing.rotation import resample_rotated
from scenestats.preprocessing.whitening import KERNEL_SIZE
from scenestats.studies.common.sources import Source

ROTATION_DEGREES = {"upright": 0, "rotated": 22.5}


def prepare_dataset(source: Source, name: str, *, tile_size: int, keep_flat: bool) -> ImageDataset:
    """Whiten ``source``, except for the ``name`` "raw", after any rotation that ``name`` needs."""
    side = tile_size + KERNEL_SIZE - 1
    images = source.iter_images(min_size=side, mask_transparent=True)
    if name in ROTATION_DEGREES:
        images = (image for image in images if np.nanmin(image) < np.nanmax(image))
        images = images if keep_flat else map(mask_flat_regions, images)
        images = (resample_rotated(image, ROTATION_DEGREES[name]) for image in images)
    return ImageDataset.prepare(
        images,
        side=side,
        whiten=name != "raw",
        keep_flat=keep_flat,
        log=source.log,
        downscale=source.downscale,
    )
