"""The array backend: NumPy on the CPU, or CuPy on an NVIDIA GPU."""

import sys
from types import ModuleType
from typing import Literal

import numpy as np

from scenestats.errors import InputError

Device = Literal["cpu", "cuda"]


def get_array_module(device: Device) -> ModuleType:
    """Return the array module of ``device``. Raise ``InputError`` if it is unavailable."""
    if device == "cpu":
        return np
    if device != "cuda":
        raise InputError(f"device={device!r} must be 'cpu' or 'cuda'")
    try:
        import cupy

        cupy.cuda.Device().synchronize()
    except ImportError:
        raise InputError(
            "device='cuda' requires CuPy; install scenestats[cuda], or use 'cpu'"
        ) from None
    except RuntimeError as error:
        raise InputError(f"device='cuda' but no GPU is available ({error}); use 'cpu'") from None
    return cupy


def infer_array_module(array: np.ndarray) -> ModuleType:
    """Return the module that ``array`` belongs to."""
    return np if isinstance(array, np.ndarray) else sys.modules["cupy"]


def to_host(array: np.ndarray) -> np.ndarray:
    """Return ``array`` as a NumPy array."""
    xp = infer_array_module(array)
    return array if xp is np else xp.asnumpy(array)


def dot_rows(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """``numpy.vecdot``, which CuPy lacks."""
    return np.vecdot(a, b) if infer_array_module(a) is np else (a * b).sum(axis=-1)
