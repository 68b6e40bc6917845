"""Bounds on log Z by annealed importance sampling (Neal, 2001), run in both directions.

The path is V_β = βV + (1 − β)V₀, from a Gaussian V₀ at β = 0. In expectation, the log weight of a
forward run is below log Z, and that of a reverse run from a sample of the model is above it
(Grosse, Ghahramani and Adams, 2015). The reverse runs start where the forward runs end, after
further moves at β = 1, so the upper bound assumes that those chains have mixed.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy import fft

from scenestats.optimization.training import ProgressCallback
from scenestats.potentials.field import FieldEnergy
from scenestats.sampling.hamiltonian import (
    POSITION_COUNT,
    Chains,
    Target,
    compute_squared_norms,
    get_batch_shape,
)

BURN_IN_MOVES = 60
PILOT_TEMPERATURES = 60
MIN_HOLD_MOVES = 15  # at β = 1, between the forward and the reverse run
MARGIN = math.log(100)  # by Markov's inequality, a run exceeds its bound by this once in 100


class Bounds(NamedTuple):
    lower: float
    upper: float


class PreconditionedEnergy:
    """V(Au), where the stationary filter A equalises the curvature bound over frequencies."""

    def __init__(self, energy: FieldEnergy, shape: tuple[int, ...]) -> None:
        (height, width), (rows, columns) = energy.filters.shape[-2:], shape[-3:-1]
        planes = energy.filters.reshape(len(energy.filters), -1, height, width)
        padded = np.pad(planes, [(0, 0), (0, 0), (0, rows - height), (0, columns - width)])
        spectra = fft.fft(padded.reshape(*planes.shape[:2], -1).astype(float)).T
        bounds = energy.potential.compute_curvature_bounds(energy.weights)
        curvatures, vectors = np.linalg.eigh((spectra * bounds) @ spectra.conj().mT)
        gains = (curvatures / curvatures.mean() + 1e-2) ** -0.5  # the filters may omit a frequency
        matrices = (vectors * gains[:, None]) @ vectors.conj().mT
        self.matrices = matrices[: rows * columns // 2 + 1].astype(np.complex64)
        self.energy, self.log_determinant = energy, float(np.log(gains).sum())

    def compute_values(self, batch: np.ndarray) -> np.ndarray:
        return self.energy.compute_values(self._apply_filter(batch))

    def compute_gradients(self, batch: np.ndarray) -> np.ndarray:
        return self._apply_filter(self.energy.compute_gradients(self._apply_filter(batch)))

    def _apply_filter(self, batch: np.ndarray) -> np.ndarray:
        signals = batch.reshape(self.matrices.shape[-1], -1, batch.shape[-1]).swapaxes(0, 1)
        if len(signals) == 1:
            return (self.matrices.real @ signals).reshape(batch.shape)
        spectra = self.matrices @ fft.rfft(signals, axis=0)
        return fft.irfft(spectra, len(signals), axis=0).swapaxes(0, 1).reshape(batch.shape)


class TemperedEnergy(NamedTuple):
    """βV + (1 − β) ‖x‖² / 2σ²."""

    target: Target
    beta: float
    variance: float  # σ²

    def compute_values(self, batch: np.ndarray) -> np.ndarray:
        gaussian = compute_squared_norms(batch) / (2 * self.variance)
        return self.beta * self.target.compute_values(batch) + (1 - self.beta) * gaussian

    def compute_gradients(self, batch: np.ndarray) -> np.ndarray:
        gradients = self.beta * self.target.compute_gradients(batch)
        return gradients + (1 - self.beta) / self.variance * batch


def bound_log_partition(
    energy: FieldEnergy,
    rng: np.random.Generator,
    *,
    tol: float,
    max_temperatures: int,
    shape: tuple[int, ...] | None = None,
    progress: ProgressCallback | None = None,
) -> Bounds:
    """Return bounds on log Z for each value of an image, in nats.

    The number of temperatures grows until the bounds are within ``tol``, or it reaches
    ``max_temperatures``. ``shape`` is that of the batch of chains.
    """
    patch_chain_count = max(8, POSITION_COUNT // energy.rows.shape[1])
    shape = shape or get_batch_shape(energy.filters.shape[1:], patch_chain_count)
    target, dimension = PreconditionedEnergy(energy, shape), math.prod(shape[:-1])
    chains = Chains(rng.standard_normal(shape, np.float32), rng)
    chains.burn_in(target, BURN_IN_MOVES)
    variance = float(np.exp(np.log(compute_squared_norms(chains.states) / dimension).mean()))
    offset = math.log(2 * math.pi * variance) / 2 + target.log_determinant / dimension

    def reset_chains() -> None:
        chains.states = math.sqrt(variance) * rng.standard_normal(shape, np.float32)

    def create_target(fraction: float) -> TemperedEnergy:
        return TemperedEnergy(target, 1 - (1 - fraction) ** 2, variance)  # dense near β = 1

    # A pilot run fixes the step sizes, since adapting them in a run would invalidate its weights.
    count, completed = min(PILOT_TEMPERATURES, max_temperatures), 0
    pilot, step_sizes = np.linspace(0, 1, count + 1), []
    reset_chains()
    chains.burn_in(create_target(0), 15)
    for fraction in pilot.tolist():
        chains.advance(create_target(fraction), adaptation_rate=0.6)
        step_sizes.append((chains.step_size, chains.scale_step))

    def run_annealing(fractions: list[float], completed: int, total: int) -> float:
        """Return log Z(last) − log Z(first) for each value, taking all the chains as one run."""
        values = create_target(fractions[0]).compute_values(chains.states)
        log_weights = np.zeros_like(values)
        steps = np.array([np.interp(fractions, pilot, size) for size in np.transpose(step_sizes)])
        for index in range(1, len(fractions)):
            chains.step_size, chains.scale_step = steps[:, index].tolist()
            log_weights += values
            initial, values = chains.advance(create_target(fractions[index]))
            log_weights -= initial
            if progress:
                progress(completed + index, total)
        return float(log_weights.mean()) / dimension

    margin = MARGIN / math.prod(shape)
    while True:
        hold = max(MIN_HOLD_MOVES, count // 4)
        # One step beyond this round, so that a progress bar stays open for another.
        fractions, total = np.linspace(0, 1, count + 1).tolist(), completed + 2 * count + hold + 1
        reset_chains()
        forward = run_annealing(fractions + [1.0] * hold, completed, total)
        reverse = -run_annealing(fractions[::-1], total - count - 1, total)
        # Sampling noise can put the two means in either order.
        lower, upper = min(forward, reverse) - margin, max(forward, reverse) + margin
        if not upper - lower > tol or count == max_temperatures:
            if progress:
                progress(total, total)
            return Bounds(offset + lower, offset + upper)
        growth = np.clip(1.3 * ((upper - lower) / tol) ** 1.3, 2, 12)
        count, completed = min(int(count * growth), max_temperatures), total - 1
