"""GIF, through Pillow."""

from collections.abc import Iterator
from pathlib import Path

from scenestats.io.codecs import pillow
from scenestats.io.pixels import StoredImage


def decode(path: Path) -> Iterator[StoredImage]:
    """Yield every frame, composited."""
    return pillow.decode_frames(path, "GIF", animated=True)
