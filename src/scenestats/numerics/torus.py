"""Units in row-major order on a square grid with periodic boundaries."""

import math

import numpy as np

from scenestats.errors import InputError


def get_side_length(n_units: int) -> int:
    """Return the number of units along one edge."""
    root = math.isqrt(n_units)
    if root**2 != n_units:
        raise InputError(
            f"n_filters={n_units} must be a square number, such as {root**2} or {(root + 1) ** 2}"
        )
    return root


def compute_distances(n_units: int) -> np.ndarray:
    """Return the Chebyshev distance between each pair of units, (n_units, n_units)."""
    side = get_side_length(n_units)
    positions = np.stack(np.divmod(np.arange(n_units), side))
    offsets = np.abs(positions[:, :, None] - positions[:, None, :])
    return np.minimum(offsets, side - offsets).max(axis=0)


def create_neighbourhoods(n_units: int, pool: int) -> np.ndarray:
    """Return the weights h of uniform ``pool`` × ``pool`` pools. Rows sum to 1."""
    is_neighbour = compute_distances(n_units) <= pool // 2 if pool > 1 else np.eye(n_units)
    return (is_neighbour / is_neighbour.sum(axis=1, keepdims=True)).astype(np.float32)


def centre_neighbourhoods(weights: np.ndarray) -> np.ndarray:
    """Shift each row of (n_units, n_units) so that its own unit is central, (n_units, e, e)."""
    side = get_side_length(len(weights))
    maps = weights.reshape(-1, side, side)
    shifts = side // 2 - np.stack(np.divmod(np.arange(len(maps)), side), axis=1)
    return np.stack([np.roll(m, s, axis=(0, 1)) for m, s in zip(maps, shifts, strict=True)])
