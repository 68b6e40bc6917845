"""Resample images, so that a comparison of image sets does not depend on particular images."""

import os
from typing import Any

import numpy as np

from scenestats.errors import InputError, check_range
from scenestats.io.discovery import find_images


def split_images(images: Any, n_runs: int, random_state: int = 0) -> list[list[Any]]:
    """Partition ``images`` at random into ``n_runs`` disjoint lists, one for each run.

    ``images`` is a directory, or a sequence of paths, images or clips. Runs on disjoint images
    are independent samples of the set, as :func:`~scenestats.compare_filters` assumes. Runs
    that differ only in their seed, or on bootstrap samples, are not.
    """
    check_range("n_runs", n_runs, 1, 1000)
    check_range("random_state", random_state, 0, 2**63)
    if isinstance(images, np.ndarray) and images.ndim < 3:
        raise InputError(f"images has shape {images.shape}; give a stack, a list or a directory")
    items = list(find_images([images]) if isinstance(images, str | os.PathLike) else images)
    if len(items) < n_runs:
        raise InputError(
            f"{len(items)} images cannot be split between {n_runs} runs; give at least one image "
            "for each run"
        )
    permutation = np.random.default_rng(random_state).permutation(len(items))
    return [[items[index] for index in sorted(permutation[run::n_runs])] for run in range(n_runs)]
