"""The maximum a posteriori image under a field of experts, which is any MRF with one potential φ.

    x̂ = argmin ‖x − y‖² / 2σ² + λ Σ_positions Σ_k α_k φ(w_k ⋆ Q ⋆ x)

The solver is Nesterov's method. For denoising it is preconditioned by a bound on the Hessian that
is diagonal in frequency. For inpainting there is no data term, and only missing pixels move.
A potential that is not convex starts widened, as φ(s / c), and c decreases to 1 over the steps.

A potential with learned gains is far sharper than the noise can resolve, and its exact maximum is
a piecewise flat image. Each s² is therefore replaced by its posterior mean s² + κv, where v is the
variance of the noise in that response. κ decreases from 1 to a small constant over the steps.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
from scipy.fft import next_fast_len
from scipy.optimize import minimize_scalar

from scenestats.errors import InputError
from scenestats.models.mrf import MRF
from scenestats.numerics.convolution import compose_filters
from scenestats.numerics.noise_spectra import correlate_noise
from scenestats.numerics.parallel import ParallelMap
from scenestats.numerics.spectra import (
    apply_frequency_response,
    compute_frequency_response,
)
from scenestats.optimization.accelerated import minimise_accelerated
from scenestats.potentials import LogCosh, StudentT
from scenestats.potentials.base import BankPotential
from scenestats.potentials.field import FieldEnergy
from scenestats.potentials.pooled import Pooled
from scenestats.preprocessing.scaling import compute_range_scale

CROP_SIZE = 32
PADDING = 16
FINAL_VARIANCE_FRACTION = 0.015  # κ
POOLED_STEPS = 20
PROBE_SEED = 1981  # must differ from the seed of any simulated noise in the input


def optimise_weight(cost: Callable[[float], float]) -> float:
    """Return the weight between 1/16 and 8 that minimises ``cost``, to within about 5%."""
    best = minimize_scalar(lambda x: cost(2 ** float(x)), bounds=(-4, 3), options={"xatol": 0.2})
    return 2 ** float(best.x)


@dataclass(frozen=True)
class FieldOfExpertsPrior:
    """An ``ImagePrior`` that is solved by accelerated gradient descent."""

    filters: np.ndarray  # w: (K, s, s)
    weights: np.ndarray  # α: (K,)
    kernel: np.ndarray  # Q, point-symmetric
    potential: BankPotential = field(default_factory=LogCosh)  # its curvature must peak at zero
    standardised: bool = True  # whether it expects unit variance, or else the scale 0..1
    n_steps: int = 10
    widening: float = 0  # c starts at 1 + widening · σ
    adaptive: bool = True  # whether λ is still to be chosen
    is_multichannel = False

    @classmethod
    def roth_black(cls, filters: np.ndarray, weights: np.ndarray) -> Self:
        """Return the model of a ``.foe`` file: α log(1 + ½s²) on grey levels 0 to 255."""
        student = StudentT(2)  # 1.5 log(1 + ½s²)
        return cls(
            255 * filters,
            weights / 1.5,
            np.ones((1, 1)),
            student,
            standardised=False,
            n_steps=30,
            widening=600,
        )

    @classmethod
    def from_mrf(cls, model: MRF) -> Self:
        """Return the prior of a fitted grey ``MRF``."""
        model.check_fitted()
        if model.color:
            raise InputError("an MRF with color=True cannot restore images; give a grey MRF")
        potential, standardised = model.get_field_energy().potential, bool(model.whiten)
        prior = cls(model.filters_, model.weights_, model.whitening_, potential, standardised)
        return replace(prior, n_steps=POOLED_STEPS) if isinstance(potential, Pooled) else prior

    def with_weight(self, weight: float) -> Self:
        """Return the same field with λ = ``weight`` multiplied into α."""
        return replace(self, weights=float(weight) * self.weights, adaptive=False)

    def compute_scale(self, plane: np.ndarray, sigma: float | None) -> float:
        if not (self.standardised and np.ptp(plane)):
            return compute_range_scale(plane, sigma)
        variance = float(plane.var(dtype=float))
        return math.sqrt(max(variance - (sigma or 0) ** 2, variance / 100))

    def adapt(self, noisy: np.ndarray, sigma: float, spectra: np.ndarray) -> Self:
        """Choose λ by Stein's unbiased risk estimate, on a mosaic of 16 crops of ``noisy``."""
        if not self.adaptive or min(noisy.shape) < 2 * self.filters.shape[-1]:
            return self
        starts = (np.linspace(0, max(side - CROP_SIZE, 0), 4, dtype=int) for side in noisy.shape)
        rows, columns = (np.unique(np.add.outer(first, range(CROP_SIZE))) for first in starts)
        mosaic = noisy[np.ix_(rows[rows < noisy.shape[0]], columns[columns < noisy.shape[1]])]
        probe = np.random.default_rng(PROBE_SEED).standard_normal(mosaic.shape, np.float32)
        probe = correlate_noise(probe, spectra.astype(np.float32))

        def estimate_risk(weight: float) -> float:
            solve = self.with_weight(weight).solve
            result, perturbed = (solve(mosaic + step * probe, sigma) for step in (0, sigma / 10))
            return np.mean((result - mosaic) ** 2 + 20 * sigma * probe * (perturbed - result))

        return self.with_weight(optimise_weight(estimate_risk))

    def get_padding(self, length: int) -> tuple[int, int]:
        return PADDING, next_fast_len(length + 2 * PADDING, real=True) - length - PADDING

    def solve(
        self,
        start: np.ndarray,
        sigma: float,
        missing: np.ndarray | None = None,
        parallel_map: ParallelMap = map,
    ) -> np.ndarray:
        """Denoise ``(rows, columns)`` with a helical boundary, or update its ``missing`` pixels."""
        whitening = compute_frequency_response(self.kernel, start.shape)
        n_steps = self.n_steps * (1 if missing is None else 2)
        stages = self._iter_stages(sigma, n_steps, start.shape)

        def apply_step(image: np.ndarray, step: int) -> np.ndarray:
            widened, curvature = next(stages)
            bound = whitening**2 * curvature
            whitened = apply_frequency_response(image, whitening)
            gradient = widened.compute_gradient(whitened, parallel_map)
            gradient = apply_frequency_response(gradient, whitening)
            if missing is not None:
                return image - missing * gradient / bound.max()
            gradient = image - start + sigma**2 * gradient
            return image - apply_frequency_response(gradient, 1 / (1 + sigma**2 * bound))

        return minimise_accelerated(start, apply_step, n_steps)

    def _iter_stages(
        self, sigma: float, n_steps: int, shape: tuple[int, ...]
    ) -> Iterator[tuple[FieldEnergy, np.ndarray]]:
        """Yield the widened energy of each step, with the bound on its curvature."""
        energy = FieldEnergy(self.filters, self.weights, self.potential)
        if isinstance(self.potential, Pooled):
            receptive_fields = compose_filters(self.filters, self.kernel.astype(np.float32))
            variances = sigma**2 * np.square(receptive_fields).sum(axis=(1, 2))
            fractions = np.geomspace(1, FINAL_VARIANCE_FRACTION**2, n_steps)
            for fraction in fractions.clip(FINAL_VARIANCE_FRACTION).tolist():
                widened = energy._replace(
                    potential=self.potential.add_variances(fraction * variances)
                )
                yield widened, widened.compute_curvature_bound(shape)
        else:
            curvature = energy.compute_curvature_bound(shape)
            for width in np.geomspace(1 + self.widening * sigma, 1, n_steps).tolist():
                yield energy._replace(filters=self.filters / width), curvature / width**2
