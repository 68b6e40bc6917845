"""The interface of a potential, and its finite-difference check."""

from abc import ABC, abstractmethod
from functools import cached_property
from itertools import pairwise

import numpy as np

from scenestats.errors import InputError

PROBE_RESPONSES = np.sinh(np.arange(-200, 201) / 50)  # 0 to ±27, most densely near 0


class BankPotential(ABC):
    """The energy Σ_k α_k φ_k(s) of the responses s ``(K, n)`` of a filter bank at n positions."""

    @abstractmethod
    def compute_value(self, s: np.ndarray) -> np.ndarray:
        """Return φ(s)."""

    @abstractmethod
    def compute_weighted_gradient(self, s: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """Return ∂/∂s of Σ_k α_k φ_k(s), with α = ``weights``."""

    @abstractmethod
    def compute_curvature_bounds(self, weights: np.ndarray) -> np.ndarray:
        """Return the diagonal ``(K,)`` of an upper bound on the Hessian of Σ_k α_k φ_k(s)."""


class Potential(BankPotential):
    """An elementwise energy φ(s) of filter responses s.

    Score matching needs the first three derivatives; sampling, restoration and sparse coding
    need two. Each method returns a new array with the shape and dtype of ``s``.
    """

    @abstractmethod
    def compute_derivative(self, s: np.ndarray) -> np.ndarray:
        """Return φ′(s)."""

    def compute_second_derivative(self, s: np.ndarray) -> np.ndarray:
        """Return φ″(s)."""
        raise InputError(f"potential {type(self).__name__} must define compute_second_derivative")

    def compute_third_derivative(self, s: np.ndarray) -> np.ndarray:
        """Return φ‴(s)."""
        raise InputError(f"potential {type(self).__name__} must define compute_third_derivative")

    def differentiate(self, s: np.ndarray) -> "Derivatives":
        """Return the derivatives at ``s``, which may be overwritten.

        A potential whose derivatives share intermediate results overrides this method instead of
        defining the second and third derivatives.
        """
        return Derivatives(self, s)

    def compute_shrinkage(
        self, s: np.ndarray, previous: np.ndarray, step: float, scale: float
    ) -> np.ndarray:
        """Return what one descent step on φ(s / ``scale``) subtracts from ``s``.

        It is a gradient step from ``previous``, or a proximal step if φ is not differentiable.
        """
        return step * self.compute_derivative(previous / scale)

    def compute_weighted_gradient(self, s: np.ndarray, weights: np.ndarray) -> np.ndarray:
        return weights[:, None] * self.compute_derivative(s)

    def compute_curvature_bounds(self, weights: np.ndarray) -> np.ndarray:
        return self.max_curvature * weights

    @cached_property
    def max_curvature(self) -> float:
        """The maximum of φ″, which bounds the step sizes of samplers and solvers."""
        return float(self.differentiate(PROBE_RESPONSES.copy()).second.max())


class Derivatives:
    """The derivatives of a potential at responses ``(..., n)``, as score matching uses them."""

    def __init__(self, potential: Potential, s: np.ndarray) -> None:
        self.potential, self.s, self.first = potential, s, potential.compute_derivative(s)

    @cached_property
    def second(self) -> np.ndarray:
        return self.potential.compute_second_derivative(self.s)

    def sum_second(self) -> np.ndarray:
        """Return Σ φ″ over the last axis."""
        return self.second.sum(axis=-1)

    def compute_vjp(self, u: np.ndarray, v: np.ndarray) -> np.ndarray:
        """Return ∂/∂s of u φ′ − ½ v φ″. ``u`` may be overwritten, and ``v`` broadcasts."""
        return u * self.second - v / 2 * self.potential.compute_third_derivative(self.s)


def check_potential(potential: Potential, order: int) -> None:
    """Raise ``InputError`` unless derivatives up to ``order`` (2 or 3) match finite differences."""
    s, step = PROBE_RESPONSES + 1e-3, 1e-6
    evaluators = {
        "value": potential.compute_value,
        "first derivative": potential.compute_derivative,
        "second derivative": lambda s: potential.differentiate(s.copy()).second,
        "third derivative": lambda s: potential.differentiate(s.copy()).compute_vjp(
            np.zeros_like(s), np.full_like(s, -2)
        ),
    }
    names = list(evaluators)[: order + 1]
    for lower, name in pairwise(names):
        expected = (evaluators[lower](s + step) - evaluators[lower](s - step)) / (2 * step)
        actual = evaluators[name](s)
        if np.shape(actual) != s.shape:
            raise InputError(
                f"the {name} of potential {type(potential).__name__} must be elementwise"
            )
        errors = np.nan_to_num(np.abs(actual - expected) / (1 + np.abs(expected)), nan=np.inf)
        if errors[index := errors.argmax()] > 1e-4:
            raise InputError(
                f"the {name} of potential {type(potential).__name__} is {actual[index]:.6g} at "
                f"s={s[index]:.4g}, but differencing its {lower} gives {expected[index]:.6g}"
            )
