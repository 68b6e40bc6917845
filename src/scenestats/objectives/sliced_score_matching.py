"""Sliced score matching (Song, Garg, Shi and Ermon, 2019), for pooled potentials.

    J = mean over pixels of ½ ψ² − v · (∇²V) v,    ψ = ∇V

With independent random signs v, the second term is an unbiased estimate of the Hessian's trace,
whose exact value would cost one pass for each entry of a filter.
"""

import numpy as np

from scenestats.numerics.parallel import ParallelMap
from scenestats.objectives.gradients import EnergyLoss
from scenestats.potentials.field import FieldEnergy, as_batch
from scenestats.potentials.pooled import Pooled


def compute_sliced_objective(
    energy: FieldEnergy,
    tiles: np.ndarray,
    rng: np.random.Generator,
    *,
    gradient: bool = True,
    parallel_map: ParallelMap = map,
) -> EnergyLoss:
    """Score the pixels of ``tiles`` that every position of a filter covers.

    No position that wraps around a tile touches those pixels, so the boundary has no effect.
    """
    potential, rows, batch = energy.potential, energy.rows, as_batch(tiles)
    assert isinstance(potential, Pooled)
    is_scored, margin = np.zeros_like(batch), energy.filters.shape[-1] - 1
    is_scored[..., margin : tiles.shape[-2] - margin, margin : tiles.shape[-1] - margin, :] = 1
    score = energy.compute_gradients(batch, parallel_map) * is_scored
    probe = np.where(rng.random(batch.shape) < 0.5, is_scored, -is_scored)
    convolutions = [energy.create_convolution(array) for array in (batch, score, probe)]

    def compute_sums(block: slice) -> tuple[np.ndarray | float, ...]:
        x, psi, v = (convolution.extract_patches(block) for convolution in convolutions)
        s, b = rows @ x, rows @ v
        curvature = energy.weights @ potential.compute_directional_curvature(s, b).sum(axis=1)
        if not gradient:
            return curvature, np.zeros_like(rows), 0.0, 0.0
        terms = potential.differentiate_directional_terms(s, rows @ psi, b, energy.weights)
        row_gradient = terms.s @ x.T + terms.a @ psi.T + terms.b @ v.T
        return curvature, row_gradient, terms.weights, terms.gains

    sums = zip(*parallel_map(compute_sums, convolutions[0].blocks), strict=True)
    count = float(is_scored.sum())
    curvature, row_gradient, weights, gains = (np.sum(terms, axis=0) / count for terms in sums)
    value = float(np.vdot(score, score) / (2 * count) - curvature - energy.precision)
    return EnergyLoss(value, row_gradient.reshape(energy.filters.shape), weights, gains)
