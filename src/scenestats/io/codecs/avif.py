"""AVIF, through libavif in imagecodecs, which keeps 10 and 12 bits."""

from collections.abc import Iterator
from pathlib import Path

from scenestats.io.codecs import pillow
from scenestats.io.pixels import StoredImage
from scenestats.io.samples import rescale_bit_depth

_TWELVE_BIT_FLAG = 0x20  # in the third byte of the av1C box


def decode(path: Path) -> Iterator[StoredImage]:
    """Yield every frame."""
    from imagecodecs import avif_decode

    data = path.read_bytes()
    with pillow.open_image(path, "AVIF") as header:
        bit_depth = 12 if data[data.index(b"av1C") + 6] & _TWELVE_BIT_FLAG else 10
        for index in range(getattr(header, "n_frames", 1)):
            pixels = rescale_bit_depth(avif_decode(data, index=index), bit_depth)  # or uint8
            yield pillow.attach_header(pixels, header, path)
