"""HEIF (HEIC), through libheif in pillow-heif."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from scenestats.io.codecs import pillow
from scenestats.io.pixels import ImageMetadata, StoredImage, as_decoded_image, check_image_size
from scenestats.io.samples import rescale_bit_depth, unpremultiply_alpha


def decode(path: Path) -> Iterator[StoredImage]:
    """Yield the primary image, which libheif turns upright, at its full depth."""
    from pillow_heif import open_heif

    file = open_heif(path, convert_hdr_to_8bit=False, hdr_to_16bit=False)
    check_image_size(path, file.size[1], file.size[0])
    pixels = rescale_bit_depth(np.array(file), file.info["bit_depth"])
    if file.premultiplied_alpha:
        pixels = unpremultiply_alpha(pixels)
    metadata = ImageMetadata(icc_profile=file.info.get("icc_profile"), exif=file.info.get("exif"))
    yield as_decoded_image(pixels, str(path), metadata)


def encode(path: Path, image: StoredImage) -> None:
    """Write at quality 95, without chroma subsampling."""
    from pillow_heif import register_heif_opener

    register_heif_opener()
    pillow.save_image(path, image, "HEIF", quality=95, chroma=444)
