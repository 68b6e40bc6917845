"""Video files, through FFmpeg in PyAV."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO, cast

import numpy as np

from scenestats.errors import InputError
from scenestats.io.codecs.containers import FileSegment, find_segments
from scenestats.io.codecs.ffmpeg import open_container
from scenestats.io.pixels import StoredImage, as_decoded_image, check_image_size

if TYPE_CHECKING:
    from av import VideoFrame, VideoStream
    from av.container import InputContainer
    from av.video.reformatter import VideoReformatter

_BT601 = 5  # AVCOL_SPC_BT470BG


def decode(path: Path, *, color: bool = False) -> Iterator[StoredImage]:
    """Yield each stored frame, upright and with square pixels: its luma, or RGB with ``color``."""
    from av.video.reformatter import VideoReformatter

    reformatter, frame_count = VideoReformatter(), 0
    with path.open("rb") as file:
        for start, end in find_segments(file):
            with _open_stream(cast(BinaryIO, FileSegment(file, start, end)), path) as stream:
                aspect_ratio = float(stream.sample_aspect_ratio or 1)
                for frame in _iter_complete_frames(stream):
                    frame_count += 1
                    pixels = _convert_frame(frame, reformatter, aspect_ratio, color)
                    name = f"frame {frame_count} of {path}"
                    yield as_decoded_image(_apply_display_matrix(pixels, frame), name)


def read_frame_rate(path: Path) -> float | None:
    """Return the mean frame rate in Hz, or ``None`` if the file does not state it."""
    with path.open("rb") as file, _open_stream(file, path) as stream:
        frame_rate = stream.average_rate or stream.guessed_rate
    return float(frame_rate) if frame_rate else None


@contextmanager
def _open_stream(file: BinaryIO, path: Path) -> Iterator["VideoStream"]:
    with open_container(file) as container:
        stream = cast("VideoStream | None", container.streams.best("video"))
        if stream is None:
            raise InputError(f"{path} has no video track; replace or remove it")
        check_image_size(path, stream.codec_context.height, stream.codec_context.width)
        yield stream


def _iter_complete_frames(stream: "VideoStream") -> Iterator["VideoFrame"]:
    """Yield the frames of ``stream``; raise at a damaged frame or before the declared duration."""
    container = cast("InputContainer", stream.container)
    # Where two transport streams join, the continuity counter marks an intact packet as corrupt.
    # So in those the decoder, and not the demuxer, detects damage.
    is_transport_stream = container.format.name == "mpegts"
    if is_transport_stream:
        stream.codec_context.options = {"err_detect": "explode"}
    frame_count, end_time = 0, 0.0
    for packet in container.demux():
        if (time := packet.dts if packet.pts is None else packet.pts) is not None:
            end_time = max(end_time, float((time + (packet.duration or 0)) * packet.time_base))
        if packet.stream is not stream:
            continue
        if packet.is_corrupt and not is_transport_stream:
            raise ValueError(f"truncated or damaged after frame {frame_count}")
        for frame in stream.decode(packet):
            frame_count += 1
            if frame.is_corrupt:
                raise ValueError(f"frame {frame_count} is damaged")
            yield frame
    # For containers that declare a duration but no byte length, such as fragmented MP4.
    duration = _get_declared_duration(stream)
    is_exact = container.format.name in ("ivf", "mxf")  # Their durations are frame counts.
    tolerance = 0.5 / float(stream.guessed_rate or 1) if is_exact else 0.05 * duration + 0.1
    if frame_count != stream.frames and end_time < duration - tolerance:
        raise ValueError(f"truncated after {end_time:.2f} of {duration:.2f} seconds")


def _get_declared_duration(stream: "VideoStream") -> float:
    """Return the duration in seconds, or 0 for containers in which FFmpeg only estimates it."""
    demuxer = stream.container.format.name.split(",")[0]
    if demuxer in ("avi", "ivf"):
        return float(stream.frames * (stream.time_base or 0))
    if demuxer in ("mov", "matroska", "flv", "mxf"):
        return (cast("InputContainer", stream.container).duration or 0) / 1e6
    return 0


def _convert_frame(
    frame: "VideoFrame", reformatter: "VideoReformatter", aspect_ratio: float, color: bool
) -> np.ndarray:
    """Return full-range uint16 luma or RGB, with alpha if the frame has it."""

    def convert(pixel_format: str) -> np.ndarray:
        width = round(frame.width * aspect_ratio)
        return reformatter.reformat(frame, width, frame.height, pixel_format).to_ndarray()

    components = frame.format.components
    is_rgb = frame.format.is_rgb or frame.format.has_palette
    has_alpha = any(component.is_alpha for component in components)
    alpha = [convert("rgba64le")[..., 3]] if has_alpha else []
    if is_rgb or (color and len(components) > 2):
        return np.dstack([convert("rgb48le"), *alpha])
    # The stored Y is the luma. Under any other matrix, FFmpeg would mix chroma into it.
    frame.colorspace = _BT601
    return np.dstack([convert("gray16le"), *alpha])


def _apply_display_matrix(pixels: np.ndarray, frame: "VideoFrame") -> np.ndarray:
    """Move the stored (x, y) to its displayed position (a·x + c·y, b·x + d·y)."""
    matrix = frame.side_data.get("DISPLAYMATRIX")
    if matrix is None:
        return pixels
    a, b, _, c, d = np.frombuffer(bytes(matrix), np.int32)[:5]
    if abs(b) > abs(a):
        pixels, a, d = pixels.swapaxes(0, 1), c, b
    return pixels[:: -1 if d < 0 else 1, :: -1 if a < 0 else 1]
