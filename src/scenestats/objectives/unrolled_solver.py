"""A fixed number of descent steps on a pooled energy, and the gradient of their result.

From x = y and v = 0, step t is

    v ← β_t v − τ_t Σ_k σ_kt² w_kᵀ ∂V/∂s_k − λ_t (x − y),    x ← x + v,    σ_kt = σ_k exp(δ_t)

where s_k = w_k ⋆ x, and σ_k is the standard deviation of the noise in the band of filter k. For
white noise this is heavy-ball descent on the prior and the data term, while the prior's noise level
decreases. Each step evaluates V on a strided lattice of positions, at a different offset.

In V, filter k has the scale a_k = g_k(σ_kt) / σ_kt. The biases and the steps depend on the
geometric mean of the σ_k. Both log g and b are quadratic in u = tanh(½ log(σ / σ₀)); and log τ, λ,
β and δ are linear in it.

Images are ``(channels, images, rows, columns)``. ``spectra`` is ``(channels, images, 4)``, as in
:mod:`~scenestats.numerics.noise_spectra`.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from scenestats.numerics.backend import infer_array_module
from scenestats.numerics.lattice import (
    SparseConvolution,
    StridedConvolution,
    find_overlapping_origins,
    flatten_filters,
    list_offsets,
    unflatten_filters,
)
from scenestats.numerics.noise_spectra import compute_patch_covariance
from scenestats.numerics.parallel import ParallelMap
from scenestats.objectives.unrolled_energy import PooledEnergy
from scenestats.optimization.adam import Arrays

REFERENCE_SIGMA = 25 / 255  # σ₀, which is also the level at which inpainting starts
PARAMETER_NAMES = ("filters", "gains", "pools", "biases", "schedules")
State = tuple[np.ndarray, np.ndarray]  # x and v before one step


class Conditioning(NamedTuple):
    """Everything in the steps that depends on the noise. The last axis is the image."""

    log_levels: np.ndarray  # log σ_k: (K, images)
    level_gradients: np.ndarray  # ∂ log σ_k / ∂w_k: (channels, images, K, size²)
    coefficients: np.ndarray  # log τ, λ, β and δ: (T, 4, images)
    filter_u: np.ndarray  # (T, K, images)
    pool_u: np.ndarray  # (T, 1, images)
    weights: np.ndarray  # τ σ_kt²: (T, K, images, 1)
    energies: list[PooledEnergy]


@dataclass(frozen=True)
class UnrolledSolver:
    filters: np.ndarray  # (K, channels, size, size)
    gains: np.ndarray  # (K, 3): the coefficients of 1, u and u² in log g
    pools: np.ndarray  # (M, K)
    biases: np.ndarray  # (M, 3), likewise
    schedules: np.ndarray  # (2, T, 4, 2): denoising or inpainting; step; log τ, λ, β or δ; 1 or u
    stride: int = 1
    group_count: int = 1

    def get_energy(self, sigma: float) -> PooledEnergy:
        """Return V for white noise of standard deviation ``sigma``."""
        log_level = np.full((1, 1, 1), math.log(sigma), np.float32)
        u = _compute_u(log_level)
        return self._create_energies(log_level, u, u)[0]

    def solve(
        self,
        initial: np.ndarray,
        spectra: np.ndarray,
        missing: np.ndarray | None = None,
        parallel_map: ParallelMap = map,
    ) -> np.ndarray:
        """Denoise ``initial``, or update only the ``missing`` pixels of its one image."""
        conditioning = self._compute_conditioning(spectra, missing)
        selected = None if missing is None else find_overlapping_origins(missing, self._size)

        def compute_gradient(image: np.ndarray, step: int) -> np.ndarray:
            arguments = image, self._size, self.stride, self._get_offset(step)
            operator = (
                StridedConvolution(*arguments)
                if selected is None
                else SparseConvolution(*arguments, selected)
            )
            weights = conditioning.weights[step]
            return conditioning.energies[step].compute_gradient(operator, weights, parallel_map)

        return _run_descent(initial, missing, conditioning, compute_gradient)

    def differentiate(
        self, initial: np.ndarray, spectra: np.ndarray, missing: np.ndarray | None
    ) -> tuple[np.ndarray, Callable[[np.ndarray], Arrays]]:
        """Return the restored batch, and the map from its cotangent to parameter gradients."""
        xp, conditioning = infer_array_module(initial), self._compute_conditioning(spectra, missing)
        states: list[State] = []

        def create_operator(image: np.ndarray, step: int) -> StridedConvolution:
            return StridedConvolution(image, self._size, self.stride, self._get_offset(step))

        def compute_gradient(image: np.ndarray, step: int) -> np.ndarray:
            operator, weights = create_operator(image, step), conditioning.weights[step]
            return conditioning.energies[step].compute_gradient(operator, weights)

        def compute_vjp(image_cotangent: np.ndarray) -> Arrays:
            velocity_cotangent, step_gradients = xp.zeros_like(initial), []
            for step, (image, velocity) in reversed(list(enumerate(states))):
                _, pull, momentum, _ = conditioning.coefficients[step, ..., None, None]
                velocity_cotangent += image_cotangent
                if missing is not None:
                    velocity_cotangent *= missing
                through_energy, *gradients = conditioning.energies[step].compute_vjp(
                    create_operator(image, step),
                    conditioning.weights[step],
                    create_operator(-velocity_cotangent, step),
                )
                terms = xp.stack([initial - image, velocity]) * velocity_cotangent
                sums = terms.reshape(*terms.shape[:3], -1).sum(axis=3).sum(axis=1)
                step_gradients.append((*gradients, sums))
                image_cotangent = image_cotangent + through_energy - pull * velocity_cotangent
                velocity_cotangent *= momentum
            stacked = (xp.stack(arrays[::-1]) for arrays in zip(*step_gradients, strict=True))
            return self._chain_gradients(conditioning, int(missing is not None), *stacked)

        return _run_descent(initial, missing, conditioning, compute_gradient, states), compute_vjp

    @property
    def _size(self) -> int:
        return self.filters.shape[-1]

    def _get_offset(self, step: int) -> tuple[int, int]:
        return list_offsets(self.stride, self.schedules.shape[1])[step]

    def _compute_conditioning(
        self, spectra: np.ndarray, missing: np.ndarray | None
    ) -> Conditioning:
        xp = infer_array_module(spectra)
        filters = self.filters.reshape(*self.filters.shape[:2], -1).swapaxes(0, 1)[:, None]
        products = filters @ compute_patch_covariance(spectra, self._size)
        variances, norms = (
            (each * filters).sum(axis=3).sum(axis=0) for each in (products, filters)
        )
        variances = xp.maximum(variances, 1e-18)
        log_levels = xp.log(variances / norms).T / 2
        level_gradients = products / variances[..., None] - filters / norms[..., None]
        mean_level, schedule = log_levels.mean(axis=0), self.schedules[int(missing is not None)]
        coefficients = schedule[..., :1] + schedule[..., 1:] * _compute_u(mean_level)
        step_levels = log_levels + coefficients[:, 3:]
        filter_u, pool_u = _compute_u(step_levels), _compute_u(mean_level + coefficients[:, 3:])
        energies = self._create_energies(step_levels, filter_u, pool_u)
        weights = xp.exp(coefficients[:, :1] + 2 * step_levels)[..., None]
        return Conditioning(
            log_levels, level_gradients, coefficients, filter_u, pool_u, weights, energies
        )

    def _create_energies(
        self, log_levels: np.ndarray, filter_u: np.ndarray, pool_u: np.ndarray
    ) -> list[PooledEnergy]:
        xp, filters = infer_array_module(log_levels), flatten_filters(self.filters, self.stride)
        scales = xp.exp(_evaluate_quadratic(self.gains, filter_u) - log_levels)
        biases = _evaluate_quadratic(self.biases, pool_u)
        return [
            PooledEnergy(filters, scale, self.pools, bias, self.group_count)
            for scale, bias in zip(
                *(xp.ascontiguousarray(each)[..., None] for each in (scales, biases)), strict=True
            )
        ]

    def _chain_gradients(
        self, conditioning: Conditioning, task: int, *step_gradients: np.ndarray
    ) -> Arrays:
        """Apply the chain rule from each step's gradients through ``_compute_conditioning``."""
        filters, scales, pools, biases, weights, coefficients = step_gradients
        xp, scales, weights = infer_array_module(filters), scales[..., 0], weights[..., 0]
        gains, levels = _differentiate_quadratic(self.gains, conditioning.filter_u, scales)
        biases, mean_level = _differentiate_quadratic(
            self.biases, conditioning.pool_u, biases[..., 0]
        )
        levels, mean_level = levels - scales + 2 * weights, mean_level.sum(axis=1)
        rates, shifts = weights.sum(axis=1), levels.sum(axis=1) + mean_level
        coefficients = xp.concatenate([rates[:, None], coefficients, shifts[:, None]], axis=1)
        u, schedules = (
            _compute_u(conditioning.log_levels.mean(axis=0)),
            xp.zeros_like(self.schedules),
        )
        schedules[task] = xp.stack([coefficients, coefficients * u], axis=2).sum(axis=3)
        through_u = (
            (coefficients * self.schedules[task, ..., 1:]).sum(axis=(0, 1)) * (1 - u * u) / 2
        )
        levels = levels.sum(axis=0) + (mean_level.sum(axis=0) + through_u) / len(self.filters)
        through_levels = (conditioning.level_gradients * levels.T[..., None]).sum(axis=1)
        filters = unflatten_filters(filters.sum(axis=0), self._size, self.stride)
        filters = filters + through_levels.swapaxes(0, 1).reshape(filters.shape)
        gradients = filters, gains, pools.sum(axis=0), biases, schedules
        return dict(zip(PARAMETER_NAMES, gradients, strict=True))


def _run_descent(
    initial: np.ndarray,
    missing: np.ndarray | None,
    conditioning: Conditioning,
    compute_gradient: Callable[[np.ndarray, int], np.ndarray],
    saved_states: list[State] | None = None,
) -> np.ndarray:
    image, velocity = initial, infer_array_module(initial).zeros_like(initial)
    for step, (_, pull, momentum, _) in enumerate(conditioning.coefficients[..., None, None]):
        if saved_states is not None:
            saved_states.append((image, velocity))
        velocity = momentum * velocity - compute_gradient(image, step) - pull * (image - initial)
        if missing is not None:
            velocity *= missing
        image = image + velocity
    return image


def _compute_u(log_level: np.ndarray) -> np.ndarray:
    return infer_array_module(log_level).tanh((log_level - math.log(REFERENCE_SIGMA)) / 2)


def _evaluate_quadratic(coefficients: np.ndarray, u: np.ndarray) -> np.ndarray:
    constant, linear, square = coefficients.T[..., None]
    return constant + u * (linear + u * square)


def _differentiate_quadratic(
    coefficients: np.ndarray, u: np.ndarray, cotangent: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return the gradients in ``coefficients``, and in the log level from which ``u`` comes."""
    _, linear, square = coefficients.T[..., None]
    terms = infer_array_module(u).stack([cotangent, cotangent * u, cotangent * u * u])
    return terms.sum(axis=3).sum(axis=1).T, cotangent * (linear + 2 * u * square) * (1 - u * u) / 2
