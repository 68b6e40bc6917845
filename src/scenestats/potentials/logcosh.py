"""The log cosh potential."""

from functools import cached_property

import numpy as np

from scenestats.numerics.backend import dot_rows
from scenestats.potentials.base import Derivatives, Potential


class LogCosh(Potential):
    """φ(s) = log cosh s, the potential of the density 1 / (π cosh s)."""

    def compute_value(self, s: np.ndarray) -> np.ndarray:
        magnitude = np.abs(s)
        return magnitude + np.log1p(np.expm1(-2 * magnitude) / 2)

    def compute_derivative(self, s: np.ndarray, out: np.ndarray | None = None) -> np.ndarray:
        return np.tanh(s, out=out)

    def differentiate(self, s: np.ndarray) -> Derivatives:
        return _LogCoshDerivatives(self.compute_derivative(s, out=s))


class _LogCoshDerivatives(Derivatives):
    """φ″ = 1 − φ′² and φ‴ = −2 φ′ φ″, so only φ′ is stored."""

    def __init__(self, first: np.ndarray) -> None:
        self.first = first

    @cached_property
    def second(self) -> np.ndarray:
        squares = np.square(self.first)
        return np.subtract(1, squares, out=squares)

    def sum_second(self) -> np.ndarray:
        return self.first.shape[-1] - dot_rows(self.first, self.first)

    def compute_vjp(self, u: np.ndarray, v: np.ndarray) -> np.ndarray:
        u += v * self.first
        u *= self.second
        return u
