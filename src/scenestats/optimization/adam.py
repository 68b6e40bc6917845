"""The Adam optimiser (Kingma and Ba, 2015)."""

import math

import numpy as np

Arrays = dict[str, np.ndarray]


class Adam:
    """Updates the arrays of ``parameters`` in place."""

    def __init__(self, parameters: Arrays, *, decays: tuple[float, float] = (0.9, 0.99)) -> None:
        self.parameters, self.decays = parameters, decays
        self.means = {name: np.zeros_like(value) for name, value in parameters.items()}
        self.squares = {name: np.zeros_like(value) for name, value in parameters.items()}

    def update_parameter(self, name: str, gradient: np.ndarray, rate: float, step: int) -> None:
        """Apply update number ``step``, counted from 1, to one parameter."""
        first, second = self.decays
        mean, square = self.means[name], self.squares[name]
        buffer = gradient - mean
        buffer *= 1 - first
        mean += buffer
        np.square(gradient, out=buffer)
        buffer += 1e-24  # avoids division by zero, and slow subnormal arithmetic
        buffer -= square
        buffer *= 1 - second
        square += buffer
        np.divide(mean, np.sqrt(square, out=buffer), out=buffer)
        buffer *= rate * (math.sqrt(1 - second**step) / (1 - first**step))
        self.parameters[name] -= buffer
