"""Animated PNG, through FFmpeg, which composites frames at their full depth."""

from collections.abc import Iterator
from pathlib import Path

from scenestats.io.codecs import ffmpeg, png
from scenestats.io.pixels import StoredImage


def read_frame_count(path: Path) -> int:
    """Return the frame count in the acTL chunk, or 0 for a PNG that is not animated."""
    return int.from_bytes(png.read_chunks(path, (b"acTL",)).get(b"acTL", b"")[:4])


def decode(path: Path) -> Iterator[StoredImage]:
    """Yield every frame of the animation. A default image outside of it is not a frame."""
    frame_count = 0
    for image in png.attach_chunks(ffmpeg.decode_images(path, "apng"), path):
        frame_count += 1
        yield image
    if frame_count < (expected := read_frame_count(path)):
        raise ValueError(f"truncated after {frame_count} of {expected} frames")
