"""The PyAV calls that the APNG, Netpbm and video codecs share."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

import numpy as np

from scenestats.io.pixels import check_image_size

if TYPE_CHECKING:
    from av.container import InputContainer

# Pixel formats that are read without conversion, as (dtype, channel count).
_PACKED_FORMATS = {
    "gray": ("u1", 1),
    "ya8": ("u1", 2),
    "rgb24": ("u1", 3),
    "rgba": ("u1", 4),
    "gray16le": ("<u2", 1),
    "gray16be": (">u2", 1),
    "ya16be": (">u2", 2),
    "rgb48le": ("<u2", 3),
    "rgb48be": (">u2", 3),
    "rgba64be": (">u2", 4),
}
_EXPANDED_FORMATS = {"monob": "gray", "monow": "gray", "pal8": "rgba"}


def open_container(file: BinaryIO, demuxer: str | None = None) -> "InputContainer":
    """Open a file object with all protocols disabled, so a playlist cannot open other URLs."""
    import av

    options = {"protocol_whitelist": ""}
    return av.open(file, "r", format=demuxer, options=options)


def decode_images(path: Path, demuxer: str) -> Iterator[np.ndarray]:
    """Yield the frames of an image file as (rows, columns, channels), at their stored depth."""
    with path.open("rb") as file, open_container(file, demuxer) as container:
        context = container.streams.video[0].codec_context
        check_image_size(path, context.height, context.width)
        for frame in container.decode(video=0):
            frame = frame.reformat(format=_EXPANDED_FORMATS.get(frame.format.name))
            type_code, n_channels = _PACKED_FORMATS[frame.format.name]
            dtype, plane = np.dtype(type_code), frame.planes[0]
            strides = (plane.line_size, n_channels * dtype.itemsize, dtype.itemsize)
            shape = (frame.height, frame.width, n_channels)
            pixels = np.ndarray(shape, dtype, bytes(plane), strides=strides)
            yield pixels.astype(dtype.newbyteorder("="))
