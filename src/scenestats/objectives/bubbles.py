"""The costs of the bubbles family, and their minimiser over orthogonal matrices.

With s = Wz on white sequences z, and means taken over sequences and units i:

    bubbles    mean √(ε + b_i),   b_i = Σ_j h_ij mean_t s_j(t)²
    slowness   − mean cov(s_i(t)², s_i(t − 1)²), which with unit variances is 1 − mean s²s′²

A cost takes responses s of shape (n, frames, units).
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from scipy import linalg

from scenestats.numerics.parallel import create_thread_pool, split_range
from scenestats.optimization.adam import Arrays
from scenestats.optimization.training import (
    AdamConfig,
    ProgressCallback,
    TrainingResult,
    minimise_loss,
)

BLOCK_SIZE = 640  # frames in one block, which fits in the cache


class Cost(Protocol):
    def __call__(self, s: np.ndarray) -> float:
        """Return the cost."""

    def compute_gradient(self, s: np.ndarray) -> np.ndarray:
        """Return the gradient in s, multiplied by the size of s."""


@dataclass(frozen=True)
class BubbleCost:
    h: np.ndarray  # (units, units)
    epsilon: float = 1e-3

    def __call__(self, s: np.ndarray) -> float:
        return float(self._compute_roots(s).mean(dtype=np.float64))

    def compute_gradient(self, s: np.ndarray) -> np.ndarray:
        return s * (np.reciprocal(self._compute_roots(s)) @ self.h)[:, None]

    def _compute_roots(self, s: np.ndarray) -> np.ndarray:
        pooled = np.einsum("ntk,ntk->nk", s, s) @ self.h.T
        pooled *= 1 / s.shape[1]
        pooled += self.epsilon
        return np.sqrt(pooled, out=pooled)


class SlownessCost:
    def __call__(self, s: np.ndarray) -> float:
        return 1 - float(np.square(s[:, 1:] * s[:, :-1]).mean(dtype=np.float64))

    def compute_gradient(self, s: np.ndarray) -> np.ndarray:
        energies, neighbours = np.square(s), np.zeros_like(s)
        neighbours[:, 1:] = energies[:, :-1]
        neighbours[:, :-1] += energies[:, 1:]
        neighbours *= s
        neighbours *= -2 * s.shape[1] / (s.shape[1] - 1)
        return neighbours


def compute_responses(z: np.ndarray, filters: np.ndarray) -> np.ndarray:
    """Apply filters (units, d) to sequences (n, frames, d), giving (n, frames, units)."""
    return (z.reshape(-1, z.shape[2]) @ filters.T).reshape(*z.shape[:2], -1)


def compute_mean_cost(cost: Cost, z: np.ndarray, filters: np.ndarray) -> float:
    """Return the cost of many sequences, one block at a time."""
    blocks = [z[block] for block in split_range(len(z), max(1, BLOCK_SIZE // z.shape[1]))]
    return sum(cost(compute_responses(block, filters)) * len(block) for block in blocks) / len(z)


def sample_rotation(units: int, rng: np.random.Generator) -> np.ndarray:
    """Sample an orthogonal float32 matrix (units, units)."""
    return np.linalg.qr(rng.standard_normal((units, units)))[0].astype(np.float32)


def iter_projected_descent(
    cost: Cost, train: np.ndarray, rng: np.random.Generator, *, rate: float, batch_size: int
) -> Iterator[np.ndarray]:
    """The baseline for :func:`learn_rotation`: yield W after each plain gradient step.

    A step leaves the orthogonal matrices, and W ← (WWᵀ)^(−1/2) W projects it back.
    """
    n, length, units = train.shape
    rotation = sample_rotation(units, rng)
    while True:
        z = train[rng.integers(n, size=batch_size)]
        gradient = cost.compute_gradient(compute_responses(z, rotation)).reshape(
            -1, units
        ).T @ z.reshape(-1, units)
        rotation = rotation - rate / (batch_size * length) * gradient
        values, vectors = np.linalg.eigh(rotation @ rotation.T)
        rotation = vectors / np.sqrt(values.clip(1e-6)) @ (vectors.T @ rotation)
        yield rotation


def learn_rotation(
    cost: Cost,
    train: np.ndarray,
    held_out: np.ndarray,
    rng: np.random.Generator,
    *,
    batch_size: int = 256,
    learning_rate: float = 0.6,
    max_steps: int = 6000,
    tol: float = 1e-4,
    progress: ProgressCallback | None = None,
) -> tuple[np.ndarray, TrainingResult]:
    """Find the orthogonal W, (units, units), for white sequences (n, frames, units).

    Adam runs on the angles by which each pair of units is rotated, so a step needs no
    eigendecomposition, and each pair has its own step size. ``learning_rate`` is about the
    largest rotation of a unit in one step, in radians. The noise of large early steps anneals
    the map, which would otherwise stay in a disordered local optimum.
    """
    n, length, units = train.shape
    rotation = sample_rotation(units, rng)
    angles, identity = np.zeros_like(rotation), np.eye(units, dtype=np.float32)
    blocks = split_range(batch_size, max(1, BLOCK_SIZE // length))

    def compute_moment(indices: np.ndarray) -> np.ndarray:
        s = compute_responses(train[indices], rotation)
        return cost.compute_gradient(s).reshape(-1, units).T @ s.reshape(-1, units)

    def compute_gradients(step: int) -> Arrays:
        batch = rng.integers(n, size=batch_size)
        total = np.add.reduce(
            list(parallel_map(compute_moment, [batch[block] for block in blocks]))
        )
        return {"angles": total - total.T}

    def apply_rotation() -> None:
        # exp(angles) to second order, then a Newton-Schulz step to undo the fourth-order error.
        # The rotation is scaled down where that step could diverge.
        square = angles @ angles
        shrinkage = 1 / max(1, float(np.linalg.norm(square)) / 2)
        rotated = (identity + shrinkage**0.5 * angles + shrinkage / 2 * square) @ rotation
        rotation[:] = (1.5 * identity - 0.5 * rotated @ rotated.T) @ rotated
        angles[:] = 0

    with create_thread_pool() as parallel_map:
        training = minimise_loss(
            {"angles": angles},
            compute_gradients,
            lambda: compute_mean_cost(cost, held_out, rotation),
            AdamConfig(
                learning_rate=learning_rate / units**0.5,
                max_steps=max_steps,
                tol=tol,
                check_interval=200,
            ),
            project=apply_rotation,
            progress=progress,
        )
    # The default driver can fail where all the singular values are equal.
    left, _, right = linalg.svd(rotation, lapack_driver="gesvd")
    return left @ right, training
