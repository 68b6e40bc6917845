"""MATLAB's ``.mat`` formats: versions 4 to 7 through SciPy, and 7.3 (HDF5) through h5py."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from scenestats.errors import InputError
from scenestats.io.pixels import StoredImage, as_real_array, check_image_size
from scenestats.io.stacks import split_stack

if TYPE_CHECKING:
    import h5py

# MATLAB may store values in a narrower type than their class, such as whole doubles in uint8.
_CLASS_DTYPES = {
    "double": "float64",
    "sparse": "float64",
    "single": "float32",
    "logical": "bool",
    **{f"{sign}int{bits}": f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)},
}
Variables = dict[str, tuple[tuple[int, ...], str]]  # name: (shape, class)


def decode(path: Path) -> Iterator[StoredImage]:
    """Yield the image in the file's only matrix, or each image of a stack."""
    return split_stack(read_array(path), str(path), matlab=True)


def read_array(path: Path, variable: str | None = None) -> np.ndarray:
    """Read ``variable``, by default the only numeric matrix, dense and in its class's dtype."""
    from scipy.io.matlab import matfile_version

    is_hdf5 = matfile_version(str(path))[0] == 2
    variables = (_list_hdf5_variables if is_hdf5 else _list_v5_variables)(path)
    variable = _select_variable(path, variables, variable)
    shape, class_name = variables[variable]
    if len(shape) == 2:
        check_image_size(path, *shape)
    values = (_read_hdf5_variable if is_hdf5 else _read_v5_variable)(path, variable)
    return as_real_array(values, str(path)).astype(_CLASS_DTYPES[class_name], copy=False)


def _select_variable(path: Path, variables: Variables, variable: str | None) -> str:
    numeric = [name for name, (_, class_name) in variables.items() if class_name in _CLASS_DTYPES]
    matrices = [name for name in numeric if sum(side > 1 for side in variables[name][0]) > 1]
    if variable is None and len(matrices) == 1:
        return matrices[0]
    if variable not in numeric:
        listing = ", ".join(f"{name!r} {shape} {kind}" for name, (shape, kind) in variables.items())
        raise InputError(
            f"{path} holds the variables {listing or '(none)'}; save one numeric matrix on its "
            "own (or, for a filter bank, select it with --variable)"
        )
    return variable


def _list_v5_variables(path: Path) -> Variables:
    from scipy.io import whosmat

    return {name: (shape, class_name) for name, shape, class_name in whosmat(str(path))}


def _read_v5_variable(path: Path, variable: str) -> object:
    from scipy.io import loadmat

    # mat_dtype=True would drop the imaginary part of complex values.
    return loadmat(str(path), variable_names=[variable], spmatrix=False)[variable]


def _list_hdf5_variables(path: Path) -> Variables:
    import h5py

    variables: Variables = {}
    with h5py.File(path, locking=False) as file:
        for name, node in file.items():
            if "MATLAB_class" not in node.attrs:
                continue
            class_name = np.bytes_(node.attrs["MATLAB_class"]).decode()
            variables[name] = _get_hdf5_shape(node), class_name
    return variables


def _get_hdf5_shape(node: "h5py.Dataset | h5py.Group") -> tuple[int, ...]:
    if "MATLAB_sparse" in node.attrs:
        return int(node.attrs["MATLAB_sparse"]), len(node["jc"]) - 1
    return getattr(node, "shape", ())[::-1]


def _read_hdf5_variable(path: Path, variable: str) -> object:
    import h5py
    from scipy.sparse import csc_array

    with h5py.File(path, locking=False) as file:
        node = file[variable]
        if "MATLAB_sparse" not in node.attrs:
            return node[()].T  # MATLAB is column-major, so HDF5 has the axes reversed.
        shape = _get_hdf5_shape(node)
        matrix = csc_array(
            tuple(np.array(node.get(key, [])) for key in ("data", "ir", "jc")), shape
        )
        matrix.check_format()
        return matrix
