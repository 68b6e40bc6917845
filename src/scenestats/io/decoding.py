"""Identify an image file's format, and decode it with that format's codec."""

import re
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path

from scenestats.errors import InputError
from scenestats.io.codecs import (
    apng,
    avif,
    bmp,
    gif,
    heif,
    jpeg,
    jpeg2000,
    matlab,
    netpbm,
    npy,
    png,
    tiff,
    van_hateren,
    webp,
)
from scenestats.io.files import PathLike, open_input
from scenestats.io.pixels import StoredImage

DECODERS: dict[str, Callable[[Path], Iterator[StoredImage]]] = {
    "apng": apng.decode,
    "avif": avif.decode,
    "bmp": bmp.decode,
    "gif": gif.decode,
    "heif": heif.decode,
    "jpeg": jpeg.decode,
    "jpeg2000": jpeg2000.decode,
    "matlab": matlab.decode,
    "netpbm": netpbm.decode,
    "npy": npy.decode,
    "png": png.decode,
    "tiff": tiff.decode,
    "van_hateren": van_hateren.decode,
    "webp": webp.decode,
}
# Formats without a reliable signature are identified by suffix, and the others by their contents.
_SUFFIX_FORMATS = {".mat": "matlab", ".iml": "van_hateren", ".imc": "van_hateren"}
_SIGNATURES = {
    "png": re.escape(png.SIGNATURE),
    "jpeg": rb"\xff\xd8\xff",
    "tiff": rb"II[*+]\0|MM\0[*+]",
    "npy": rb"\x93NUMPY",
    "gif": rb"GIF8[79]a",
    "bmp": rb"BM",
    "netpbm": rb"P[1-6]\s",
    "webp": rb"RIFF....WEBP",
    "jpeg2000": rb"....jP  |" + re.escape(jpeg2000.CODESTREAM_SIGNATURE),
    "avif": rb"....ftyp(....){0,8}avi[fs]",
    "heif": rb"....ftyp(he[iv][cxms]|m[is]f1)",
}


def identify_format(path: Path) -> str:
    """Return the key in ``DECODERS`` for a file."""
    if name := _SUFFIX_FORMATS.get(path.suffix.lower()):
        return name
    with path.open("rb") as file:
        header = file.read(64)
    for name, signature in _SIGNATURES.items():
        if re.match(signature, header, re.DOTALL):
            return "apng" if name == "png" and apng.read_frame_count(path) else name
    raise ValueError("unknown format, or damaged header")


def read_stored_images(path: PathLike) -> Iterator[StoredImage]:
    """Yield every image in a file, one at a time."""
    with open_input(path, "an image") as path:
        is_empty = True
        for image in DECODERS[identify_format(path)](path):
            is_empty = False
            yield image
        if is_empty:
            raise ValueError("no image could be decoded")


def read_stored_image(path: PathLike) -> StoredImage:
    """Read a file that holds one image, keeping its colour, alpha, bit depth and metadata."""
    image, *others = islice(read_stored_images(path), 2)
    if others:
        raise InputError(
            f"{path} holds several images; give a file with one (read_images takes stacks)"
        )
    return image
