"""BMP, through Pillow."""

from collections.abc import Iterator
from pathlib import Path

from scenestats.io.codecs import pillow
from scenestats.io.pixels import StoredImage


def decode(path: Path) -> Iterator[StoredImage]:
    """Yield the image."""
    return pillow.decode_frames(path, "BMP", animated=False)


def encode(path: Path, image: StoredImage) -> None:
    """Write without compression."""
    pillow.save_image(path, image, "BMP")
