"""Model files of format 1 load and give the outputs of the commit that wrote them."""

import json
import runpy
from pathlib import Path

import numpy as np
import pytest

import scenestats as ss

FIXTURES = Path(__file__).with_name("format1")
KINDS = [
    *("MRF", "FastICA", "ScoreMatchingICA", "SparseCoding", "TopographicICA", "Bubbles"),
    *("GaussianScaleMixture", "DenoisingMRF"),
]
compute_outputs = runpy.run_path(FIXTURES.with_name("create_fixtures.py"))["compute_outputs"]


def read_arrays(path):
    with np.load(path) as file:
        return dict(file)


@pytest.mark.parametrize(
    ("kind", "output"),
    [(kind, name) for kind in KINDS for name in read_arrays(FIXTURES / f"{kind}.expected.npz")],
)
def test_format_1_model_gives_archived_output(kind, output):
    model = ss.load(FIXTURES / f"{kind}.npz")
    assert type(model) is getattr(ss, kind)
    expected = read_arrays(FIXTURES / f"{kind}.expected.npz")[output]
    actual = compute_outputs(model, read_arrays(FIXTURES / "inputs.npz"))[output]()
    assert np.shape(actual) == expected.shape
    # Iterative solvers accumulate float32 rounding, which differs between processors.
    np.testing.assert_allclose(actual, expected, rtol=0, atol=1e-3 * np.abs(expected).max())


@pytest.mark.parametrize("kind", KINDS)
def test_resaved_model_keeps_documented_keys_and_values(kind, tmp_path):
    ss.load(FIXTURES / f"{kind}.npz").save(tmp_path / "model.npz")
    original, resaved = read_arrays(FIXTURES / f"{kind}.npz"), read_arrays(tmp_path / "model.npz")
    original_header, header = (json.loads(a.pop("header").item()) for a in (original, resaved))
    assert header.keys() >= original_header.keys()
    assert header["kind"] == kind
    assert header["options"].keys() >= original_header["options"].keys()
    assert set(header["learned"]) == resaved.keys()
    for name, array in original.items():
        np.testing.assert_array_equal(resaved[name], array, err_msg=name)
