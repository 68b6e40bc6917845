"""Heavy-tailed potentials of pooled filter energies, with learned gains."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from scenestats.potentials.base import BankPotential


class DirectionalTerms(NamedTuple):
    """The gradients of D = ∇E·a − bᵀ(∇²E)b, where E(s) = Σ_m α_m φ_m(s)."""

    s: np.ndarray
    a: np.ndarray
    b: np.ndarray
    weights: np.ndarray  # summed over positions, as are the gains
    gains: np.ndarray


@dataclass(frozen=True, eq=False)
class Pooled(BankPotential):
    """φ_m(s) = log(1 + Σ_k H_mk s_k²), with H = ``gains`` ≥ 0.

    A vector of gains is a diagonal H, which gives one Student's t expert for each filter.
    """

    gains: np.ndarray  # (K, K) or (K,)

    def compute_value(self, s: np.ndarray) -> np.ndarray:
        pooled = self._compute_denominators(s)
        return np.log(pooled, out=pooled)

    def compute_weighted_gradient(self, s: np.ndarray, weights: np.ndarray) -> np.ndarray:
        pooled = self._compute_denominators(s)
        gradient = self._apply_adjoint(np.divide(2 * weights[:, None], pooled, out=pooled))
        gradient *= s
        return gradient

    def compute_curvature_bounds(self, weights: np.ndarray) -> np.ndarray:
        return 2 * self._apply_adjoint(weights[:, None])[:, 0]

    def add_variances(self, variances: np.ndarray) -> "Pooled":
        """Return the potential of s² + ``variances``, less a constant."""
        divisors = 1 + self._pool_energies(variances[:, None])[:, 0]
        return Pooled((self.gains.T / divisors).T.astype(np.float32))

    def compute_gain_gradient(self, s: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """Return ∂/∂H of Σ_m α_m φ_m(s), summed over positions."""
        return self._sum_products(weights[:, None] / self._compute_denominators(s), s * s)

    def compute_directional_curvature(self, s: np.ndarray, b: np.ndarray) -> np.ndarray:
        """Return the second derivative of each φ_m along ``b``."""
        inverse = 1 / self._compute_denominators(s)
        return (
            2
            * inverse
            * (self._pool_energies(b * b) - 2 * inverse * np.square(self._pool_energies(s * b)))
        )

    def differentiate_directional_terms(
        self, s: np.ndarray, a: np.ndarray, b: np.ndarray, weights: np.ndarray
    ) -> DirectionalTerms:
        """Return the gradients that sliced score matching needs, for directions ``a`` and ``b``.

        D = Σ_m α_m (2 P_m + 4 B_m²), with P = H(sa − b²) / U, B = H(sb) / U and U = 1 + Hs².
        """
        inverse, linear, cross = 1 / self._compute_denominators(s), s * a - b * b, s * b
        first, second = self._pool_energies(linear) * inverse, self._pool_energies(cross) * inverse
        terms = 2 * first + 4 * second * second
        linear_cotangent = 2 * weights[:, None] * inverse
        cross_cotangent = 4 * linear_cotangent * second
        square_cotangent = -linear_cotangent * first - cross_cotangent * second
        gain_gradient = (
            self._sum_products(linear_cotangent, linear)
            + self._sum_products(cross_cotangent, cross)
            + self._sum_products(square_cotangent, s * s)
        )
        linear, cross, square = map(
            self._apply_adjoint, (linear_cotangent, cross_cotangent, square_cotangent)
        )
        return DirectionalTerms(
            2 * s * square + a * linear + b * cross,
            s * linear,
            s * cross - 2 * b * linear,
            terms.sum(axis=1),
            gain_gradient,
        )

    def _compute_denominators(self, s: np.ndarray) -> np.ndarray:
        pooled = self._pool_energies(s * s)
        pooled += 1
        return pooled

    def _pool_energies(self, energies: np.ndarray) -> np.ndarray:
        return self.gains @ energies if self.gains.ndim == 2 else self.gains[:, None] * energies

    def _apply_adjoint(self, cotangent: np.ndarray) -> np.ndarray:
        return Pooled(self.gains.T)._pool_energies(cotangent)

    def _sum_products(self, cotangent: np.ndarray, energies: np.ndarray) -> np.ndarray:
        return cotangent @ energies.T if self.gains.ndim == 2 else np.vecdot(cotangent, energies)
