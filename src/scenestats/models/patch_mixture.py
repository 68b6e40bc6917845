"""A mixture of Gaussian scale mixtures of patches, fitted by expectation-maximisation."""

from dataclasses import dataclass, field
from typing import Annotated

import numpy as np
from pydantic import Field
from scipy import special

from scenestats.errors import InputError
from scenestats.models.base import FitResult, Shapes
from scenestats.models.density import PatchDensity, PatchDensityModel
from scenestats.models.options import StepCount, Tolerance
from scenestats.models.scale_mixture import GaussianScaleMixture
from scenestats.numerics.parallel import ParallelMap, create_thread_pool
from scenestats.optimization.training import ProgressCallback, TrainingResult
from scenestats.preprocessing.whitening import check_full_rank, compute_covariance

MIN_RESPONSIBILITY = 1e-3  # a patch below it is left out of a cluster's update
SAMPLES_PER_DIMENSION = 4  # the fewest that a cluster's covariance is estimated from
DITHER_DEVIATION = 0.01  # of noise on whitened patches, so that no flat patch has infinite density


@dataclass(kw_only=True, eq=False)
class PatchMixture(PatchDensityModel):
    """p(x) = Σ_j π_j Σ_i ψ_ji Normal(x; 0, λ_ji² Q_j) on whitened patches x.

    Parameters
    ----------
    n_clusters, n_scales
        The number of covariances Q, and of scales λ for each. With 1 and 1, x is Gaussian.
    max_steps, tol
        Stop when an iteration gains less than ``tol`` nats for each held-out pixel.

    Attributes
    ----------
    weights_ : (n_clusters,), π.
    covariances_ : (n_clusters, d, d), Q.
    scales_, scale_weights_ : (n_clusters, n_scales), λ and ψ.
    filters_ : the principal axes of all the patches.

    The other options are those of :class:`~scenestats.ScoreMatchingICA`.
    """

    n_filters: None = field(default=None, init=False, repr=False)
    filter_size: Annotated[int, Field(ge=2, le=32)] = 8
    n_clusters: Annotated[int, Field(ge=1, le=256)] = 1
    n_scales: Annotated[int, Field(ge=1, le=100)] = 16
    max_steps: StepCount = 200
    tol: Tolerance = 1e-4

    @property
    def potential_name(self) -> str:
        return "scale mixture"

    def validate_options(self) -> None:
        super().validate_options()
        required = SAMPLES_PER_DIMENSION * self.n_clusters * self._get_input_dimension()
        if self.n_samples < required:
            raise InputError(
                f"n_samples={self.n_samples} must be at least {required} for "
                f"n_clusters={self.n_clusters}"
            )

    def _fit_patches(
        self,
        train: np.ndarray,
        held_out: np.ndarray,
        rng: np.random.Generator,
        progress: ProgressCallback | None,
    ) -> FitResult:
        check_full_rank(train, whitened=self.whiten)
        dither = DITHER_DEVIATION * float(train.std())
        train, held_out = (x + dither * rng.standard_normal(x.shape) for x in (train, held_out))
        clusters = [GaussianScaleMixture(n_scales=self.n_scales) for _ in range(self.n_clusters)]
        for index, cluster in enumerate(clusters):
            cluster.initialise_parameters(train[index :: self.n_clusters])
        weights, curve = np.full(self.n_clusters, 1 / self.n_clusters), [(0, np.inf)]

        def update_cluster(cluster: GaussianScaleMixture, shares: np.ndarray) -> None:
            if shares.sum() >= SAMPLES_PER_DIMENSION * train.shape[1]:
                x, shares = train[shares > MIN_RESPONSIBILITY], shares[shares > MIN_RESPONSIBILITY]
                cluster.update_parameters(x, shares / shares.mean())

        with create_thread_pool() as parallel_map:
            for step in range(1, self.max_steps + 1):
                joint = _compute_log_joint(clusters, weights, train, parallel_map)
                responsibilities = special.softmax(joint, axis=0)
                list(
                    parallel_map(
                        lambda job: update_cluster(*job),
                        zip(clusters, responsibilities, strict=True),
                    )
                )
                weights = responsibilities.mean(axis=1).clip(1e-12)
                joint = _compute_log_joint(clusters, weights, held_out, parallel_map)
                curve.append((step, -special.logsumexp(joint, axis=0).mean() / train.shape[1]))
                converged = bool(curve[-2][1] - curve[-1][1] < self.tol)
                if progress:
                    progress(step, step if converged else self.max_steps)
                if converged:
                    break
        return TrainingResult(np.array(curve[1:]), converged), {
            "filters_": np.linalg.eigh(compute_covariance(train))[1].T[::-1],
            "weights_": weights,
            "covariances_": np.array([cluster.covariance_ for cluster in clusters]),
            "scales_": np.array([cluster.scales_ for cluster in clusters]),
            "scale_weights_": np.array([cluster.weights_ for cluster in clusters]),
        }

    def _get_component_density(self, rows: np.ndarray) -> PatchDensity:
        learned, clusters = self.get_learned_attributes(), []
        names = ("covariances_", "scales_", "scale_weights_")
        for parameters in zip(*(learned[name] for name in names), strict=True):
            clusters.append(cluster := GaussianScaleMixture())
            cluster.covariance_, cluster.scales_, cluster.weights_ = parameters

        def evaluate(patches: np.ndarray) -> np.ndarray:
            joint = _compute_log_joint(clusters, learned["weights_"], patches.T)
            return special.logsumexp(joint, axis=0) / len(patches)

        return PatchDensity(evaluate)

    def _get_learned_shapes(self) -> Shapes:
        dimension = self._get_input_dimension()
        return super()._get_learned_shapes() | {
            "weights_": ("n_clusters",),
            "covariances_": ("n_clusters", dimension, dimension),
            "scales_": ("n_clusters", "n_scales"),
            "scale_weights_": ("n_clusters", "n_scales"),
        }


def _compute_log_joint(
    clusters: list[GaussianScaleMixture],
    weights: np.ndarray,
    patches: np.ndarray,
    parallel_map: ParallelMap = map,
) -> np.ndarray:
    """Return log p(cluster, patch), ``(n_clusters, n)``, for ``patches`` ``(n, d)``."""
    densities = parallel_map(lambda cluster: cluster.score_samples(patches), clusters)
    return np.log(weights)[:, None] + np.array(list(densities))
