"""Parallel chains of Hamiltonian Monte Carlo, with Metropolis moves of their overall scale.

A heavy-tailed field is nearly scale-invariant. Its overall contrast is then a wide, flat direction,
along which a Hamiltonian trajectory moves by only about 1 / √pixels. The scale move x → eᵟx
crosses that direction in a few steps.
"""

import math
from dataclasses import dataclass
from typing import Protocol

import numpy as np

LEAPFROG_STEPS = 6
STEP_JITTER = (0.4, 1.3)  # the range of each trajectory's factor on the step size
TARGET_ACCEPTANCE, TARGET_SCALE_ACCEPTANCE = 0.7, 0.4
MAX_SCALE_STEP = 1.0
POSITION_COUNT = 4608  # in all the chains of a field


class Target(Protocol):
    """The energy V of a density exp(−V), on batches whose last axis is the chain."""

    def compute_values(self, batch: np.ndarray, /) -> np.ndarray: ...

    def compute_gradients(self, batch: np.ndarray, /) -> np.ndarray: ...


@dataclass
class Chains:
    """The states of the chains, and the step sizes that they share."""

    states: np.ndarray  # (..., chains)
    rng: np.random.Generator
    step_size: float = 0.1
    scale_step: float = 0.05  # the standard deviation of δ

    def advance(self, target: Target, adaptation_rate: float = 0) -> tuple[np.ndarray, np.ndarray]:
        """Apply one move of each kind, and return V before and after them.

        With ``adaptation_rate=0``, the transition leaves exp(−V) exactly invariant.
        """
        initial = target.compute_values(self.states)
        values = self.move_hamiltonian(target, initial, adaptation_rate)
        return initial, self._move_scale(target, values, adaptation_rate)

    def burn_in(self, target: Target, move_count: int) -> None:
        """Advance ``move_count`` times, adapting the step sizes at a rate that decreases to 0."""
        for index in range(move_count):
            self.advance(target, 5 / (10 + index) * (1 - index / move_count))

    @np.errstate(all="ignore")  # a divergent proposal is rejected
    def move_hamiltonian(
        self,
        target: Target,
        values: np.ndarray,
        adaptation_rate: float,
        step_count: int = LEAPFROG_STEPS,
    ) -> np.ndarray:
        """Follow one trajectory from states whose V is ``values``, and return their new V."""
        momenta = self.rng.standard_normal(self.states.shape, np.float32)
        initial = values + compute_squared_norms(momenta) / 2
        steps = self.step_size * self.rng.uniform(*STEP_JITTER, len(values))
        steps = np.broadcast_to(steps, momenta.shape).astype(np.float32, order="C")
        proposal = self.states + steps / 2 * momenta
        for index in range(step_count):  # position Verlet needs no gradient at either end
            momenta -= steps * target.compute_gradients(proposal)
            proposal += (steps if index < step_count - 1 else steps / 2) * momenta
        proposed = target.compute_values(proposal)
        log_ratios = initial - proposed - compute_squared_norms(momenta) / 2
        values, acceptance = self._accept_proposals(proposal, log_ratios, proposed, values)
        self.step_size *= math.exp(adaptation_rate * (acceptance - TARGET_ACCEPTANCE))
        return values

    @np.errstate(all="ignore")
    def _move_scale(self, target: Target, values: np.ndarray, adaptation_rate: float) -> np.ndarray:
        log_factors = self.scale_step * self.rng.standard_normal(len(values))
        proposal = self.states * np.exp(log_factors).astype(np.float32)
        proposed = target.compute_values(proposal)
        log_ratios = values - proposed + log_factors * proposal[..., 0].size
        values, acceptance = self._accept_proposals(proposal, log_ratios, proposed, values)
        factor = math.exp(adaptation_rate * (acceptance - TARGET_SCALE_ACCEPTANCE))
        self.scale_step = min(self.scale_step * factor, MAX_SCALE_STEP)
        return values

    def _accept_proposals(
        self, proposal: np.ndarray, log_ratios: np.ndarray, proposed: np.ndarray, values: np.ndarray
    ) -> tuple[np.ndarray, float]:
        """Apply the Metropolis test. Return V at the new states, and the mean acceptance."""
        probabilities = np.where(np.isfinite(log_ratios), np.exp(np.minimum(log_ratios, 0)), 0)
        is_accepted = self.rng.random(len(values)) < probabilities
        self.states = np.where(is_accepted, proposal, self.states)
        return np.where(is_accepted, proposed, values), float(probabilities.mean())


def compute_squared_norms(batch: np.ndarray) -> np.ndarray:
    """Return ‖x‖² of each chain, in float64."""
    return np.square(batch).reshape(-1, batch.shape[-1]).sum(axis=0, dtype=np.float64)


def get_batch_shape(filter_shape: tuple[int, ...], patch_chain_count: int) -> tuple[int, ...]:
    """Return the shape of the chains for filters ``([channels,] s, s)``.

    The periodic images of a field are over twice as wide as its filters. A patch model,
    with s = 1, has ``patch_chain_count`` chains.
    """
    if (size := filter_shape[-1]) == 1:
        return (*filter_shape, patch_chain_count)
    side = max(24, 2 * size + 8)
    return (*filter_shape[:-2], side, side, max(4, POSITION_COUNT // side**2))
