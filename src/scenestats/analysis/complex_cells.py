"""The most probable scale λ as a complex cell, probed with drifting gratings.

With v = λ² = ε + h Φ u and an exponential prior of mean 1 on the causes u, the MAP causes minimise

    Σ ½ s²/v + ½ log v + u.

λ depends on s² alone, so it has no first harmonic whatever the filters are. The second harmonic
is what shows whether pooling has removed the dependence on phase.
"""

import numpy as np
import pandas as pd
from scipy import linalg

from scenestats.analysis.gabors import fit_gabors, render_gabor

PHASE_COUNT = 32  # frames a cycle; high, so that temporal smoothing barely attenuates F2
ORIENTATIONS = np.arange(16) * np.pi / 16
FREQUENCIES = np.geomspace(0.4, 2.4, 7)  # radians a pixel
EPSILON = 1e-3


def infer_scales(s: np.ndarray, h: np.ndarray, phi: np.ndarray, steps: int = 100) -> np.ndarray:
    """λ for periodic responses s, both (..., frames, units), by majorisation-minimisation."""
    padded = np.roll(np.pad(phi, (0, s.shape[-2] - len(phi))), -(len(phi) // 2))
    smoothing = linalg.circulant(padded).astype(s.dtype)
    energies, causes = np.square(s), np.ones_like(s)
    for _ in range(steps):
        precisions = 1 / (smoothing @ causes @ h.T + EPSILON)
        gain = smoothing.T @ (energies * precisions**2) @ h / (smoothing.T @ precisions @ h + 2)
        causes = np.maximum(causes * np.sqrt(gain), 1e-12)
    return np.sqrt(smoothing @ causes @ h.T + EPSILON)


def compute_grating_responses(filters: np.ndarray) -> np.ndarray:
    """(frequencies, orientations, phases, filters), for gratings of unit variance."""
    row, column = np.indices(filters.shape[1:]).reshape(2, -1)
    projections = np.outer(np.cos(ORIENTATIONS), column) + np.outer(np.sin(ORIENTATIONS), row)
    complex_responses = (
        np.exp(1j * FREQUENCIES[:, None, None] * projections) @ filters.reshape(len(filters), -1).T
    )
    drift = np.exp(-2j * np.pi * np.arange(PHASE_COUNT) / PHASE_COUNT)[:, None]
    return (np.sqrt(2) * complex_responses[:, :, None] * drift).real.astype(np.float32)


def probe_cells(
    receptive_fields: np.ndarray, h: np.ndarray, phi: np.ndarray, rng: np.random.Generator
) -> dict[str, np.ndarray]:
    """Each kind of cell's response, (units, orientations, phases), for ``receptive_fields``.

    Each cell is probed at its unit's preferred frequency. The preferred orientation is rolled to
    the central index, and the preferred phase to index 0. Units without a Gabor fit have no
    energy model, and are excluded from every kind.
    """
    s = compute_grating_responses(receptive_fields)
    fits = fit_gabors(receptive_fields, fit_baseline=False)
    fitted_units = np.flatnonzero(fits["status"].isin(["ok", "broad"]))
    shapes = fits[["x", "y", "length", "width", "frequency", "orientation"]].fillna(1)
    rows = shapes.to_dict("records")
    even, odd = (
        compute_grating_responses(
            np.stack([render_gabor(receptive_fields.shape[1:], **row, phase=phase) for row in rows])
        )
        for phase in (0, np.pi / 2)
    )
    permutation = rng.permutation(len(h))
    cells = {
        "simple": np.maximum(s, 0),
        "rectified": np.abs(s),
        "energy model": np.hypot(even, odd),
        "λ": infer_scales(s, h, phi),
        "λ, shuffled map": infer_scales(s, h[permutation][:, permutation], phi),
    }
    peak_index = s.reshape(-1, len(h)).argmax(axis=0)[fitted_units, None, None]
    frequency, orientation, phase = np.unravel_index(peak_index, s.shape[:3])
    orientation_count = len(ORIENTATIONS)
    orientation = (
        orientation + np.arange(orientation_count)[:, None] - orientation_count // 2
    ) % orientation_count
    index = (
        frequency,
        orientation,
        (phase + np.arange(PHASE_COUNT)) % PHASE_COUNT,
        fitted_units[:, None, None],
    )
    return {kind: responses[index] for kind, responses in cells.items()}


def measure_cell_tuning(responses: np.ndarray) -> pd.DataFrame:
    """F1/F0 and F2/F0 at the central orientation, and 1 − circular variance, for each unit."""
    harmonics = np.abs(np.fft.rfft(responses[:, len(ORIENTATIONS) // 2]))
    means = responses.mean(axis=2)
    return pd.DataFrame(
        {
            "F1/F0": 2 * harmonics[:, 1] / harmonics[:, 0],
            "F2/F0": 2 * harmonics[:, 2] / harmonics[:, 0],
            "selectivity": np.abs(means @ np.exp(2j * ORIENTATIONS)) / means.sum(axis=1),
        }
    )


def probe_pools(filters: np.ndarray, gains: np.ndarray) -> np.ndarray:
    """The amplitude √(Σ_k H_mk s_k²) of each pool, (pools, orientations, phases).

    Each pool is probed at its preferred frequency, and its preferred orientation is central.
    """
    amplitudes = np.sqrt(np.square(compute_grating_responses(filters)) @ gains.T)
    responses = []
    for pool in np.moveaxis(amplitudes, -1, 0):
        frequency, orientation = np.unravel_index(pool.mean(axis=-1).argmax(), pool.shape[:2])
        responses.append(np.roll(pool[frequency], len(ORIENTATIONS) // 2 - orientation, axis=0))
    return np.array(responses)
