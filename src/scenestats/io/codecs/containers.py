"""The byte lengths that video containers declare.

FFmpeg reads a truncated file, and the first of several concatenated files, without an error.
"""

import io
import struct
from collections.abc import Callable
from typing import BinaryIO

_HEADER_SIZE = 1 << 16
_ASF_FILE_PROPERTIES = bytes.fromhex("a1dcab8c47a9cf118ee400c00c205365")
_MATROSKA_SEGMENT = bytes.fromhex("18538067")


class FileSegment(io.RawIOBase):
    """The bytes ``start`` to ``end`` of an open file, as a file of their own."""

    def __init__(self, file: BinaryIO, start: int, end: int) -> None:
        self._file, self._start, self._end = file, start, end
        self.name = file.name
        file.seek(start)

    def read(self, size: int = -1) -> bytes:
        remaining = max(0, self._end - self._file.tell())
        return self._file.read(remaining if size < 0 else min(size, remaining))

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        origin = (self._start, self._file.tell(), self._end)[whence]
        return self._file.seek(max(self._start, origin + offset)) - self._start

    def seekable(self) -> bool:
        return True

    def readable(self) -> bool:
        return True


def find_segments(file: BinaryIO) -> list[tuple[int, int]]:
    """Return the (start, end) offsets of each concatenated container; raise if one is truncated."""
    file_size = file.seek(0, io.SEEK_END)
    starts: list[int] = []
    offset = 0
    while offset < file_size:
        segment = FileSegment(file, offset, file_size)
        header = segment.read(_HEADER_SIZE)
        read_size = next((read for key, read in _SIZE_READERS.items() if key in header[:12]), None)
        if read_size is None:
            break
        starts.append(offset)
        if not (size := read_size(segment, header)):
            break
        offset += size
        if offset > file_size:
            raise ValueError(f"truncated: it has {file_size:,} of {offset:,} bytes")
    starts = starts or [0]
    return list(zip(starts, [*starts[1:], file_size], strict=True))


def _read_mp4_size(file: FileSegment, header: bytes) -> int | None:
    """Sum the top-level boxes up to the next ftyp box or a vendor's trailer."""
    offset, end = 0, file.seek(0, io.SEEK_END)
    while offset + 8 <= end:
        file.seek(offset)
        size, box_type, large_size = struct.unpack(">I4sQ", file.read(16).ljust(16, b"\xff"))
        size = large_size if size == 1 else size
        is_trailer = offset + size > end and box_type not in (b"mdat", b"moov", b"moof")
        if size < 8:
            return None
        if is_trailer or (offset and box_type == b"ftyp"):
            break
        offset += size
    return offset


def _read_avi_size(file: FileSegment, header: bytes) -> int | None:
    """Sum the first RIFF chunk and the AVIX chunks that continue it."""
    offset = 0
    while offset == 0 or header[8:12] == b"AVIX":
        size = int.from_bytes(header[4:8], "little")
        if size in (0, 0xFFFFFFFF):  # written to a pipe
            return None
        offset += 8 + size
        file.seek(offset)
        header = file.read(12)
    return offset


def _read_matroska_size(file: FileSegment, header: bytes) -> int | None:
    """Read the Segment's size: an EBML integer, in which all ones mean unknown."""
    start = header.index(_MATROSKA_SEGMENT) + 4
    length = 9 - header[start].bit_length()
    mask = (1 << 7 * length) - 1
    size = int.from_bytes(header[start : start + length]) & mask
    return None if size == mask else start + length + size


def _read_asf_size(file: FileSegment, header: bytes) -> int | None:
    """Read the size in the File Properties object, which is invalid for a broadcast."""
    if (start := header.find(_ASF_FILE_PROPERTIES)) < 0:
        return None
    size, flags = struct.unpack_from("<Q40xI", header, start + 40)
    return None if flags & 1 else size


def _read_flv_size(file: FileSegment, header: bytes) -> int | None:
    """Read ``filesize`` in the onMetaData tag."""
    value = header.partition(b"\x00\x08filesize\x00")[2][:8]
    return int(struct.unpack(">d", value)[0]) if value else None


_SIZE_READERS: dict[bytes, Callable[[FileSegment, bytes], int | None]] = {
    **dict.fromkeys((b"ftyp", b"moov", b"mdat", b"wide"), _read_mp4_size),
    b"AVI ": _read_avi_size,
    bytes.fromhex("1a45dfa3"): _read_matroska_size,
    bytes.fromhex("3026b2758e66cf11"): _read_asf_size,
    b"FLV\x01": _read_flv_size,
}
