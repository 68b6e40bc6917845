"""The Laplace potential."""

import numpy as np

from scenestats.potentials.base import Potential


class Laplace(Potential):
    """φ(s) = |s|. It is not differentiable at 0, so only sparse coding accepts it."""

    max_curvature = 0.0  # a proximal step does not limit the step size

    def compute_value(self, s: np.ndarray) -> np.ndarray:
        return np.abs(s)

    def compute_derivative(self, s: np.ndarray) -> np.ndarray:
        return np.sign(s)

    def compute_shrinkage(
        self, s: np.ndarray, previous: np.ndarray, step: float, scale: float
    ) -> np.ndarray:
        return s.clip(-step, step)  # soft thresholding
