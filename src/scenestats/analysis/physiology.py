"""Compare the tuning of Gabor fits with that of simple cells in macaque V1.

Each measure follows its source's definition. Van Hateren and van der Schaaf (1998) give full
widths at half maximum. Ringach, Shapley and Hawken (2002) give the half-width at 1/√2 of a
smoothed tuning curve.
"""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import ndimage, stats
from scipy.io import loadmat

from scenestats.io.files import PathLike

CELLS, PUBLISHED_ICA = "macaque V1", "van Hateren's ICA"
HALF_WIDTH = "orientation half-width at 1/√2, degrees"
# Each measure's variable in van Hateren's file, if it is there; then its bins' width and count
MEASURES = {
    "frequency bandwidth, octaves": ("sfb", 0.2, 13),
    "orientation bandwidth, degrees": ("otb", 10, 9),
    "aspect ratio": ("asp", 1 / 3, 12),
    HALF_WIDTH: (None, 5, 14),
}
SMOOTHING_DEGREES = 13.5  # the half-width at half height of Ringach's Hann window
ANGLES = np.arange(-90, 90, 0.5)


def measure_tuning(gabors: pd.DataFrame) -> pd.DataFrame:
    """Return ``MEASURES`` for each Gabor fit. A band that is unbounded has an infinite width.

    The orientation tuning curve is the amplitude of the Gabor function's spectral lobe, on the
    circle through its peak.
    """
    nx, ny = (2 * np.pi * gabors[[column]].to_numpy() for column in ("nx", "ny"))
    radians = np.radians(ANGLES)
    curves = np.exp(-((nx * (1 - np.cos(radians))) ** 2 + (ny * np.sin(radians)) ** 2) / 2)
    window = 1 + np.cos(np.pi / 2 * np.minimum(abs(ANGLES[1:]) / SMOOTHING_DEGREES, 2))
    smoothed = ndimage.convolve1d(curves, window, mode="wrap")
    values = (
        gabors["octaves"].fillna(np.inf),
        _measure_full_width(curves, 1 / 2),
        gabors["ny"] / gabors["nx"],
        _measure_full_width(smoothed, np.sqrt(1 / 2)) / 2,
    )
    return pd.DataFrame(dict(zip(MEASURES, values, strict=True)))


def get_bin_centres(measure: str) -> np.ndarray:
    _, width, count = MEASURES[measure]
    return width * (np.arange(count) + 0.5)


def compute_histogram(measure: str, values: np.ndarray) -> np.ndarray:
    """Return the percentage of ``values`` in each bin. The last bin has no upper edge."""
    _, width, count = MEASURES[measure]
    indices = np.minimum(np.asarray(values) / width, count - 1).astype(int)
    return 100 * np.bincount(indices, minlength=count) / len(indices)


def compute_distance(measure: str, first: np.ndarray, second: np.ndarray) -> float:
    """Return the Wasserstein distance between two histograms, in the unit of ``measure``."""
    centres = get_bin_centres(measure)
    return stats.wasserstein_distance(centres, centres, first, second)


def read_histograms(paths: Iterable[PathLike]) -> dict[tuple[str, str], np.ndarray]:
    """Read the ``physiology`` data set as percentages, keyed by measure and population.

    Of Ringach's cells, only the simple ones are kept: those with F1/F0 above 1.
    """
    variables = {k: v for p in paths for k, v in loadmat(Path(p), simplify_cells=True).items()}
    histograms = {}
    for measure, (name, *_) in MEASURES.items():
        for population, suffix in {CELLS: "natural", PUBLISHED_ICA: "van"}.items() if name else ():
            heights = variables[f"{name}_{suffix}"][:, 1]
            histograms[measure, population] = 100 * heights / heights.sum()
    cells = variables["db"]
    bandwidths = cells["bw"][cells["maxfirst"] > cells["maxdc"]]
    return histograms | {(HALF_WIDTH, CELLS): compute_histogram(HALF_WIDTH, bandwidths)}


def _measure_full_width(curves: np.ndarray, level: float) -> np.ndarray:
    is_above = curves >= level * curves.max(axis=1, keepdims=True)
    return np.where(is_above.all(axis=1), np.inf, 180 * is_above.mean(axis=1))
