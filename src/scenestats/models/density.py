"""The base classes of the estimators that have a normalised density of images."""

import math
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import ClassVar, NamedTuple

import numpy as np

from scenestats.errors import ConvergenceWarning, InputError, check_range
from scenestats.io.images import Images
from scenestats.models.filter_model import FilterModel
from scenestats.models.options import RandomState
from scenestats.models.patch_model import PatchModel
from scenestats.optimization.training import ProgressCallback
from scenestats.potentials.base import Potential
from scenestats.potentials.field import FieldEnergy
from scenestats.preprocessing.density import compute_mean_log_density
from scenestats.sampling.annealing import bound_log_partition


class LogLikelihood(NamedTuple):
    """The log₂ density for each pixel of the standardised images; higher is better.

    The three are equal for a closed form. ``estimate`` is NaN if the bounds did not meet.
    """

    estimate: float
    lower: float
    upper: float


class PatchDensity(NamedTuple):
    """A log density of whitened patches ``(entries, n)``, in nats for each value."""

    evaluate: Callable[[np.ndarray], np.ndarray]
    energy: FieldEnergy | None = None  # if given, its log Z is still to be subtracted


@dataclass(kw_only=True, eq=False)
class DensityModel(FilterModel):
    """A filter model whose likelihood can be compared with any other's."""

    _score_unit_options: ClassVar = {"downscale", "color"}  # they give a density of other pixels

    def estimate_log_likelihood(
        self,
        X: Images,
        *,
        tol: float = 0.02,
        max_temperatures: int = 4000,
        random_state: RandomState = 0,
        progress: ProgressCallback | None = None,
    ) -> LogLikelihood:
        """Return the log₂ density for each pixel of the dequantised, standardised images ``X``.

        It includes the Jacobians of the logarithm and the whitening. In colour it is for each
        channel of a pixel, and with ``downscale`` it is that of the downscaled images.

        Without a closed form, annealed importance sampling runs with more and more temperatures
        until its bounds are within ``tol`` bits. If ``max_temperatures`` are too few, a
        ``ConvergenceWarning`` is issued and only the bounds are given.
        """
        self.check_fitted()
        check_range("tol", tol, 0.005, 10.0)
        check_range("max_temperatures", max_temperatures, 1, 10_000_000)
        rng, density = self._create_rng(random_state), self._get_density()
        lower = upper = compute_mean_log_density(
            density.evaluate, self.get_pipeline(), X, self.filter_size, self._get_stride()
        )
        if density.energy is not None:
            bounds = bound_log_partition(
                density.energy,
                rng,
                tol=tol * math.log(2),
                max_temperatures=max_temperatures,
                progress=progress,
            )
            lower, upper = lower - bounds.upper, upper - bounds.lower
        lower, upper = lower / math.log(2), upper / math.log(2)
        if upper - lower <= tol:
            return LogLikelihood((lower + upper) / 2, lower, upper)
        warnings.warn(
            f"the log-likelihood's bounds, {lower:.3f} and {upper:.3f}, did not meet to tol={tol} "
            f"in max_temperatures={max_temperatures}; raise either",
            ConvergenceWarning,
            stacklevel=2,
        )
        return LogLikelihood(math.nan, lower, upper)

    def score(self, X: Images, y: None = None) -> float:
        """Return the estimated log-likelihood; see :meth:`estimate_log_likelihood`."""
        self._check_score_is_comparable()
        return self.estimate_log_likelihood(X).estimate

    def _get_density(self) -> PatchDensity:
        raise NotImplementedError

    def _get_stride(self) -> int:
        """Return the spacing of the patches that are evaluated."""
        return 1


@dataclass(kw_only=True, eq=False)
class PatchDensityModel(PatchModel, DensityModel):
    """A density of patches. Independent patches tile an image, so it is also one of images."""

    def _get_density(self) -> PatchDensity:
        if self.requires_clips:
            raise InputError(f"a model with n_frames={self.n_frames} has no density of images")
        if (pca := self._get_pca()) is None:
            return self._get_component_density(self._get_filter_rows())
        entry_count, component_count = pca.directions.shape
        if component_count < entry_count:
            raise InputError(
                f"a model of {component_count} principal components has no density of the other "
                f"pixels; fit it with n_components={entry_count}"
            )
        density = self._get_component_density(self._get_filter_rows() @ pca.directions)
        matrix, jacobian = pca.matrix, -float(np.log(pca.deviations).mean())
        return density._replace(evaluate=lambda x: density.evaluate(matrix @ x) + jacobian)

    def _get_component_density(self, rows: np.ndarray) -> PatchDensity:
        """Return the density of the vectors that ``_fit_patches`` received, given its filters."""
        raise NotImplementedError

    def _get_stride(self) -> int:
        return min(3, self.filter_size - 1)


def create_energy_density(energy: FieldEnergy) -> PatchDensity:
    """Return the density exp(−V) / Z, in closed form if the experts are independent."""
    (filter_count, *channels, _, size), rows = energy.filters.shape, energy.rows
    value_count = math.prod(channels)
    if size > 1 or filter_count > value_count or not isinstance(energy.potential, Potential):
        return PatchDensity(lambda x: -energy.compute_position_energies(x) / value_count, energy)
    # The directions that an undercomplete model omits are standard normal, as whitened data are.
    _, singular_values, directions = np.linalg.svd(rows.astype(float))
    omitted = directions[filter_count:].astype(np.float32)
    integrals = map(partial(_integrate_expert, energy.potential), energy.weights.tolist())
    constant = np.log(singular_values).sum() - sum(map(math.log, integrals))
    constant -= len(omitted) * math.log(2 * math.pi) / 2

    def evaluate(patches: np.ndarray) -> np.ndarray:
        energies = (
            energy.compute_position_energies(patches) + np.square(omitted @ patches).sum(0) / 2
        )
        return (constant - energies) / value_count

    return PatchDensity(evaluate)


def _integrate_expert(potential: Potential, weight: float) -> float:
    """Return ∫ exp(−αφ(s)) ds, by the trapezoidal rule in asinh s."""
    grid, spacing = np.linspace(-40, 40, 8001, retstep=True)
    integrand = np.exp(-weight * potential.compute_value(np.sinh(grid))) * np.cosh(grid)
    if not max(integrand[0], integrand[-1]) < 1e-4 * integrand.max():
        raise InputError(
            f"exp(−αφ) is not integrable for potential {type(potential).__name__} and "
            f"α={weight:.3g}, so the model has no likelihood; fit it with objective='likelihood'"
        )
    return float(integrand.sum() * spacing)
