"""The position and extent of filters from their moments, which need no fit.

The moments are taken under w⁴. Under w², a weak noise floor over the whole frame would dominate.
"""

import numpy as np
import pandas as pd


def compute_offsets(filters: np.ndarray) -> np.ndarray:
    """Return the row and column of each pixel from its filter's centre, ``(2, *shape)``."""
    positions = np.indices(filters.shape[1:])[:, None]
    return positions - _average_over_pixels(positions, filters)[..., None, None]


def measure_extent(filters: np.ndarray, orientations: np.ndarray) -> pd.DataFrame:
    """Return ``moment_length`` and ``moment_width``, along and across the bars, in pixels.

    Both are twice the standard deviation under w⁴, which equals that of a Gaussian envelope.
    ``orientations`` are those of the waves, in radians.
    """
    rows, columns = compute_offsets(filters)
    cos, sin = (function(orientations)[:, None, None] for function in (np.cos, np.sin))
    axes = {"moment_length": rows * cos - columns * sin, "moment_width": columns * cos + rows * sin}
    return pd.DataFrame(
        {name: 2 * np.sqrt(_average_over_pixels(u**2, filters)) for name, u in axes.items()}
    )


def _average_over_pixels(values: np.ndarray, filters: np.ndarray) -> np.ndarray:
    weights = filters.astype(float) ** 4
    return (values * weights).sum((-2, -1)) / weights.sum((1, 2)).clip(1e-300)
