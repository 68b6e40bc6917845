"""Streaming shot detection: windows of consecutive, distinct frames that never span a cut."""

import os
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
from scipy import fft

from scenestats.io.discovery import find_clips
from scenestats.io.video import iter_frames
from scenestats.preprocessing.images import standardise_image

TARGET_SIDE = 120  # the default downscale is the largest integer factor that leaves this side
DUPLICATE_THRESHOLD = 0.1  # the largest pixel change in a duplicate frame, in standard deviations
CUT_THRESHOLD = 0.2  # at a cut, the mismatch exceeds the previous or the next one by this much


def list_clips(source: Any) -> Iterator[Any]:
    """Yield the clips of a path, an array (frames, rows, columns), or an iterable of these."""
    is_single_clip = isinstance(source, str) or hasattr(source, "__array__")
    seen: set[Path] = set()  # a directory of frames and its subdirectory may both be listed
    for item in source if isinstance(source, Iterable) and not is_single_clip else [source]:
        if isinstance(item, str | os.PathLike):
            clips = [clip for clip in find_clips(item) if clip not in seen]
            seen.update(clips)
            yield from clips
        else:
            yield item


def choose_downscale(clip: Any) -> int:
    """Return the largest integer factor that leaves the clip's shorter side 120 pixels."""
    return max(1, min(next(iter_frames(clip)).shape) // TARGET_SIDE)


def drop_duplicate_frames(frames: Iterable[np.ndarray], gaps: Counter[int]) -> Iterator[np.ndarray]:
    """Skip consecutive duplicates, and count the index ``gaps`` between the other frames."""
    previous, previous_index = None, 0
    for index, frame in enumerate(frames):
        if previous is None or _compute_max_change(frame, previous) > DUPLICATE_THRESHOLD:
            gaps[index - previous_index] += 1
            previous, previous_index = frame, index
            yield frame


def _compute_max_change(frame: np.ndarray, previous: np.ndarray) -> float:
    """Return the largest pixel change in standard deviations of ``frame``, with NaN read as 0."""
    frame, previous = np.nan_to_num(frame), np.nan_to_num(previous)
    return float(np.abs(frame - previous).max()) / max(float(frame.std()), 1e-30)


def mark_cuts(frames: Iterable[np.ndarray]) -> Iterator[tuple[np.ndarray, bool]]:
    """Yield each frame, and whether it starts a new shot.

    The mismatch of two frames is 1 minus their correlation at the best shift, so a pan is no cut.
    """
    pending: np.ndarray | None = None
    spectrum: np.ndarray | None = None
    before = now = np.inf  # the mismatches into the previous frame and into the pending one
    for frame in chain(frames, [None]):
        after = np.inf
        if frame is not None:
            standardised = np.nan_to_num(standardise_image(frame))
            previous, spectrum = spectrum, fft.rfft2(standardised, norm="ortho")
            if previous is not None:
                after = 1 - fft.irfft2(spectrum * previous.conj(), frame.shape).max()
        if pending is not None:
            yield pending, now == np.inf or now > min(before, after) + CUT_THRESHOLD
        pending, before, now = frame, now, after


def iter_frame_windows(
    frames: Iterable[tuple[np.ndarray, bool]], length: int
) -> Iterator[list[np.ndarray]]:
    """Yield every ``length`` consecutive frames of one shot, from frames marked at the cuts."""
    window: deque[np.ndarray] = deque(maxlen=length)
    for frame, is_cut in frames:
        if is_cut:
            window.clear()
        window.append(frame)
        if len(window) == length:
            yield list(window)
