"""Measures of a whole bank of filters, and the selection of its usable fits."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import fft

from scenestats.analysis.gabors import fit_gabors
from scenestats.analysis.inputs import View, check_columns

DEAD_WEIGHT_RATIO = 0.01  # a filter is dead if its α is below this fraction of the bank's median α


def compute_shifted_correlations(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The largest |normalised correlation| over all shifts, ``(len(first), len(second))``."""
    shape = [fft.next_fast_len(2 * n - 1, real=True) for n in first.shape[1:]]
    first_spectra, second_spectra = (
        fft.rfft2(_scale_to_unit_norm(bank), shape) for bank in (first, second)
    )
    return np.array(
        [np.abs(fft.irfft2(f.conj() * second_spectra, shape)).max((1, 2)) for f in first_spectra]
    )


def find_nearest_copies(filters: np.ndarray) -> np.ndarray:
    """Each filter's largest shifted |correlation| with another filter of the bank: ``(n,)``."""
    correlations = compute_shifted_correlations(filters, filters)
    np.fill_diagonal(correlations, 0)
    return correlations.max(axis=1)


def compute_similarity(first: np.ndarray, second: np.ndarray) -> float:
    """The mean, over both banks, of each filter's largest |correlation| with the other bank."""
    correlations = compute_shifted_correlations(first, second)
    return float(correlations.max(axis=0).mean() + correlations.max(axis=1).mean()) / 2


def compute_participation_ratio(filters: np.ndarray) -> np.ndarray:
    """Each filter's effective fraction of non-zero pixels: (Σw²)² / Σw⁴ divided by the area."""
    return 1 / (_scale_to_unit_norm(filters) ** 4).sum((1, 2)).clip(1e-9) / filters[0].size


def describe_filters(filters: np.ndarray, weights: np.ndarray | None = None) -> pd.DataFrame:
    """The Gabor fit of each filter, with its weight α, its norm and its spread.

    Learned filters have no offset, so no baseline is fitted. ``nearest_copy`` is given for the
    first size² filters alone, so that the chance of a match is the same in complete and
    overcomplete banks.
    """
    weights = np.ones(len(filters)) if weights is None else weights
    return fit_gabors(filters, fit_baseline=False).assign(
        weight=weights,
        dead=_is_dead(weights),
        norm=np.linalg.norm(filters, axis=(1, 2)),
        spread=compute_participation_ratio(filters),
        nearest_copy=pd.Series(find_nearest_copies(filters[: filters[0].size])),
    )


def tabulate_filters(run: Any, view: View = "filters", fit_baseline: bool = True) -> pd.DataFrame:
    """The :func:`fit_gabors` table of a model or an array; a table is returned unchanged.

    A model with one weight α for each filter also gets the ``dead`` column.
    """
    if isinstance(run, pd.DataFrame):
        return run
    table = fit_gabors(run, view=view, fit_baseline=fit_baseline)
    weights = getattr(run, "weights_", ())
    return table.assign(dead=_is_dead(weights)) if np.shape(weights) == (len(table),) else table


def select_usable_fits(gabors: pd.DataFrame, min_r2: float) -> pd.DataFrame:
    """Exclude poor fits, dead filters, and blobs, which have no frequency."""
    check_columns(gabors, "r2", "frequency")
    is_usable = (gabors["r2"] >= min_r2) & gabors["frequency"].notna()
    return gabors[is_usable & ~gabors["dead"] if "dead" in gabors else is_usable]


def _is_dead(weights: Any) -> np.ndarray:
    return weights < DEAD_WEIGHT_RATIO * np.median(weights)


def _scale_to_unit_norm(filters: np.ndarray) -> np.ndarray:
    return filters / np.linalg.norm(filters, axis=(1, 2), keepdims=True).clip(1e-18)
