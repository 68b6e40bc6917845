"""Nesterov's accelerated gradient method."""

from collections.abc import Callable

import numpy as np


def minimise_accelerated(
    start: np.ndarray, apply_step: Callable[[np.ndarray, int], np.ndarray], n_steps: int
) -> np.ndarray:
    """Iterate x ← apply_step(y, k), y ← x + k / (k + 3) · (x − x_previous), and return x.

    ``apply_step`` returns a new array after one gradient step, which may be preconditioned or
    proximal; a proximal step makes this FISTA.
    """
    current, extrapolated = start, start.copy()
    for step in range(n_steps):
        updated = apply_step(extrapolated, step)
        np.subtract(updated, current, out=extrapolated)
        extrapolated *= step / (step + 3)
        extrapolated += updated
        current = updated
    return current
