"""A MATLAB variable is read by its class, in every version of the format."""

import h5py
import numpy as np
import pytest
from scipy.io import savemat
from scipy.sparse import csc_array, issparse

from scenestats.errors import InputError
from scenestats.io.arrays import read_array
from scenestats.io.images import read_image

LEVELS = np.random.default_rng(0).integers(200, size=(6, 9))
CLASS_NAMES = {"float64": "double", "float32": "single", "bool": "logical"}


def save_hdf5(path, variables):
    with h5py.File(path, "w", userblock_size=512) as file:
        for name, values in variables.items():
            storage = np.uint8 if values.dtype == bool else values.dtype
            if issparse(values):
                node = file.create_group(name)
                node.attrs["MATLAB_sparse"] = np.uint64(values.shape[0])
                node["data"] = values.data.astype(storage)
                node["ir"], node["jc"] = np.uint64(values.indices), np.uint64(values.indptr)
            else:
                node = file.create_dataset(name, data=values.T.astype(storage))
            class_name = CLASS_NAMES.get(values.dtype.name, values.dtype.name)
            node.attrs["MATLAB_class"] = np.bytes_(class_name)
        file.create_group("#refs#")
    with path.open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\x00\x02IM")


@pytest.mark.parametrize("save", [savemat, save_hdf5])
@pytest.mark.parametrize(
    "values",
    [
        LEVELS.astype(float),
        LEVELS.astype(np.float32),
        LEVELS.astype(np.uint16),
        LEVELS > 100,
        np.dstack([LEVELS, LEVELS + 1, LEVELS + 2]).astype(np.uint8),
        csc_array(LEVELS * (LEVELS > 100.0) / 7),
        csc_array(LEVELS > 100),
    ],
)
def test_variable_keeps_its_class_and_axes(tmp_path, save, values):
    save(tmp_path / "a.mat", {"x": values, "scalar": np.ones((1, 1))})
    expected = values.toarray() if issparse(values) else values
    np.testing.assert_array_equal(read_array(tmp_path / "a.mat"), expected, strict=True)


def test_doubles_in_integer_storage_are_not_rescaled(tmp_path):
    path = tmp_path / "a.mat"
    savemat(path, {"x": LEVELS.astype(np.uint8)})
    # The first variable's array flags are followed by its class: 9 is uint8, and 6 is double.
    flags_tag = np.uint32([6, 8]).tobytes()
    path.write_bytes(path.read_bytes().replace(flags_tag + b"\x09", flags_tag + b"\x06", 1))
    np.testing.assert_array_equal(read_image(path), LEVELS)


def test_text_and_cell_arrays_are_not_images(tmp_path):
    others = {"names": np.array(["ab", "cd"]), "cells": np.full((2, 2), 1.0, object)}
    savemat(tmp_path / "a.mat", {"x": LEVELS / 200, **others})
    np.testing.assert_allclose(read_image(tmp_path / "a.mat"), LEVELS / 200, atol=1e-6)
    savemat(tmp_path / "a.mat", others)
    with pytest.raises(InputError, match=r"'cells' \(2, 2\) cell"):
        read_image(tmp_path / "a.mat")


def test_complex_values_are_rejected(tmp_path):
    savemat(tmp_path / "a.mat", {"x": LEVELS * 1j})
    with pytest.raises(InputError, match="complex"):
        read_image(tmp_path / "a.mat")
