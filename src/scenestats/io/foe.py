"""Read Roth and Black's Fields of Experts filters, in the format that Ceres Solver ships."""

from pathlib import Path

import numpy as np

from scenestats.errors import InputError
from scenestats.io.files import PathLike


def read_foe(path: PathLike) -> tuple[np.ndarray, np.ndarray]:
    """Return the filters (K, size, size) and weights α (K,) of a ``.foe`` file.

    A filter f adds α·log(1 + ½(f·x)²) to the energy at every position, on grey levels 0 to 255.
    The file is whitespace-separated numbers: the size and K, each coefficient's column, each
    coefficient's row, the weights, then the coefficients of one filter after another.
    """
    try:
        tokens = Path(path).expanduser().read_text(encoding="utf-8-sig").split()
        size, n_filters = int(tokens[0]), int(tokens[1])
        area = size * size
        columns, rows = np.array(tokens[2 : 2 + 2 * area], int).reshape(2, area)
        values = np.asarray_chkfinite(tokens[2 + 2 * area :], np.float32)
        coefficients = values[n_filters:].reshape(n_filters, area)
        filters = np.zeros((n_filters, size, size), np.float32)
        filters[:, rows, columns] = coefficients
    except (OSError, ValueError, IndexError) as error:
        raise InputError(f"{path} cannot be read ({error}); give a complete .foe file") from error
    return filters, values[:n_filters]
