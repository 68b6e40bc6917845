"""Correlations of squared filter responses, over time and between filters.

Gaussian responses with correlation ρ already have energies with correlation ρ², so each measure
is compared with its value on the output of :func:`randomise_phases`.
"""

import numpy as np
import pandas as pd
from scipy import fft


def randomise_phases(responses: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A nearly Gaussian surrogate of (n, frames, filters) with all the same covariances.

    Fourier phases along the first axis are rotated by random angles that all frames and filters
    share (Prichard and Theiler's multivariate surrogate). That commutes with filtering, so it
    equals the response to phase-randomised input.
    """
    spectrum = fft.rfft(responses, axis=0)
    complex_bins = spectrum[1 : (len(responses) + 1) // 2]
    complex_bins *= np.exp(2j * np.pi * rng.random((len(complex_bins), 1, 1))).astype(
        spectrum.dtype
    )
    return fft.irfft(spectrum, len(responses), axis=0)


def correlate_over_lags(responses: np.ndarray) -> pd.Series:
    """The mean correlation of a filter's energy with its own, at lags of 1, 2, … frames."""
    energies = _standardise_energies(responses)
    products = np.einsum("ntk,nuk->tu", energies, energies, optimize=True) / energies[:, 0].size
    lags = range(1, len(products))
    return pd.Series([products.diagonal(lag).mean() for lag in lags], lags)


def correlate_over_distances(responses: np.ndarray, distances: np.ndarray) -> pd.Series:
    """The mean correlation of two filters' energies in one frame, for each rounded distance."""
    energies = _standardise_energies(responses).reshape(-1, len(distances))
    pairs = np.triu_indices(len(distances), 1)
    correlations = (energies.T @ energies / len(energies))[pairs]
    return pd.Series(correlations).groupby(distances[pairs].round()).mean()


def compute_centre_distances(filters: np.ndarray) -> np.ndarray:
    """Distances in pixels between the energy centroids of filters (n, size, size): (n, n)."""
    weights = np.square(filters).reshape(len(filters), -1)
    centres = weights @ np.indices(filters.shape[1:]).reshape(2, -1).T / weights.sum(1)[:, None]
    return np.linalg.norm(centres[:, None] - centres, axis=2)


def _standardise_energies(responses: np.ndarray) -> np.ndarray:
    energies = np.square(responses)
    energies -= energies.mean(axis=0)
    energies /= energies.std(axis=0)
    return energies
