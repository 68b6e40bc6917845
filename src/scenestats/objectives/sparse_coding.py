"""The sparse-coding energy, its minimiser over codes, and dictionary learning."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import linalg

from scenestats.numerics.parallel import create_thread_pool, split_range
from scenestats.optimization.accelerated import minimise_accelerated
from scenestats.optimization.adam import Arrays
from scenestats.optimization.constraints import normalise_rows
from scenestats.optimization.training import (
    AdamConfig,
    ProgressCallback,
    TrainingResult,
    minimise_loss,
)
from scenestats.potentials.base import Potential

BLOCK_SIZE = 128  # patches that are encoded together
TRAINING_STEPS, INFERENCE_STEPS = 15, 200  # iterations of the encoder during and after training


@dataclass(frozen=True)
class SparseCodingObjective:
    """E = ½‖y − Gx‖² + σ² Σ_i φ(x_i / scale). The rows of ``atoms`` are the columns of G."""

    potential: Potential
    noise: float  # σ
    scale: float

    def create_encoder(self, atoms: np.ndarray, n_steps: int) -> Callable[[np.ndarray], np.ndarray]:
        """Return a function from projections Gᵀy to the minimising codes, both ``(n, K)``."""
        weight, gram = self.noise**2 / self.scale, atoms @ atoms.T
        curvature = float(linalg.eigvalsh(gram, subset_by_index=[len(gram) - 1] * 2)[0])
        curvature += weight / self.scale * self.potential.max_curvature
        transition = np.eye(len(gram), dtype=gram.dtype) - gram / curvature

        def infer_codes(projections: np.ndarray) -> np.ndarray:
            offset = np.ascontiguousarray(projections) / curvature

            def apply_step(previous: np.ndarray, step: int) -> np.ndarray:
                codes = previous @ transition
                codes += offset
                codes -= self.potential.compute_shrinkage(
                    codes, previous, weight / curvature, self.scale
                )
                return codes

            return minimise_accelerated(np.zeros_like(offset), apply_step, n_steps)

        return infer_codes

    def encode_patches(
        self, atoms: np.ndarray, patches: np.ndarray, n_steps: int = INFERENCE_STEPS
    ) -> np.ndarray:
        """Return the minimising codes ``(n, K)`` of ``patches`` ``(n, d)``."""
        infer_codes, blocks = (
            self.create_encoder(atoms, n_steps),
            split_range(len(patches), BLOCK_SIZE),
        )
        return np.vstack([infer_codes(patches[block] @ atoms.T) for block in blocks])

    def compute_mean_energy(
        self, atoms: np.ndarray, patches: np.ndarray, n_steps: int = INFERENCE_STEPS
    ) -> float:
        """Return the mean of E over ``patches`` at their minimising codes."""
        codes = self.encode_patches(atoms, patches, n_steps)
        residual = np.square(patches - codes @ atoms).sum(dtype=np.float64) / 2
        penalty = self.potential.compute_value(codes / self.scale).sum(dtype=np.float64)
        return float(residual + self.noise**2 * penalty) / len(patches)

    def learn_dictionary(
        self,
        train: np.ndarray,
        held_out: np.ndarray,
        config: AdamConfig,
        rng: np.random.Generator,
        *,
        n_atoms: int,
        batch_size: int,
        progress: ProgressCallback | None = None,
    ) -> tuple[np.ndarray, TrainingResult]:
        """Learn unit-norm atoms ``(n_atoms, d)`` from float32 patches ``(n, d)``."""
        atoms = rng.standard_normal((n_atoms, train.shape[1]), np.float32)
        normalise_rows(atoms)

        def compute_gradients(step: int) -> Arrays:
            batch = train[rng.integers(len(train), size=batch_size)]
            infer_codes = self.create_encoder(atoms, TRAINING_STEPS)

            def compute_sum(block: slice) -> np.ndarray:
                codes = infer_codes(batch[block] @ atoms.T)
                return codes.T @ (codes @ atoms - batch[block])

            blocks = split_range(len(batch), BLOCK_SIZE)
            total = np.add.reduce(list(parallel_map(compute_sum, blocks)))
            # The radial component is removed, since it would distort Adam's step sizes.
            return {"atoms": total - atoms * np.einsum("kp,kp->k", total, atoms)[:, None]}

        with create_thread_pool() as parallel_map:
            training = minimise_loss(
                {"atoms": atoms},
                compute_gradients,
                lambda: self.compute_mean_energy(atoms, held_out, TRAINING_STEPS),
                config,
                project=lambda: normalise_rows(atoms),
                progress=progress,
            )
        return atoms, training
