"""Sparse coding (Olshausen and Field, 1996): y = Gx + Gaussian noise, with a sparse prior on x.

For each whitened patch y, the code is the most probable x, which minimises

    E = ½‖y − Gx‖² + σ² Σ_i φ(x_i / scale),

and G, whose columns have unit norm, minimises the mean of E at those codes.
"""

from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np
from pydantic import Field, InstanceOf

from scenestats.io.images import Images
from scenestats.models.base import FitResult
from scenestats.models.options import BatchSize, LearningRate, StepCount, Tolerance
from scenestats.models.patch_model import PatchModel
from scenestats.numerics.parallel import create_thread_pool, split_range
from scenestats.objectives.sparse_coding import BLOCK_SIZE, INFERENCE_STEPS, SparseCodingObjective
from scenestats.optimization.training import AdamConfig, ProgressCallback
from scenestats.potentials import POTENTIALS, get_potential
from scenestats.potentials.base import Potential, check_potential

CHECK_INTERVAL = 150  # long enough to span the early plateau of the log cosh prior
PotentialName = Literal[tuple(POTENTIALS)]  # type: ignore[valid-type]


@dataclass(kw_only=True, eq=False)
class SparseCoding(PatchModel):
    """The noisy, optionally overcomplete, linear model with MAP inference.

    Parameters
    ----------
    prior
        "laplace", "logcosh" (the density 1/cosh), "cauchy", "student" (3 degrees of freedom), or
        a :class:`~scenestats.Potential`. "cauchy" and "student" are not convex, so their codes
        are local optima.
    noise, scale
        σ, and the width of the prior, relative to whitened pixels of unit variance.

    The other options are those of :class:`~scenestats.ScoreMatchingICA`.

    Attributes
    ----------
    filters_ : (n_filters, size, size)
        The columns of G, in the whitened image. They are also the feed-forward weights.
    basis_ : (n_filters, size, size)
        The same in pixels: the projective fields.
    """

    n_filters: Annotated[int, Field(ge=1, le=4096)] | None = None
    prior: PotentialName | InstanceOf[Potential] = "laplace"  # type: ignore[valid-type]
    noise: Annotated[float, Field(ge=1e-3, le=100)] = 0.5
    scale: Annotated[float, Field(ge=1e-3, le=100)] = 0.3
    batch_size: BatchSize = 256
    learning_rate: LearningRate = 0.01
    max_steps: StepCount = 6000
    tol: Tolerance = 3e-3

    @property
    def potential_name(self) -> str:
        return self.prior if isinstance(self.prior, str) else type(self.prior).__name__

    def transform(
        self, image: Images, *, standardise: bool = True, downscale: float | None = None
    ) -> np.ndarray:
        """Return the most probable code of the patch at each position.

        The arguments and the shape are those of :meth:`scenestats.MRF.transform`.
        """
        projections = super().transform(image, standardise=standardise, downscale=downscale)
        frames = projections.reshape(-1, len(self.filters_), np.prod(projections.shape[-2:]))
        blocks = [frame[:, b] for frame in frames for b in split_range(frame.shape[1], BLOCK_SIZE)]
        with create_thread_pool() as parallel_map:
            encoder = self.get_objective().create_encoder(self._get_filter_rows(), INFERENCE_STEPS)
            list(parallel_map(lambda block: np.copyto(block, encoder(block.T).T), blocks))
        return projections

    def encode(self, patches: np.ndarray, steps: int = INFERENCE_STEPS) -> np.ndarray:
        """Return the most probable codes ``(n, n_filters)`` of whitened patches ``(n, size²)``."""
        return self.get_objective().encode_patches(self._get_filter_rows(), patches, steps)

    def score(self, X: Images, y: None = None) -> float:
        """Return minus the mean of E over patches of raw input: higher is better."""
        self._check_score_is_comparable()
        objective, atoms = self.get_objective(), self._get_filter_rows()
        return -self._average_over_patches(
            X, lambda y: objective.compute_mean_energy(atoms, y[:2000])
        )

    def get_objective(self) -> SparseCodingObjective:
        """Return E, with its solvers."""
        return SparseCodingObjective(get_potential(self.prior), self.noise, self.scale)

    def validate_options(self) -> None:
        super().validate_options()
        if not isinstance(self.prior, str):
            check_potential(self.prior, order=2)

    def _get_whitened_basis(self) -> np.ndarray:
        return self._get_filter_rows()

    def _fit_patches(
        self,
        train: np.ndarray,
        held_out: np.ndarray,
        rng: np.random.Generator,
        progress: ProgressCallback | None,
    ) -> FitResult:
        config = AdamConfig(
            learning_rate=self.learning_rate,
            max_steps=self.max_steps,
            tol=self.tol,
            check_interval=CHECK_INTERVAL,
        )
        atoms, training = self.get_objective().learn_dictionary(
            train,
            held_out[:2000],
            config,
            rng,
            n_atoms=self.n_filters or train.shape[1],
            batch_size=self.batch_size,
            progress=progress,
        )
        return training, {"filters_": atoms}
