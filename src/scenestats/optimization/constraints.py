"""The constraint that each row of a matrix has unit norm."""

import numpy as np

from scenestats.numerics.backend import dot_rows


def normalise_rows(matrix: np.ndarray) -> None:
    """Scale each row to unit norm, in place."""
    matrix /= np.sqrt(dot_rows(matrix, matrix))[:, None]
