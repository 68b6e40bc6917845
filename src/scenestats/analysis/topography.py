"""How smoothly tuning changes over a map, and how well a planted basis is recovered."""

import numpy as np
import pandas as pd

from scenestats.numerics import torus

MIN_GABOR_R2 = 0.7  # the minimum R² of a filter classified as a Gabor function
LOW_FREQUENCY_QUANTILE = 0.25  # the fraction of units classified as tuned to low frequencies


def measure_smoothness(gabors: pd.DataFrame) -> dict[str, float]:
    """Compare each unit with its eight neighbours, from ``fit_gabors`` of a map in row order.

    Every measure is near 0 for a random arrangement, and 1 for perfect agreement. Every fit
    that has a value is included, regardless of R².

    - ``orientation``: the mean cos 2Δθ.
    - ``x``, ``y``, ``frequency``: correlations; the last is of the log frequency.
    - ``phase``: the mean cos 2Δφ, since a filter's sign is arbitrary.
    - ``low_cluster``: the correlation between neighbours of the indicator that
      ``peak_frequency`` is in the lowest quartile.
    """
    first, second = np.nonzero(torus.compute_distances(len(gabors)) == 1)

    def get_neighbour_values(values: pd.Series) -> tuple[pd.Series, pd.Series]:
        return pd.Series(values.to_numpy()[first]), pd.Series(values.to_numpy()[second])

    def compute_angular_agreement(angles: pd.Series) -> float:
        return np.cos(2 * np.subtract(*get_neighbour_values(angles))).mean()

    # Ties are broken at random: in row order they would cluster by themselves.
    ranks = gabors["peak_frequency"].sample(frac=1, random_state=0).rank(method="first", pct=True)
    return {
        "orientation": compute_angular_agreement(gabors["orientation"]),
        "x": pd.Series.corr(*get_neighbour_values(gabors["x"])),
        "y": pd.Series.corr(*get_neighbour_values(gabors["y"])),
        "frequency": pd.Series.corr(*get_neighbour_values(np.log(gabors["frequency"]))),
        "phase": compute_angular_agreement(gabors["phase"]),
        "low_cluster": pd.Series.corr(
            *get_neighbour_values((ranks.sort_index() <= LOW_FREQUENCY_QUANTILE).astype(float))
        ),
    }


def measure_simple_cells(gabors: pd.DataFrame, size: int) -> float:
    """The fraction of filters that are localised, band-pass Gabors in a patch of ``size``.

    Localised means that the envelope's deviation across the bars is under a quarter of the patch,
    which excludes the gratings that a Gabor function also fits.
    """
    is_gabor = (gabors["r2"] >= MIN_GABOR_R2) & gabors["orientation"].notna()
    return float((is_gabor & (gabors["width"] < size / 4)).mean())


def compute_amari_error(product: np.ndarray) -> float:
    """The distance, in 0..1, of unmixing × mixing, (n, n), from a scaled permutation."""
    magnitudes = np.abs(product)
    excess = sum((magnitudes.sum(axis) / magnitudes.max(axis) - 1).mean() for axis in (0, 1))
    return float(excess / (2 * (len(product) - 1)))
