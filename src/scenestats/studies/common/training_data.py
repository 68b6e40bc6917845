"""Select and transform the data of one fit."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from scenestats.analysis.resampling import split_images
from scenestats.models.filter_model import FilterModel, TrainingInput
from scenestats.preprocessing.sequences import SequenceDataset


def select_training_data(
    model: FilterModel, paths: Sequence[str], *, seed: int, part_count: int, shuffle_frames: bool
) -> TrainingInput:
    """Return part ``seed`` of a partition of ``paths``, or all of them if ``part_count`` is 1.

    ``shuffle_frames`` permutes the frames within each sampled sequence. Shuffling whole clips
    instead would make every frame a cut.
    """
    paths = split_images(paths, part_count)[seed % part_count]
    if not shuffle_frames:
        return paths
    dataset, rng = model.read_dataset(paths), np.random.default_rng([seed, 1])
    assert isinstance(dataset, SequenceDataset)
    train, held_out = (permute_frames(part, rng) for part in (dataset.train, dataset.held_out))
    return replace(dataset, train=train, held_out=held_out)


def permute_frames(sequences: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Apply an independent permutation of time to each of ``(n, frames, pixels)`` sequences."""
    order = rng.random(sequences.shape[:2]).argsort(axis=1)
    return np.take_along_axis(sequences, order[..., None], axis=1)
