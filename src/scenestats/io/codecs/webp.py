"""WebP, through Pillow."""

from collections.abc import Iterator
from pathlib import Path

from scenestats.io.codecs import pillow
from scenestats.io.pixels import StoredImage


def decode(path: Path) -> Iterator[StoredImage]:
    """Yield every frame."""
    return pillow.decode_frames(path, "WEBP", animated=True)


def encode(path: Path, image: StoredImage) -> None:
    """Write losslessly."""
    pillow.save_image(path, image, "WEBP", lossless=True, exact=True)
