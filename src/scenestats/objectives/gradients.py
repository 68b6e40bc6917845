"""The loss and parameter gradients that the objectives of a product of experts return."""

from typing import NamedTuple, Protocol

import numpy as np

from scenestats.numerics.parallel import ParallelMap
from scenestats.potentials.field import FieldEnergy


class EnergyLoss(NamedTuple):
    """A loss, and its gradient in each parameter of a ``FieldEnergy`` that it depends on."""

    value: float
    filters: np.ndarray
    weights: np.ndarray
    gains: np.ndarray | float = 0.0
    precision: float = 0.0


class Objective(Protocol):
    def __call__(
        self, energy: FieldEnergy, tiles: np.ndarray, /, *, parallel_map: ParallelMap = map
    ) -> EnergyLoss:
        """Evaluate ``tiles`` ``(n, [channels,] rows, columns)``."""
