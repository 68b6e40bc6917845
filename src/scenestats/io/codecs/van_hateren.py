"""The ``.iml`` and ``.imc`` files of van Hateren's data set: headerless big-endian uint16."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from scenestats.io.pixels import StoredImage, as_decoded_image

SHAPE = (1024, 1536)


def decode(path: Path) -> Iterator[StoredImage]:
    """Yield the image."""
    size, expected = path.stat().st_size, 2 * SHAPE[0] * SHAPE[1]
    if size != expected:
        raise ValueError(f"it has {size:,} bytes, and a van Hateren image has {expected:,}")
    yield as_decoded_image(np.fromfile(path, ">u2").reshape(SHAPE), str(path))
