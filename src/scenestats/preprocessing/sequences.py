"""Short sequences of patches, sampled from a stream of frames in bounded memory."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy import ndimage

from scenestats.errors import InputError
from scenestats.io.images import Images
from scenestats.io.video import read_frame_rate
from scenestats.preprocessing import shots
from scenestats.preprocessing.images import (
    drop_duplicate_images,
    mask_flat_regions,
    standardise_image,
)
from scenestats.preprocessing.patches import (
    MAX_VALUES,
    extract_patches,
    find_valid_pixels,
    find_valid_windows,
)
from scenestats.preprocessing.pipeline import Pipeline

HELD_OUT_FRACTION = 0.2  # of each frame's rows, at the bottom
BAR_THRESHOLD = 0.02  # a row or column that spans less of the frame's range is a letterbox bar
MAX_FRAME_GAP = 8  # a longer run of duplicates is a pause, and does not affect the frame rate


@dataclass(frozen=True, kw_only=True)
class SamplingConfig:
    """``n`` sequences of ``length`` patches of ``size`` × ``size`` pixels."""

    n: int
    length: int
    size: int
    n_channels: int = 1
    n_held_out: int = 3000
    keep_flat: bool = False  # whether to sample bars and flat black or white regions
    standardised: bool = False  # if true, frames are not scaled to zero mean and unit variance

    def __post_init__(self) -> None:
        if (self.n + self.n_held_out) * self.length * self.n_channels * self.size**2 > MAX_VALUES:
            raise InputError(
                f"{self.n:,} sequences of {self.length} patches of {self.size}×{self.size} need "
                "over 4 GB; lower n_samples"
            )

    def prepare_frame(self, frame: np.ndarray) -> np.ndarray:
        """Set the pixels that must not be sampled to NaN, and standardise the rest."""
        if not self.keep_flat:
            grey = frame if frame.ndim == 2 else frame.mean(axis=0)
            total, *ranges = (
                np.fmax.reduce(grey, axis) - np.fmin.reduce(grey, axis) for axis in (None, 1, 0)
            )
            # Downscaling and compression blur a bar's edge over a few pixels.
            rows, columns = (
                ndimage.maximum_filter1d(r <= BAR_THRESHOLD * total, 7) for r in ranges
            )
            frame = np.where(rows[:, None] | columns, np.float32(np.nan), mask_flat_regions(frame))
        return frame if self.standardised else standardise_image(frame)


@dataclass(frozen=True)
class SequenceDataset:
    """Patches ``(n, length, n_channels · size²)``, uniform over all valid positions and times.

    The held-out ones share no pixel with the rest. They come from the bottom fifth of each frame
    or, if frames are under three patches high, from a tenth of the frames.
    """

    train: np.ndarray
    held_out: np.ndarray
    frame_rate: float | None = None  # distinct frames a second, if all the clips agree on it
    log: bool = False
    downscale: float | None = 1  # None if it was chosen for each clip, and the factors differ

    @classmethod
    def from_clips(
        cls,
        source: Images,
        sampling: SamplingConfig,
        rng: np.random.Generator,
        *,
        downscale: float | None = None,
        log: bool = False,
    ) -> Self:
        """Read clips once. No sequence spans two clips or a cut, or has a duplicate frame."""
        pipeline = Pipeline(log=log, downscale=downscale, mask_transparent=True)
        rates: list[float] = []
        factors: set[float] = set()

        def iter_windows() -> Iterator[list[np.ndarray]]:
            for clip in shots.list_clips(source):
                factors.add(factor := pipeline.get_downscale(clip))
                frames = replace(pipeline, downscale=factor).iter_frames(
                    clip, sampling.size, sampling.length
                )
                gaps: Counter[int] = Counter()
                marked = shots.mark_cuts(shots.drop_duplicate_frames(frames, gaps))
                prepared = ((sampling.prepare_frame(frame), is_cut) for frame, is_cut in marked)
                yield from shots.iter_frame_windows(prepared, sampling.length)
                counts = {gap: n for gap, n in gaps.items() if 0 < gap <= MAX_FRAME_GAP} or {1: 1}
                spacing = np.average(list(counts), weights=list(counts.values()))
                rates.append((read_frame_rate(clip) or np.nan) / spacing)

        train, held_out = _sample_sequences(iter_windows(), sampling, rng)
        rate = float(np.mean(rates)) if np.allclose(rates, np.mean(rates), rtol=0.03) else None
        return cls(train, held_out, rate, log, factors.pop() if len(factors) == 1 else None)

    @classmethod
    def from_images(
        cls, images: Iterable[np.ndarray], sampling: SamplingConfig, rng: np.random.Generator
    ) -> Self:
        """Read still images once, for sequences of length 1. Duplicates count once."""
        windows = ([sampling.prepare_frame(image)] for image in drop_duplicate_images(images))
        return cls(*_sample_sequences(windows, sampling, rng))


def _sample_sequences(
    windows: Iterable[list[np.ndarray]], sampling: SamplingConfig, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Return the training and held-out sequences from windows of consecutive frames."""
    length, size = sampling.length, sampling.size
    train, held_out = (_Reservoir(n, sampling) for n in (sampling.n, sampling.n_held_out))
    for index, frames in enumerate(windows):
        mask = find_valid_windows(find_valid_pixels(sum(frames[1:], frames[0])), size)
        rows = np.flatnonzero(mask.any(axis=1))
        if not sampling.n_held_out:
            train.add_positions(frames, mask, rng)
        elif len(rows) > 2 * size:
            edge = rows[-1] + size - max(size, round(HELD_OUT_FRACTION * (len(rows) + size)))
            train.add_positions(frames, mask[: edge - size + 1], rng)
            held_out.add_positions([frame[..., edge:, :] for frame in frames], mask[edge:], rng)
        elif (phase := index % (10 * length)) == 0:
            held_out.add_positions(frames, mask, rng)
        elif length <= phase <= 9 * length:
            train.add_positions(frames, mask, rng)
    if not train.position_count or (sampling.n_held_out and not held_out.position_count):
        raise InputError(
            f"no valid sequences of {length} patches of {size}×{size} remain after removing cuts, "
            "duplicate frames, flat regions and the held-out part; give more frames with detail "
            f"and motion, or frames that are {3 * size} pixels high after downscale"
        )
    return train.patches, held_out.patches


class _Reservoir:
    """Each slot holds a uniform sample from all the positions that have been added."""

    def __init__(self, n: int, sampling: SamplingConfig) -> None:
        shape = (n, sampling.length, sampling.n_channels * sampling.size**2)
        self.patches, self.size, self.position_count = np.empty(shape, np.float32), sampling.size, 0

    def add_positions(
        self, frames: list[np.ndarray], mask: np.ndarray, rng: np.random.Generator
    ) -> None:
        positions, n = np.flatnonzero(mask), len(self.patches)
        if not len(positions):
            return
        self.position_count += len(positions)
        slots = rng.choice(n, rng.binomial(n, len(positions) / self.position_count), replace=False)
        if len(slots):
            corners = np.divmod(rng.choice(positions, len(slots)), mask.shape[1])
            for time, frame in enumerate(frames):
                patches = extract_patches(frame, corners, self.size)
                self.patches[slots, time] = patches.reshape(len(slots), -1)
