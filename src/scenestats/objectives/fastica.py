"""The symmetric fixed-point iteration of FastICA (Hyvärinen, 1999), with the log cosh contrast.

    W ← E[φ′(Wz) zᵀ] − diag(E[φ″(Wz)]) W,    W ← (WWᵀ)^(−1/2) W

The update is Newton's method if the components are independent. Those of images are not, and it
then takes steps that are far too short, so W is first extrapolated with Nesterov's momentum. That
leaves the fixed points unchanged.

The expectations are float32 products over blocks of white samples z; the rest is float64.
"""

from functools import reduce

import numpy as np

from scenestats.numerics.parallel import ParallelMap, split_range
from scenestats.optimization.training import ProgressCallback, TrainingResult, has_converged
from scenestats.potentials import LogCosh

BLOCK_SIZE = 1000
CHECK_INTERVAL = 10
CONTRAST = LogCosh()


def orthogonalise(matrix: np.ndarray) -> np.ndarray:
    """Return the nearest orthogonal matrix, (MMᵀ)^(−1/2) M."""
    values, vectors = np.linalg.eigh(matrix @ matrix.T)
    return vectors / np.sqrt(values.clip(1e-15 * values[-1])) @ (vectors.T @ matrix)


def compute_contrasts(
    unmixing: np.ndarray, samples: np.ndarray, parallel_map: ParallelMap = map
) -> np.ndarray:
    """Return the mean log cosh of each component of ``samples`` ``(n, d)``."""
    transposed = np.ascontiguousarray(unmixing.T, samples.dtype)

    def compute_sum(block: slice) -> np.ndarray:
        return CONTRAST.compute_value(samples[block] @ transposed).sum(axis=0, dtype=float)

    blocks = split_range(len(samples), BLOCK_SIZE)
    return reduce(np.add, parallel_map(compute_sum, blocks)) / len(samples)


def run_fastica(
    unmixing: np.ndarray,
    train: np.ndarray,
    held_out: np.ndarray,
    *,
    max_steps: int,
    tol: float,
    momentum: float = 0.8,
    parallel_map: ParallelMap = map,
    progress: ProgressCallback | None = None,
) -> tuple[np.ndarray, TrainingResult]:
    """Iterate from ``unmixing`` until the mean contrast of ``held_out`` converges."""
    blocks = [np.ascontiguousarray(train[b].T) for b in split_range(len(train), BLOCK_SIZE)]

    def compute_update(block: np.ndarray) -> np.ndarray:
        derivatives = CONTRAST.differentiate(rows @ block)
        return derivatives.first @ block.T - derivatives.sum_second()[:, None] * rows

    unmixing = previous = orthogonalise(unmixing)
    converged = False
    curve: list[tuple[int, float]] = []
    for step in range(1, max_steps + 1):
        change = min(momentum, (step - 1) / (step + 2)) * (unmixing - previous)
        rows = orthogonalise(unmixing + change).astype(train.dtype)
        updated = orthogonalise(reduce(np.add, parallel_map(compute_update, blocks)).astype(float))
        # The update reverses the sign of each super-Gaussian component.
        unmixing, previous = updated * np.copysign(1, np.vecdot(updated, rows))[:, None], unmixing
        if step % CHECK_INTERVAL == 0 or step == max_steps:
            curve.append((step, compute_contrasts(unmixing, held_out, parallel_map).mean()))
            converged = has_converged([loss for _, loss in curve], tol)
        if progress:
            progress(step, step if converged else max_steps)
        if converged:
            break
    return unmixing, TrainingResult(np.array(curve), converged)
