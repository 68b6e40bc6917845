"""Sampling a large heavy-tailed field, with Hamiltonian moves of its local contrast.

Contrast that varies over a distance ℓ takes about ℓ² ordinary moves to form. A move x → x·exp(h),
with h a smooth field, forms it at every distance at once. The fields h are a group, so a
Hamiltonian trajectory from h = 0 on V(x·exp(h)) − Σh leaves exp(−V) invariant.
"""

from typing import NamedTuple

import numpy as np

from scenestats.errors import InputError
from scenestats.numerics.parallel import ParallelMap
from scenestats.numerics.spectra import (
    LAPLACIAN,
    apply_frequency_response,
    compute_frequency_response,
)
from scenestats.potentials.field import FieldEnergy
from scenestats.sampling.hamiltonian import Chains

MAX_PIXELS = 1_200_000  # which take minutes
MOVE_COUNT = 120
PIXEL_STEPS, MODULATION_STEPS = 14, 5  # leapfrog steps in the two kinds of move
CUTOFF_FREQUENCY = 0.5  # of h, in radians a pixel


class ParallelEnergy(NamedTuple):
    """V, evaluated on a thread pool."""

    energy: FieldEnergy
    parallel_map: ParallelMap

    def compute_values(self, batch: np.ndarray) -> np.ndarray:
        return self.energy.compute_values(batch, self.parallel_map)

    def compute_gradients(self, batch: np.ndarray) -> np.ndarray:
        return self.energy.compute_gradients(batch, self.parallel_map)


class ModulationEnergy(NamedTuple):
    """V(x·exp(h)) − Σh as a function of u, where h is u filtered by ``gains``, for one chain."""

    target: ParallelEnergy
    image: np.ndarray  # x: ([channels,] rows, columns, 1)
    gains: np.ndarray

    def modulate_image(self, u: np.ndarray) -> np.ndarray:
        return self.image * np.exp(self._apply_filter(u))

    def compute_values(self, u: np.ndarray) -> np.ndarray:
        log_jacobian = self._apply_filter(u).mean(dtype=float) * self.image.size
        return self.target.compute_values(self.modulate_image(u)) - log_jacobian

    def compute_gradients(self, u: np.ndarray) -> np.ndarray:
        image = self.modulate_image(u)
        terms = image * self.target.compute_gradients(image) - 1
        return self._apply_filter(terms.reshape(-1, *u.shape).sum(axis=0))

    def _apply_filter(self, u: np.ndarray) -> np.ndarray:
        return apply_frequency_response(u[..., 0], self.gains)[..., None]


def run_modulated_chain(
    shape: tuple[int, ...],
    energy: FieldEnergy,
    rng: np.random.Generator,
    parallel_map: ParallelMap = map,
) -> np.ndarray:
    """Return the last state ``([channels,] rows, columns)`` of a chain that starts at noise."""
    if shape[-2] * shape[-1] > MAX_PIXELS:
        raise InputError(
            f"a sample of a student or pooled MRF has at most {MAX_PIXELS:,} pixels with its "
            f"margin, not {shape[-1]}×{shape[-2]}; give a size up to 1024×1024"
        )
    squared_frequencies = compute_frequency_response(LAPLACIAN, shape).clip(0)
    gains = np.exp(-squared_frequencies / (2 * CUTOFF_FREQUENCY**2))
    gains /= np.sqrt(squared_frequencies + (np.pi / min(shape[-2:])) ** 2)
    target, origin = ParallelEnergy(energy, parallel_map), np.zeros((*shape[-2:], 1), np.float32)
    pixels, contrast = (
        Chains(rng.standard_normal((*shape, 1), np.float32), rng),
        Chains(origin, rng),
    )
    values = target.compute_values(pixels.states)
    for index in range(MOVE_COUNT):
        rate = 0.1 + 4 / (3 + index)
        values = pixels.move_hamiltonian(target, values, rate, PIXEL_STEPS)
        modulation, contrast.states = ModulationEnergy(target, pixels.states, gains), origin
        contrast.move_hamiltonian(modulation, values, rate, MODULATION_STEPS)
        pixels.states = modulation.modulate_image(contrast.states)
        values = target.compute_values(pixels.states)
    return pixels.states[..., 0]
