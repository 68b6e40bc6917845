"""The chapter's division of a source into training and test images."""

from itertools import islice
from typing import NamedTuple

import numpy as np

from scenestats.errors import InputError
from scenestats.preprocessing.images import ImageDataset
from scenestats.preprocessing.patches import crop_centre
from scenestats.preprocessing.whitening import KERNEL_SIZE
from scenestats.studies.common.sources import Source

TEST_INTERVAL = 4  # every fourth image is a test image
MAX_IMAGES, MAX_SIDE = 10, 512  # of each kind that is kept whole


class ImageSplit(NamedTuple):
    dataset: ImageDataset  # all the training images, whitened
    train: list[np.ndarray]  # some of them, unwhitened
    test: list[np.ndarray]


def split_source(source: Source, filter_size: int, keep_flat: bool) -> ImageSplit:
    """Hold out every fourth image; of fewer than four, the last quarter of each."""
    side = 2 * filter_size + KERNEL_SIZE - 2
    is_small = len(list(islice(source.iter_images(), TEST_INTERVAL))) < TEST_INTERVAL

    def select_part(index: int, image: np.ndarray, is_test: bool) -> list[np.ndarray]:
        if is_small:
            axis = int(np.argmax(image.shape))
            length = max(side, image.shape[axis] // TEST_INTERVAL)
            return [np.split(image, [-length], axis)[is_test]]
        return [image] if is_test == ((index + 1) % TEST_INTERVAL == 0) else []

    def read_crops(is_test: bool) -> list[np.ndarray]:
        images = enumerate(source.iter_images(side))
        crops = (crop_centre(x, MAX_SIDE) for item in images for x in select_part(*item, is_test))
        return list(islice((x for x in crops if min(x.shape) >= side and np.ptp(x)), MAX_IMAGES))

    masked = enumerate(source.iter_images(side, mask_transparent=True))
    parts = (part for item in masked for part in select_part(*item, False) if part.size)
    dataset = ImageDataset.prepare(parts, side=side, keep_flat=keep_flat)
    if not ((train := read_crops(False)) and (test := read_crops(True))):
        raise InputError("the density chapter's test images are constant; give images with detail")
    return ImageSplit(dataset, train, test)
