"""Complete ICA by FastICA: the control that shares no solver with score matching."""

from dataclasses import dataclass

import numpy as np

from scenestats.errors import InputError
from scenestats.io.images import Images
from scenestats.models.base import FitResult
from scenestats.models.density import PatchDensity, PatchDensityModel, create_energy_density
from scenestats.models.options import SampleCount, StepCount, Tolerance
from scenestats.numerics.parallel import create_thread_pool
from scenestats.objectives.fastica import compute_contrasts, run_fastica
from scenestats.optimization.constraints import normalise_rows
from scenestats.optimization.training import ProgressCallback
from scenestats.potentials import LogCosh
from scenestats.potentials.field import FieldEnergy
from scenestats.preprocessing.whitening import PCAWhitening, accumulate_covariance


@dataclass(kw_only=True, eq=False)
class FastICA(PatchDensityModel):
    """Symmetric FastICA with the log cosh contrast, on whitened patches.

    It stops when the mean log cosh of the held-out components converges. ``n_filters`` is the
    input dimension by default; a smaller value keeps the sparsest filters of a complete fit. The
    other options and the attributes are those of :class:`~scenestats.ScoreMatchingICA`.
    """

    n_samples: SampleCount = 50_000
    max_steps: StepCount = 1000
    tol: Tolerance = 1e-3

    @property
    def potential_name(self) -> str:
        return "logcosh"

    def compute_loss(self, X: Images) -> float:
        """Return the mean log cosh of the components: lower is sparser."""
        filters = self._get_filter_rows()
        return self._average_over_patches(X, lambda x: compute_contrasts(filters, x).mean())

    def validate_options(self) -> None:
        super().validate_options()
        if (self.n_filters or 0) > (dimension := self._get_input_dimension()):
            raise InputError(
                f"n_filters={self.n_filters} must be at most {dimension}, the input dimension; "
                "score-matching ICA can be overcomplete"
            )

    def _get_component_density(self, rows: np.ndarray) -> PatchDensity:
        # Each component has the log cosh density of unit variance, ½ sech(πs / 2).
        filters, weights = np.pi / 2 * rows[..., None, None], np.ones(len(rows), np.float32)
        return create_energy_density(FieldEnergy(filters, weights, LogCosh()))

    def _fit_patches(
        self,
        train: np.ndarray,
        held_out: np.ndarray,
        rng: np.random.Generator,
        progress: ProgressCallback | None,
    ) -> FitResult:
        n = self.n_filters or train.shape[1]
        with create_thread_pool() as parallel_map:
            # FastICA needs exactly white input, which a stationary filter only approximates.
            covariance = accumulate_covariance(train, parallel_map)
            whitening = PCAWhitening.fit(covariance, min_rank=n, floor=0).matrix
            train, held_out = (x @ whitening.T.astype(np.float32) for x in (train, held_out))
            unmixing, training = run_fastica(
                rng.standard_normal((len(whitening),) * 2),
                train,
                held_out,
                max_steps=self.max_steps,
                tol=self.tol,
                parallel_map=parallel_map,
                progress=progress,
            )
            sparsest = np.sort(np.argsort(compute_contrasts(unmixing, train, parallel_map))[:n])
            filters = (unmixing[sparsest] @ whitening).astype(np.float32)
        normalise_rows(filters)
        return training, {"filters_": filters}
