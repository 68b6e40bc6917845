"""The unconstrained parameters of a product of experts, as the optimiser sees them."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np

from scenestats.numerics.backend import Device, dot_rows, get_array_module
from scenestats.objectives.gradients import EnergyLoss
from scenestats.optimization.adam import Arrays
from scenestats.optimization.constraints import normalise_rows
from scenestats.potentials.base import Potential
from scenestats.potentials.field import FieldEnergy
from scenestats.potentials.pooled import Pooled

LearnedPotential = Literal["student", "pooled"]

# The sum of a pool's gains is bounded, so responses below 1 / √MAX_GAIN are in the quadratic part
# of the potential. That is about the rounding noise of a whitened 8-bit image. Without a bound,
# exactly flat regions drive the gains to infinity.
MAX_GAIN, MIN_GAIN = 1e4, 1e-4
# Each filter keeps this share of every pool's gain, divided by the number of filters. A pool of one
# filter has a narrow well even at high contrast, which slows every sampler and gains no likelihood.
MIN_SHARE = 0.016
INITIAL_GAIN = 100.0
INITIAL_DIAGONAL = 0.2  # the fraction of a pool's initial gain that is on its own filter
INITIAL_EXPONENT = 0.8  # Σα for each value of an image; at 0.5 the energy is scale-invariant
INITIAL_PRECISION, MIN_PRECISION = 1e-2, 1e-4
RATE_FACTORS = {"log_weights": 0.5, "log_gains": 2.0, "log_precision": 3.0}


@dataclass(frozen=True, kw_only=True)
class ExpertsConfig:
    potential: Potential | LearnedPotential
    shape: tuple[int, ...]  # of the filter bank
    total_weight: float | None  # the initial Σα of a fixed potential; None fixes every α at 1
    unit_norm: bool
    device: Device


class ExpertsParameters:
    """Random initial filters, and the logarithms of the weights α, gains H and precision ε.

    With a square ``basis``, the parameters are each filter's coefficients in it, and the
    unit-norm constraint applies to those.
    """

    def __init__(
        self, config: ExpertsConfig, rng: np.random.Generator, basis: np.ndarray | None = None
    ) -> None:
        self.config, self.xp = config, get_array_module(config.device)
        self.basis = None if basis is None else self.xp.asarray(basis)
        count, total_weight = config.shape[0], config.total_weight
        rows = rng.standard_normal((count, math.prod(config.shape[1:])), np.float32)
        self.arrays: Arrays = {"rows": self.xp.asarray(rows)}
        normalise_rows(self.arrays["rows"])
        if isinstance(config.potential, str):
            total_weight = total_weight and INITIAL_EXPONENT * math.prod(config.shape[1:-2])
            shares = np.ones(count)
            if config.potential == "pooled":
                shares = (1 - INITIAL_DIAGONAL) / count * rng.lognormal(0, 0.5, (count, count))
                shares += INITIAL_DIAGONAL * np.eye(count)
            self.arrays["log_gains"] = np.log(INITIAL_GAIN * shares).astype(np.float32)
            self.arrays["log_precision"] = np.log(np.full(1, INITIAL_PRECISION, np.float32))
        log_weight = np.log(total_weight / count if total_weight else 1)
        self.arrays["log_weights"] = self.xp.full(count, log_weight, np.float32)

    def get_energy(self) -> FieldEnergy:
        """Return the energy at the current parameters."""
        arrays, potential = self.arrays, self.config.potential
        rows = arrays["rows"] if self.basis is None else arrays["rows"] @ self.basis
        filters, weights = rows.reshape(self.config.shape), self.xp.exp(arrays["log_weights"])
        if not isinstance(potential, str):
            return FieldEnergy(filters, weights, potential)
        precision = math.exp(arrays["log_precision"][0])
        return FieldEnergy(filters, weights, Pooled(np.exp(arrays["log_gains"])), precision)

    def convert_gradients(self, energy: FieldEnergy, loss: EnergyLoss) -> Arrays:
        """Apply the chain rule, from the gradients of ``energy`` to those of ``arrays``."""
        rows = self.arrays["rows"]
        gradients = {"rows": loss.filters.reshape(rows.shape)}
        if self.basis is not None:
            gradients["rows"] = gradients["rows"] @ self.basis.T
        if self.config.unit_norm:  # Adam rescales each entry, so the radial part is removed first
            gradients["rows"] -= dot_rows(gradients["rows"], rows)[:, None] * rows
        if self.config.total_weight:
            gradients["log_weights"] = energy.weights * loss.weights
        if isinstance(energy.potential, Pooled):
            gradients["log_gains"] = energy.potential.gains * loss.gains
            gradients["log_precision"] = np.exp(self.arrays["log_precision"]) * loss.precision
        return gradients

    def project(self) -> None:
        """Restore the constraints, in place."""
        if self.config.unit_norm:
            normalise_rows(self.arrays["rows"])
        if "log_gains" in self.arrays:
            pools = self.arrays["log_gains"].reshape(self.config.shape[0], -1)
            floors = np.log(MIN_SHARE * np.exp(pools).mean(axis=1, keepdims=True))
            np.maximum(pools, floors, out=pools)
            pools -= np.log(np.exp(pools).sum(axis=1, keepdims=True) / MAX_GAIN).clip(0)
            for name, minimum in (("log_gains", MIN_GAIN), ("log_precision", MIN_PRECISION)):
                np.maximum(self.arrays[name], math.log(minimum), out=self.arrays[name])
