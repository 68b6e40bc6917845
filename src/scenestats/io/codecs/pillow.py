"""The Pillow calls that several codecs share."""

import warnings
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from scenestats.errors import InputError
from scenestats.io.pixels import (
    MAX_PIXELS,
    ImageMetadata,
    StoredImage,
    as_decoded_image,
    check_image_size,
)
from scenestats.io.samples import apply_orientation

if TYPE_CHECKING:
    from PIL import Image

_ORIENTATION_TAG = 0x0112


def open_image(path: Path, format_name: str) -> "Image.Image":
    """Parse the header of a file in Pillow's format ``format_name``, and check the image size."""
    from PIL import Image

    try:
        with warnings.catch_warnings(action="ignore"):  # MAX_PIXELS replaces Pillow's warning.
            image = Image.open(path, formats=[format_name])
    except Image.UnidentifiedImageError:
        raise ValueError(f"invalid {format_name} header") from None
    except Image.DecompressionBombError as error:
        size = str(error).partition(" exceeds")[0].lower()
        raise InputError(
            f"{path}: {size} exceeds the limit of {MAX_PIXELS:,}; crop or downscale it"
        ) from None
    check_image_size(path, image.height, image.width)
    return image


def decode_frames(path: Path, format_name: str, *, animated: bool) -> Iterator[StoredImage]:
    """Decode every frame if ``animated``, and otherwise the primary image."""
    from PIL import ImageSequence

    with open_image(path, format_name) as image:
        for frame in ImageSequence.Iterator(image) if animated else [image]:
            yield attach_header(to_array(frame), frame, path)


def attach_header(pixels: np.ndarray, header: "Image.Image", path: Path) -> StoredImage:
    """Apply the orientation in ``header`` to ``pixels``, and attach its metadata."""
    from PIL import Image

    with warnings.catch_warnings(action="ignore"):  # Cameras write nonconforming EXIF tags.
        # The base class's method reads the tags without decoding the pixels.
        orientation = Image.Image.getexif(header).get(_ORIENTATION_TAG, 1)
    metadata = ImageMetadata(
        icc_profile=None if header.mode == "CMYK" else header.info.get("icc_profile"),
        exif=header.info.get("exif"),
        dpi=header.info.get("dpi"),
    )
    return as_decoded_image(apply_orientation(pixels, orientation), str(path), metadata)


def to_array(image: "Image.Image") -> np.ndarray:
    """Return grey or RGB levels, with any alpha, and never palette indices or CMYK."""
    if image.mode.startswith(("I", "F")):
        return np.asarray(image)
    mode = "L" if image.mode in ("1", "L", "LA", "La") else "RGB"
    mode += "A" if image.has_transparency_data else ""
    return np.asarray(image if image.mode == mode else image.convert(mode))


def save_image(path: Path, image: StoredImage, format_name: str, **options: object) -> None:
    """Write an 8-bit image with its metadata."""
    from PIL import Image

    tags = {
        "icc_profile": image.metadata.icc_profile,
        "exif": remove_orientation(image.metadata.exif),
        "dpi": image.metadata.dpi,
    }
    options |= {name: value for name, value in tags.items() if value}
    Image.fromarray(image.squeezed_pixels).save(path, format_name, **options)


def remove_orientation(exif: bytes | None) -> bytes | None:
    """Remove the orientation tag, which decoding has applied. Invalid EXIF data are dropped."""
    from PIL import Image

    tags = Image.Exif()
    with warnings.catch_warnings(action="ignore"), suppress(Exception):
        tags.load(exif or b"")
        tags.pop(_ORIENTATION_TAG, None)
        return tags.tobytes() if tags else None
    return None
