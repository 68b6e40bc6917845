"""Maximum likelihood by persistent contrastive divergence (Tieleman, 2008).

The model's side of the contrastive gradient comes from Hamiltonian chains that are never reset, and
that make one move for each update of the parameters.
"""

from dataclasses import replace

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from scenestats.numerics.parallel import create_thread_pool
from scenestats.objectives.contrastive import compute_contrastive_gradient
from scenestats.objectives.parameters import RATE_FACTORS, ExpertsParameters
from scenestats.optimization.adam import Arrays
from scenestats.optimization.training import (
    AdamConfig,
    ProgressCallback,
    TrainingResult,
    minimise_loss,
)
from scenestats.sampling.hamiltonian import Chains, get_batch_shape

PATCH_CHAIN_COUNT = 512
BURN_IN_MOVES = 40
WARM_UP_STEPS = 30
ADAPTATION_RATE = 0.05
MAX_RESIDUAL = 0.05  # see maximise_likelihood


class PatchSampler:
    """Draws patches from tiles ``(n, [channels,] rows, columns)``, stratified by contrast."""

    def __init__(self, tiles: np.ndarray, size: int) -> None:
        planes = tiles.reshape(len(tiles), -1, *tiles.shape[-2:])
        self.order = np.argsort(np.einsum("ncij,ncij->n", planes, planes))
        self.windows = sliding_window_view(planes, (size, size), axis=(2, 3))

    def sample_patches(self, count: int, rng: np.random.Generator) -> np.ndarray:
        """Return ``(entries, count)``."""
        quantiles = (np.arange(count) + rng.random(count)) / count
        indices = self.order[(quantiles * len(self.order)).astype(int)]
        rows, columns = (rng.integers(length, size=count) for length in self.windows.shape[2:4])
        return self.windows[indices, :, rows, columns].reshape(count, -1).T


def compute_linear_decay(step: int, step_count: int) -> float:
    """Return a rate factor that rises to 1 over a short warm-up, then decreases linearly to 0."""
    return min(1, (step + 1) / WARM_UP_STEPS) * (1 - step / step_count)


def maximise_likelihood(
    parameters: ExpertsParameters,
    train: np.ndarray,
    held_out: np.ndarray,
    adam: AdamConfig,
    rng: np.random.Generator,
    progress: ProgressCallback | None = None,
) -> TrainingResult:
    """Run all ``adam.max_steps`` updates of ``parameters``, in place.

    The curve is the mean energy of ``held_out`` minus that of the chains, for each value. The fit
    has converged if, over the last quarter of the steps, the mean gradient in the filters and in
    log α is under ``MAX_RESIDUAL`` for each value, in the Euclidean norm.
    """
    filter_shape = parameters.config.shape[1:]
    shape = get_batch_shape(filter_shape, PATCH_CHAIN_COUNT)
    chains = Chains(rng.standard_normal(shape, np.float32), rng)
    sampler, channel_count = PatchSampler(train, filter_shape[-1]), np.prod(shape[:-3])
    held_out_patches = PatchSampler(held_out, filter_shape[-1]).sample_patches(5000, rng)
    residuals = {name: np.zeros_like(parameters.arrays[name]) for name in ("rows", "log_weights")}
    final_step_count = max(1, adam.max_steps // 4)

    def extract_chain_patches() -> np.ndarray:
        return (
            parameters.get_energy().create_convolution(chains.states).extract_patches(slice(None))
        )

    def compute_gradients(step: int) -> Arrays:
        energy = parameters.get_energy()
        chains.advance(energy, ADAPTATION_RATE)
        samples = extract_chain_patches()
        data = sampler.sample_patches(samples.shape[1], rng)
        loss = compute_contrastive_gradient(energy, data, samples)
        gradients = parameters.convert_gradients(energy, loss)
        if step >= adam.max_steps - final_step_count:
            for name, residual in residuals.items():
                residual += gradients.get(name, 0) / final_step_count
        return gradients

    def compute_energy_difference() -> float:
        compute_energies = parameters.get_energy().compute_position_energies
        data, model = compute_energies(held_out_patches), compute_energies(extract_chain_patches())
        return float((data.mean() - model.mean()) / channel_count)

    with create_thread_pool():
        chains.burn_in(parameters.get_energy(), BURN_IN_MOVES)
        curve, _ = minimise_loss(
            parameters.arrays,
            compute_gradients,
            compute_energy_difference,
            replace(adam, tol=0, schedule=compute_linear_decay, rate_factors=RATE_FACTORS),
            project=parameters.project,
            progress=progress,
        )
    residual = np.sqrt(sum(np.vdot(mean, mean) for mean in residuals.values())) / channel_count
    return TrainingResult(curve, bool(residual < MAX_RESIDUAL))
