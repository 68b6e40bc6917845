"""PNG, through libpng in imagecodecs, which keeps 16-bit colour."""

import logging
import os
import struct
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from scenestats.io.codecs import pillow
from scenestats.io.pixels import StoredImage

SIGNATURE = b"\x89PNG\r\n\x1a\n"
_COLOR_CHUNKS = (b"gAMA", b"cHRM", b"sRGB", b"cICP")
_HEADER_SIZE = 33  # the signature and IHDR

# libpng warns about harmless chunks in common files; errors are raised.
logging.getLogger("imagecodecs").addHandler(logging.NullHandler())


def decode(path: Path) -> Iterator[StoredImage]:
    """Yield the image."""
    from imagecodecs import png_decode

    return attach_chunks(map(png_decode, [path.read_bytes()]), path)


def attach_chunks(frames: Iterable[np.ndarray], path: Path) -> Iterator[StoredImage]:
    """Check the header of ``path``, then yield ``frames`` upright and with its metadata."""
    with pillow.open_image(path, "PNG") as header:
        chunks = read_chunks(path, (*_COLOR_CHUNKS, b"eXIf"))
        if exif := chunks.pop(b"eXIf", None):  # It may follow the pixels, where Pillow stops.
            header.info["exif"] = b"Exif\0\0" + exif
        for pixels in frames:
            image = pillow.attach_header(pixels, header, path)
            yield replace(image, metadata=replace(image.metadata, png_color_chunks=chunks))


def read_chunks(path: Path, chunk_types: tuple[bytes, ...]) -> dict[bytes, bytes]:
    """Return the payloads of the chunks that have one of ``chunk_types``."""
    payloads = {}
    with path.open("rb") as file:
        file.seek(len(SIGNATURE))
        while len(header := file.read(8)) == 8 and header[4:] != b"IEND":
            size, chunk_type = struct.unpack(">I4s", header)
            if chunk_type in chunk_types:
                payloads[chunk_type], size = file.read(size), 0
            file.seek(size + 4, os.SEEK_CUR)
    return payloads


def encode(path: Path, image: StoredImage) -> None:
    """Write 8 or 16 bits, with the metadata in chunks after IHDR."""
    from imagecodecs import png_encode
    from PIL.PngImagePlugin import putchunk

    metadata = image.metadata
    chunks = dict(metadata.png_color_chunks)
    if metadata.icc_profile:
        chunks[b"iCCP"] = b"ICC Profile\0\0" + zlib.compress(metadata.icc_profile)
    if metadata.dpi:
        chunks[b"pHYs"] = struct.pack(">IIB", *(round(dpi / 0.0254) for dpi in metadata.dpi), 1)
    if exif := pillow.remove_orientation(metadata.exif):
        chunks[b"eXIf"] = exif.removeprefix(b"Exif\0\0")
    encoded = png_encode(np.ascontiguousarray(image.squeezed_pixels))
    with path.open("wb") as file:
        file.write(encoded[:_HEADER_SIZE])
        for chunk_type, payload in chunks.items():
            putchunk(file, chunk_type, payload)
        file.write(encoded[_HEADER_SIZE:])
