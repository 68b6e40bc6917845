"""The potential of Student's t distribution."""

from dataclasses import dataclass

import numpy as np

from scenestats.potentials.base import Potential


@dataclass(frozen=True)
class StudentT(Potential):
    """φ(s) = ½(ν + 1) log(1 + s²/ν), with ν = ``dof``. ν = 1 gives the Cauchy density."""

    dof: float

    def compute_value(self, s: np.ndarray) -> np.ndarray:
        return (self.dof + 1) / 2 * np.log1p(s * s / self.dof)

    def compute_derivative(self, s: np.ndarray) -> np.ndarray:
        return (self.dof + 1) * s / (self.dof + s * s)

    def compute_second_derivative(self, s: np.ndarray) -> np.ndarray:
        squares = s * s
        return (self.dof + 1) * (self.dof - squares) / np.square(self.dof + squares)

    def compute_third_derivative(self, s: np.ndarray) -> np.ndarray:
        denominator = self.dof + s * s
        return 2 * (self.dof + 1) * s * (1 - 4 * self.dof / denominator) / np.square(denominator)
