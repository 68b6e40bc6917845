"""The direction and speed of space-time filters, from their responses to drifting gratings."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import fft

from scenestats.analysis.inputs import View, get_filters, normalise_filters
from scenestats.errors import InputError

OVERSAMPLING = 3  # of the FFT that locates the spectral peak
ZOOM_OFFSETS = np.linspace(-1, 1, 13)  # the refinement grid, in units of the previous spacing
ZOOM_COUNT = 3
MIN_CONTRAST = 1e-6  # of the largest magnitude; a frame with less is uniform


def measure_motion_tuning(filters: Any, *, view: View = "filters", **options: Any) -> pd.DataFrame:
    """Describe the motion of a model's filters, or of an array ``(n, frames, rows, columns)``.

    Frames run forward in time, and each frame's mean is ignored. The preferred stimulus is the
    drifting grating with the largest response amplitude P; the same grating drifting the opposite
    way has amplitude N.

    Returns one row a filter, with NaN for a filter that is zero or not finite:

    ================== ================================================================
    direction          of the preferred drift, in [0, 2π): 0 is rightward and π/2 is
                       downward. Where the index is 0, the opposite is equally preferred
    speed              pixels a frame, at right angles to the bars
    direction_index    (P − N) / (P + N): 1 for a drifting filter, and 0 for a static
                       or counterphase one
    temporal_frequency radians a frame
    ================== ================================================================

    ``direction`` and ``speed`` are NaN if the grating has under a quarter cycle in the filter.
    ``view`` and ``options`` are those of :func:`~scenestats.fit_gabors`.
    """
    bank = get_filters(filters, view, **{"extra_axis": "time"} | options)
    if bank.shape[1] < 2:
        raise InputError("the filters have one frame; give a model fitted with n_frames above 1")
    peaks = np.array([_measure_peak(normalise_filters(one[None])[0]) for one in bank])
    temporal, vertical, horizontal, direction_index = peaks.T
    wave_vector = horizontal + 1j * vertical
    wave_vector[np.abs(wave_vector) < np.pi / 2 / max(bank.shape[2:4])] = np.nan
    # exp(i(k·x + ωt)) drifts along k where ω is negative.
    direction = np.angle(np.where(temporal > 0, -wave_vector, wave_vector)).round(9) % (2 * np.pi)
    return pd.DataFrame(
        {
            "direction": direction,
            "speed": np.abs(temporal) / np.abs(wave_vector),
            "direction_index": direction_index,
            "temporal_frequency": np.abs(temporal),
        }
    )


def _measure_peak(weights: np.ndarray) -> tuple[float, ...]:
    """The (t, y, x) frequencies of the peak of one ``(t, y, x, c)`` filter, and its index."""
    if not weights.any():
        return (np.nan,) * 4
    weights = weights - weights.mean(axis=(1, 2), keepdims=True)
    if np.abs(weights).max() < MIN_CONTRAST:
        return np.nan, np.nan, np.nan, 0
    shape = OVERSAMPLING * np.array(weights.shape[:3])
    power = np.square(np.abs(fft.rfftn(weights, tuple(shape), axes=(0, 1, 2)))).sum(-1)
    spacing = 2 * np.pi / shape
    peak = spacing * np.unravel_index(power.argmax(), power.shape)
    for _ in range(ZOOM_COUNT):
        grids = peak[:, None] + spacing[:, None] * ZOOM_OFFSETS
        amplitudes = _compute_amplitudes(weights, grids)
        peak = grids[range(3), np.unravel_index(amplitudes.argmax(), amplitudes.shape)]
        spacing = spacing * (ZOOM_OFFSETS[1] - ZOOM_OFFSETS[0])
    preferred = amplitudes.max()
    opposite = _compute_amplitudes(weights, (peak * (-1, 1, 1))[:, None]).item()
    # Two nearly equal peaks can swap rank between the coarse grid and the refined one.
    peak[0] *= 1 if preferred >= opposite else -1
    return *((peak + np.pi) % (2 * np.pi) - np.pi), abs(preferred - opposite) / (
        preferred + opposite
    )


def _compute_amplitudes(weights: np.ndarray, grids: np.ndarray) -> np.ndarray:
    """The Fourier amplitude at each combination of the ``(3, n)`` frequencies in ``grids``."""
    spectrum = weights
    for frequencies in grids:
        waves = np.exp(-1j * np.outer(np.arange(len(spectrum)), frequencies))
        spectrum = np.tensordot(spectrum, waves, (0, 0))
    return np.linalg.norm(spectrum, axis=0)
