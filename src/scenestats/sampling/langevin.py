"""Sampling a Markov random field by underdamped Langevin dynamics.

The integrator is Leimkuhler and Matthews's BAOAB splitting:

    v ← v − h M⁻¹ ∇V(z),   z ← z + ½hv,   v ← cv + √(1 − c²) M^−½ ξ,   z ← z + ½hv

The mass M is diagonal in frequency and bounds the Hessian of V, so one step size suits every
model, frequency and image size. There is no Metropolis test, whose acceptance rate would fall with
the image size. Samples are exact for a Gaussian field, and otherwise have a bias of order h².
"""

import math

import numpy as np

from scenestats.numerics.parallel import ParallelMap
from scenestats.numerics.spectra import apply_frequency_response
from scenestats.potentials.field import FieldEnergy

STEP_SIZE, MOMENTUM_DECAY = 1.0, 0.7  # h and c


def run_langevin(
    start: np.ndarray,
    energy: FieldEnergy,
    n_steps: int,
    rng: np.random.Generator,
    parallel_map: ParallelMap = map,
) -> np.ndarray:
    """Advance a chain on exp(−V) from the image ``start``. The mean of each plane is conserved."""
    mass = energy.compute_curvature_bound(start.shape)
    inverse_mass = 1 / np.maximum(mass, 1e-4 * mass.mean())  # the filters may omit a frequency
    inverse_mass[0] = 0

    def sample_velocity() -> np.ndarray:
        noise = rng.standard_normal(start.shape, np.float32)
        return apply_frequency_response(noise, np.sqrt(inverse_mass))

    image, velocity = start.copy(), sample_velocity()
    for step in range(n_steps):
        force = apply_frequency_response(energy.compute_gradient(image, parallel_map), inverse_mass)
        velocity -= (STEP_SIZE if step else STEP_SIZE / 2) * force
        image += STEP_SIZE / 2 * velocity
        velocity = MOMENTUM_DECAY * velocity + math.sqrt(1 - MOMENTUM_DECAY**2) * sample_velocity()
        image += STEP_SIZE / 2 * velocity
    return image
