"""Sampling whole images from a Markov random field."""

import numpy as np
from scipy.fft import next_fast_len

from scenestats.errors import InputError, check_range
from scenestats.numerics.parallel import create_thread_pool
from scenestats.potentials.base import Potential
from scenestats.potentials.field import FieldEnergy
from scenestats.preprocessing.whitening import invert_whitening
from scenestats.sampling.langevin import run_langevin
from scenestats.sampling.modulation import run_modulated_chain

LANGEVIN_STEPS = 100
MAX_SIDE = 8192
MARGIN = 32  # sampled and then cropped, so that opposite edges of a sample are independent


def sample_field(
    energy: FieldEnergy, kernel: np.ndarray, shape: tuple[int, int], rng: np.random.Generator
) -> np.ndarray:
    """Sample a whitened image ``([channels,] *shape)``, and invert the whitening ``kernel``."""
    start = np.zeros((*energy.filters.shape[1:-2], *get_padded_shape(shape)), np.float32)
    with create_thread_pool() as parallel_map:
        if isinstance(energy.potential, Potential):
            whitened = run_langevin(start, energy, LANGEVIN_STEPS, rng, parallel_map)
        else:
            whitened = run_modulated_chain(start.shape, energy, rng, parallel_map)
    return invert_whitening(whitened, kernel)[..., : shape[0], : shape[1]]


def get_padded_shape(shape: tuple[int, int]) -> tuple[int, ...]:
    """Validate ``shape``, and return the larger shape that is sampled and cropped to it."""
    if not isinstance(shape, tuple | list | np.ndarray) or np.shape(np.array(shape, object)) != (
        2,
    ):
        raise InputError(f"the sample's shape={shape!r} must be (rows, columns)")
    for side in shape:
        check_range("the sample's side", side, 1, MAX_SIDE)
    return tuple(next_fast_len(int(side) + MARGIN, real=True) for side in shape)
