"""JPEG 2000, through OpenJPEG in imagecodecs, which keeps the depth of colour images."""

import re
import struct
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from scenestats.io.pixels import StoredImage, as_stored_image, check_image_size
from scenestats.io.samples import convert_cmyk_to_rgb, rescale_bit_depth

CODESTREAM_SIGNATURE = b"\xff\x4f\xff\x51"  # the SOC and SIZ markers
_CMYK_BOX = re.compile(rb"colr\x01..\x00\x00\x00\x0c", re.DOTALL)


def decode(path: Path) -> Iterator[StoredImage]:
    """Yield the image, scaled from the precision in its SIZ marker."""
    from imagecodecs import jpeg2k_decode

    data = path.read_bytes()
    boxes, _, codestream = data.partition(CODESTREAM_SIGNATURE)
    right, bottom, left, top, precision = struct.unpack_from(">4x4I18xB", codestream)
    check_image_size(path, bottom - top, right - left)
    pixels = np.atleast_3d(jpeg2k_decode(data, planar=False))
    if b"pclr" not in boxes:  # With a palette, the precision is that of the indices.
        pixels = rescale_bit_depth(pixels, (precision & 0x7F) + 1)
    if _CMYK_BOX.search(boxes):
        pixels = convert_cmyk_to_rgb(pixels)
    has_alpha = pixels.shape[2] in (2, 4) and b"cdef" in boxes
    yield as_stored_image(pixels, str(path), has_alpha=has_alpha)
