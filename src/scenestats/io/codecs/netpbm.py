"""PBM, PGM and PPM, raw or plain, through FFmpeg."""

from collections.abc import Iterator
from pathlib import Path

from scenestats.io.codecs import ffmpeg
from scenestats.io.pixels import StoredImage, as_decoded_image


def decode(path: Path) -> Iterator[StoredImage]:
    """Yield every image in the file, scaled from its maxval to 8 or 16 bits."""
    for pixels in ffmpeg.decode_images(path, "ppm_pipe"):
        yield as_decoded_image(pixels, str(path))


def encode(path: Path, image: StoredImage) -> None:
    """Write raw PGM or PPM, at 8 or 16 bits."""
    rows, columns, n_channels = image.pixels.shape
    size = image.pixels.itemsize
    header = f"P{5 if n_channels == 1 else 6}\n{columns} {rows}\n{256**size - 1}\n"
    path.write_bytes(header.encode() + image.pixels.astype(f">u{size}").tobytes())
