"""Read clips as float32 frames: video files, directories of frames, stacks and arrays."""

import os
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from scenestats.errors import InputError
from scenestats.io.codecs import video
from scenestats.io.conversion import Conversion
from scenestats.io.decoding import read_stored_image
from scenestats.io.discovery import IMAGE_SUFFIXES, find_clips, list_clip_files
from scenestats.io.files import PathLike, as_path, open_input
from scenestats.io.images import Images, iter_stored_images
from scenestats.io.pixels import StoredImage

MAX_VIDEO_PIXELS = 2_000_000_000  # 8 GB as float32; iter_frames has no such limit


def read_video(
    clip: PathLike, *, downscale: float = 1, log: bool = False, color: bool = False
) -> np.ndarray:
    """Read one clip as (frames, rows, columns) float32, with a last axis of RGB if ``color``."""
    clips = find_clips(clip)
    if len(clips) != 1:
        example = f", such as {clips[0]}" if clips else ""
        raise InputError(f"{clip} holds {len(clips)} clips; give one{example}")
    frames = []
    for frame in iter_frames(clips[0], downscale=downscale, log=log, color=color):
        frames.append(frame)
        if len(frames) * frame.size > MAX_VIDEO_PIXELS:
            raise InputError(
                f"{clip} has over {MAX_VIDEO_PIXELS:,} pixels in total; "
                "use downscale, or give its path to fit, which reads it as a stream"
            )
    return np.stack(frames)


def iter_frames(
    clip: Images,
    *,
    downscale: float = 1,
    log: bool = False,
    min_size: int = 1,
    min_frames: int = 1,
    color: bool = False,
    mask_transparent: bool = False,
) -> Iterator[np.ndarray]:
    """Yield each stored frame once, upright, with the options of ``iter_images``.

    ``clip`` is one of the paths that ``find_clips`` lists, or an array of (frames, rows,
    columns[, channels]). A clip with fewer than ``min_frames`` frames raises ``InputError``.
    """
    conversion = Conversion(downscale, log, min_size, color, mask_transparent)
    frame_count, shape = 0, None
    for image in _iter_stored_frames(clip, color):
        rows, columns = image.pixels.shape[:2]
        shape = shape or (rows, columns)
        if shape != (rows, columns):
            raise InputError(
                f"{image.name} is {columns}×{rows} pixels, but the preceding frames are "
                f"{shape[1]}×{shape[0]}; give each clip its own file or directory"
            )
        frame_count += 1
        yield conversion.apply(image)
    if frame_count < min_frames:
        name = clip if isinstance(clip, str | os.PathLike) else "the clip"
        raise InputError(
            f"{name} has {frame_count} of the {min_frames} frames that are required; "
            "give a longer clip"
        )


def read_frame_rate(clip: Images) -> float | None:
    """Return the mean frame rate in Hz, or ``None`` if the clip does not state it."""
    if (path := _get_video_path(clip)) is None:
        return None
    with open_input(path, "a video"):
        return video.read_frame_rate(path)


def _get_video_path(clip: Images) -> Path | None:
    """Return the path if ``clip`` is a video file, and otherwise ``None``."""
    if not isinstance(clip, str | os.PathLike):
        return None
    path = as_path(clip)
    return None if path.is_dir() or path.suffix.lower() in IMAGE_SUFFIXES else path


def _iter_stored_frames(clip: Images, color: bool) -> Iterator[StoredImage]:
    if (path := _get_video_path(clip)) is not None:
        with open_input(path, "a video"):
            yield from video.decode(path, color=color)
    elif isinstance(clip, str | os.PathLike) and as_path(clip).is_dir():
        yield from map(read_stored_image, list_clip_files(clip))
    else:
        yield from iter_stored_images(clip, "the clip")
