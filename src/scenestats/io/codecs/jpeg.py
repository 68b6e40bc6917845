"""JPEG, through Pillow."""

from collections.abc import Iterator
from pathlib import Path

from scenestats.io.codecs import pillow
from scenestats.io.pixels import StoredImage


def decode(path: Path) -> Iterator[StoredImage]:
    """Yield the primary image. A phone's further images are depth and gain maps."""
    return pillow.decode_frames(path, "JPEG", animated=False)


def encode(path: Path, image: StoredImage) -> None:
    """Write at quality 95, without chroma subsampling."""
    pillow.save_image(path, image, "JPEG", quality=95, subsampling=0)
