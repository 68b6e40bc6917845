"""The energy of a ``DenoisingMRF`` at given noise levels, and its first two derivatives.

    V(x) = −Σ_positions Σ_groups log Σ_{m in group} exp(b_m − Σ_k H_mk ρ(a_k w_k · patch))
    ρ(s) = √(1 + s²) − 1

Each of the M pools weights the K filters' energies ρ, and each group of pools contributes their
soft minimum. With p the softmax within each group, ∂V/∂s_k = ρ′(s_k) Σ_m p_m H_mk. As |ρ′| < 1,
the gradient is bounded for any image.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.special import logsumexp

from scenestats.numerics.backend import infer_array_module
from scenestats.numerics.lattice import SparseConvolution, StridedConvolution
from scenestats.numerics.parallel import ParallelMap

Product = Callable[[np.ndarray], np.ndarray]


class PooledEnergy(NamedTuple):
    """Arrays of responses are ``(K, images, positions)``; each image has its own a and b."""

    filters: np.ndarray  # w: (K, entries)
    scales: np.ndarray  # a: (K, images, 1)
    pools: np.ndarray  # H: (M, K); pool m is in group m % group_count
    biases: np.ndarray  # b: (M, images, 1)
    group_count: int

    def compute_potential(self, responses: np.ndarray) -> np.ndarray:
        """Return the energy ``(images, n)`` of patches whose w · patch are ``responses``."""
        energies = np.hypot(1, self.scales * responses) - 1
        exponents = self._split_groups(self.biases - _apply_matrix(self.pools, energies))
        return -logsumexp(exponents, axis=0).sum(axis=0)

    def compute_gradient(
        self,
        operator: StridedConvolution | SparseConvolution,
        weights: np.ndarray,
        parallel_map: ParallelMap = map,
    ) -> np.ndarray:
        """Return ∂V/∂x at the positions of ``operator``, with filter k's term times weight k."""
        compute_gates = _create_scaled_product(self.pools.T, weights * self.scales)
        evaluate = self._create_evaluator()

        def compute_cotangent(block: slice) -> np.ndarray:
            slopes, _, probabilities = evaluate(operator.extract_patches(block))
            slopes *= compute_gates(probabilities)
            return slopes.reshape(len(slopes), -1)

        return operator.apply_adjoint(self.filters, compute_cotangent, parallel_map)

    def compute_vjp(
        self, operator: StridedConvolution, weights: np.ndarray, direction: StridedConvolution
    ) -> tuple[np.ndarray, ...]:
        """Differentiate ⟨direction, ``compute_gradient``⟩ in x, w, log a, H, b and log weights."""
        xp, evaluate = infer_array_module(self.filters), self._create_evaluator()
        output_scales, weight_gradient = weights * self.scales, xp.zeros_like(self.scales)
        filter_gradient, scale_gradient, pool_gradient, bias_gradient = map(xp.zeros_like, self[:4])

        def compute_cotangent(block: slice) -> np.ndarray:
            patches, tangent_patches = (
                each.extract_patches(block) for each in (operator, direction)
            )
            slopes, roots, probabilities = evaluate(patches)
            gates = _apply_matrix(self.pools.T, probabilities)
            tangents = (self.filters @ tangent_patches).reshape(slopes.shape)
            tangents *= output_scales
            gate_cotangents = tangents * slopes
            exponent_cotangents = _apply_matrix(self.pools, gate_cotangents)
            grouped = self._split_groups(exponent_cotangents)
            grouped -= (grouped * self._split_groups(probabilities)).sum(axis=0)
            exponent_cotangents *= probabilities
            pool_gradient[:] += _sum_outer_products(probabilities, gate_cotangents)
            pool_gradient[:] -= _sum_outer_products(exponent_cotangents, roots)
            bias_gradient[:] += exponent_cotangents.sum(axis=2, keepdims=True)
            cotangents = tangents * gates
            cotangents /= roots * roots * roots  # ρ″ = 1 / root³
            cotangents -= slopes * _apply_matrix(self.pools.T, exponent_cotangents)
            gates *= slopes
            weight_gradient[:] += (gates * tangents).sum(axis=2, keepdims=True)
            scale_gradient[:] += (cotangents * slopes * roots).sum(axis=2, keepdims=True)
            gates *= output_scales
            cotangents *= self.scales
            filter_gradient[:] += _sum_outer_products(gates, tangent_patches) + _sum_outer_products(
                cotangents, patches
            )
            return cotangents.reshape(len(cotangents), -1)

        image_gradient = operator.apply_adjoint(self.filters, compute_cotangent)
        pool_gradient += bias_gradient.sum(axis=1)
        scale_gradient += weight_gradient
        return (
            image_gradient,
            filter_gradient,
            scale_gradient,
            pool_gradient,
            bias_gradient,
            weight_gradient,
        )

    def _create_evaluator(self) -> Callable[[np.ndarray], tuple[np.ndarray, ...]]:
        """Return the map from patches to ρ′, ρ + 1 and p."""
        offsets = self.biases + self.pools.sum(axis=1)[:, None, None]  # as exponents use ρ + 1
        return partial(
            self._evaluate_patches, _create_scaled_product(self.filters, self.scales), offsets
        )

    def _split_groups(self, array: np.ndarray) -> np.ndarray:
        return array.reshape(-1, self.group_count, *array.shape[1:])

    def _evaluate_patches(
        self, compute_responses: Product, offsets: np.ndarray, patches: np.ndarray
    ) -> tuple[np.ndarray, ...]:
        xp = infer_array_module(patches)
        slopes = compute_responses(patches.reshape(len(patches), self.scales.shape[1], -1))
        roots = xp.square(slopes)
        roots += 1
        xp.sqrt(roots, out=roots)
        slopes /= roots
        probabilities = _apply_matrix(self.pools, roots)
        xp.subtract(offsets, probabilities, out=probabilities)
        grouped = self._split_groups(probabilities)
        grouped -= grouped.max(axis=0)
        grouped.clip(-30, 0, out=grouped)  # smaller probabilities would become slow subnormals
        xp.exp(grouped, out=grouped)
        grouped /= grouped.sum(axis=0)
        return slopes, roots, probabilities


def _apply_matrix(matrix: np.ndarray, array: np.ndarray) -> np.ndarray:
    """Apply ``matrix`` to the first axis of ``array``."""
    return (matrix @ array.reshape(len(array), -1)).reshape(-1, *array.shape[1:])


def _create_scaled_product(matrix: np.ndarray, scales: np.ndarray) -> Product:
    """Return ``scales * _apply_matrix(matrix, ·)``; one image's scales merge into the matrix."""
    if scales.shape[1] == 1:
        return partial(_apply_matrix, scales[:, 0] * matrix)
    return lambda array: scales * _apply_matrix(matrix, array)


def _sum_outer_products(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Sum the outer products of the first axes over all other axes."""
    return first.reshape(len(first), -1) @ second.reshape(len(second), -1).T
