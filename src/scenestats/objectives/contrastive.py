"""The contrastive gradient, and contrastive divergence (Hinton, 2002).

The gradient of the negative log-likelihood is ⟨∂V/∂θ⟩ on the data minus the same on the model's
samples. Contrastive divergence takes the samples from a short chain that starts at the data.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from scenestats.numerics.parallel import ParallelMap, split_range
from scenestats.objectives.gradients import EnergyLoss
from scenestats.potentials.field import FieldEnergy
from scenestats.potentials.pooled import Pooled
from scenestats.sampling.langevin import run_langevin

CHAIN_STEPS = 1  # as in Roth and Black; longer chains denoise no better for their cost
BLOCK_SIZE = 1200


def compute_contrastive_divergence(
    energy: FieldEnergy,
    tiles: np.ndarray,
    rng: np.random.Generator,
    parallel_map: ParallelMap = map,
) -> EnergyLoss:
    """Contrast ``tiles`` with the end of a Langevin chain that starts at them."""
    samples = run_langevin(np.concatenate(tiles, -2), energy, CHAIN_STEPS, rng, parallel_map)
    size, samples = energy.filters.shape[-1], np.stack(np.split(samples, len(tiles), -2))
    data, model = (extract_valid_patches(images, size) for images in (tiles, samples))
    return compute_contrastive_gradient(energy, data, model, parallel_map)


def compute_contrastive_gradient(
    energy: FieldEnergy, data: np.ndarray, samples: np.ndarray, parallel_map: ParallelMap = map
) -> EnergyLoss:
    """Return the mean energy of the patches ``data`` minus that of ``samples``, with gradients."""
    positive, negative = (compute_mean_energy(energy, x, parallel_map) for x in (data, samples))
    return EnergyLoss(*map(np.subtract, positive, negative))  # type: ignore[arg-type]


def compute_mean_energy(
    energy: FieldEnergy, patches: np.ndarray, parallel_map: ParallelMap = map
) -> EnergyLoss:
    """Return the mean energy of the positions ``(entries, n)``, with its gradients."""
    potential, weights, count = energy.potential, energy.weights, patches.shape[1]

    def compute_sums(block: slice) -> tuple[np.ndarray | float, ...]:
        s = energy.rows @ (x := patches[:, block])
        return (
            potential.compute_weighted_gradient(s, weights) @ x.T,
            potential.compute_value(s).sum(axis=1),
            potential.compute_gain_gradient(s, weights) if isinstance(potential, Pooled) else 0.0,
            energy.compute_quadratic_terms(x).sum(),
        )

    sums = zip(*parallel_map(compute_sums, split_range(count, BLOCK_SIZE)), strict=True)
    rows, values, gains, quadratic = (np.sum(terms, axis=0) / count for terms in sums)
    value = float(weights @ values + energy.precision * quadratic)
    return EnergyLoss(value, rows.reshape(energy.filters.shape), values, gains, quadratic)


def extract_valid_patches(tiles: np.ndarray, size: int) -> np.ndarray:
    """Return all the patches inside ``(n, [channels,] rows, columns)``, as ``(entries, count)``."""
    planes = tiles.reshape(len(tiles), -1, *tiles.shape[-2:])
    windows = sliding_window_view(planes, (size, size), axis=(2, 3))
    return windows.transpose(1, 4, 5, 0, 2, 3).reshape(planes.shape[1] * size * size, -1)
