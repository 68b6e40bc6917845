"""Read the array in a NumPy or MATLAB file."""

import numpy as np

from scenestats.io.codecs import matlab, npy
from scenestats.io.files import PathLike, open_input


def read_array(path: PathLike, variable: str | None = None) -> np.ndarray:
    """Read a ``.npy`` file, or the only matrix (or the named one) in a ``.mat`` file."""
    with open_input(path, "a .npy or .mat file") as path:
        if path.suffix.lower() == ".mat":
            return matlab.read_array(path, variable)
        return npy.read_array(path)
