"""Random filters that have the support and the spectrum of learned ones, but no orientation."""

import numpy as np
from scipy import fft

from scenestats.analysis.moments import compute_offsets

ITERATION_COUNT = 30


def create_surrogates(filters: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Return one random filter for each of ``filters``, ``(n, size, size)``.

    White noise is rescaled in rings, alternately in frequency and in space. The result has the
    original's energy at each distance from its centre, and approximately its energy at each
    spatial frequency. Rings are one sample wide, and the centre is the mean position under w⁴.
    """
    size = filters.shape[-1]
    distances = np.hypot(*compute_offsets(filters)).round().astype(int)
    frequencies = size * fft.fftfreq(size)
    radii = np.hypot(frequencies[:, None], frequencies).round().astype(int)
    radii, spectra = np.broadcast_to(radii, filters.shape), fft.fft2(filters)
    surrogates = rng.standard_normal(filters.shape)
    for _ in range(ITERATION_COUNT):
        surrogates = fft.ifft2(_match_ring_energies(fft.fft2(surrogates), spectra, radii)).real
        surrogates = _match_ring_energies(surrogates, filters, distances)
    return surrogates


def _match_ring_energies(values: np.ndarray, target: np.ndarray, rings: np.ndarray) -> np.ndarray:
    """Scale ``values`` so that each ring of each filter has the same energy as in ``target``."""
    labels = rings + (rings.max() + 1) * np.arange(len(rings))[:, None, None]
    actual, expected = (np.bincount(labels.ravel(), abs(a).ravel() ** 2) for a in (values, target))
    return values * np.sqrt(expected / actual.clip(1e-30))[labels]
