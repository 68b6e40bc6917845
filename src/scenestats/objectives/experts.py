"""Fitting a product of experts by score matching, for patches and for fields."""

from dataclasses import replace

import numpy as np

from scenestats.numerics.parallel import ParallelMap, create_thread_pool, split_range
from scenestats.objectives.gradients import EnergyLoss, Objective
from scenestats.objectives.parameters import RATE_FACTORS, ExpertsParameters
from scenestats.objectives.score_matching import compute_field_objective, compute_patch_objective
from scenestats.objectives.sliced_score_matching import compute_sliced_objective
from scenestats.optimization.adam import Arrays
from scenestats.optimization.training import (
    AdamConfig,
    ProgressCallback,
    TrainingResult,
    minimise_loss,
)
from scenestats.potentials.base import Potential
from scenestats.potentials.field import FieldEnergy


def compute_score_matching_loss(
    energy: FieldEnergy,
    tiles: np.ndarray,
    rng: np.random.Generator,
    *,
    gradient: bool = True,
    parallel_map: ParallelMap = map,
) -> EnergyLoss:
    """Return J of ``tiles``: exact for an elementwise potential, and otherwise sliced."""
    filters, weights, potential, _ = energy
    if not isinstance(potential, Potential):
        return compute_sliced_objective(
            energy, tiles, rng, gradient=gradient, parallel_map=parallel_map
        )
    objective = compute_field_objective
    if filters.shape[-1] == 1:
        objective = compute_patch_objective  # type: ignore[assignment]
        filters, tiles = energy.rows, tiles.reshape(len(tiles), -1)
    return EnergyLoss(
        *objective(filters, weights, potential, tiles, gradient=gradient, parallel_map=parallel_map)
    )


def compute_mean_loss(
    energy: FieldEnergy, tiles: np.ndarray, batch_size: int, parallel_map: ParallelMap = map
) -> float:
    """Return J of many tiles, evaluated one batch at a time with fixed random probes."""

    def compute_total(block: slice) -> float:
        batch, rng = tiles[block], np.random.default_rng(block.start)
        return compute_score_matching_loss(energy, batch, rng, gradient=False).value * len(batch)

    return sum(parallel_map(compute_total, split_range(len(tiles), batch_size))) / len(tiles)


def fit_experts(
    parameters: ExpertsParameters,
    objective: Objective,
    train: np.ndarray,
    held_out: np.ndarray,
    batch_size: int,
    adam: AdamConfig,
    rng: np.random.Generator,
    progress: ProgressCallback | None = None,
) -> TrainingResult:
    """Descend the gradient of ``objective``, in place, until J of ``held_out`` converges."""
    train, held_out = parameters.xp.asarray(train), parameters.xp.asarray(held_out)
    if "log_gains" in parameters.arrays:
        adam = replace(adam, rate_factors=RATE_FACTORS)

    def compute_gradients(step: int) -> Arrays:
        energy, batch = parameters.get_energy(), train[rng.integers(len(train), size=batch_size)]
        loss = objective(energy, batch, parallel_map=parallel_map)
        return parameters.convert_gradients(energy, loss)

    with create_thread_pool() as pool:
        parallel_map = pool if parameters.xp is np else map  # a GPU has one queue
        return minimise_loss(
            parameters.arrays,
            compute_gradients,
            lambda: compute_mean_loss(parameters.get_energy(), held_out, batch_size, parallel_map),
            adam,
            project=parameters.project,
            progress=progress,
        )
