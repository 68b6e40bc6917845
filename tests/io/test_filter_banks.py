"""Every axis order gives the same filters, from a file and from Python, or raises a question."""

import numpy as np
import pytest
from scipy.io import savemat

from scenestats.errors import InputError
from scenestats.io.filter_banks import arrange_filters, read_filter_bank

RNG = np.random.default_rng(0)
GREY, COLOR = RNG.normal(size=(7, 6, 6)), RNG.normal(size=(7, 6, 6, 3))
MOVIES, RECTANGLES = RNG.normal(size=(7, 4, 6, 6)), RNG.normal(size=(20, 18, 32))
MATLAB_COLUMNS = np.moveaxis(GREY, 0, 2).reshape(36, 7, order="F")


@pytest.mark.parametrize(
    ("stored", "options", "expected"),
    [
        (GREY, {}, GREY),
        (np.moveaxis(GREY, 0, 2), {}, GREY),
        (GREY[:, None], {}, GREY),
        (GREY[..., None], {}, GREY),
        (np.moveaxis(GREY, 0, 2)[:, :, None], {}, GREY),
        (GREY.reshape(7, 36), {"order": "row"}, GREY),
        (MATLAB_COLUMNS, {"order": "column"}, GREY),
        (MATLAB_COLUMNS.T, {"order": "column", "layout": "first"}, GREY),
        (MATLAB_COLUMNS, {"layout": "single"}, MATLAB_COLUMNS),
        (RECTANGLES[0], {}, RECTANGLES[0]),
        (RECTANGLES, {"layout": "first"}, RECTANGLES),
        (np.moveaxis(RECTANGLES, 0, 2), {"layout": "last"}, RECTANGLES),
        (COLOR, {}, COLOR),
        (np.moveaxis(COLOR, 3, 1), {"extra_axis": "color"}, COLOR),
        (np.moveaxis(COLOR, 0, 3), {"extra_axis": "color"}, COLOR),
        (MOVIES, {}, MOVIES),
        (MOVIES.transpose(2, 3, 1, 0), {}, MOVIES),
    ],
)
def test_files_and_arrays_give_the_same_filters(tmp_path, stored, options, expected):
    np.save(tmp_path / "a.npy", stored)
    savemat(tmp_path / "a.mat", {"A": stored, "steps": 100})
    arranged = arrange_filters(stored, **options)
    np.testing.assert_array_equal(arranged.squeeze(), expected)
    assert arranged.shape[1] == (4 if expected is MOVIES else 1)
    assert arranged.shape[4] == (3 if expected is COLOR else 1)
    for path in tmp_path.iterdir():
        np.testing.assert_array_equal(read_filter_bank(path, **options), arranged)


@pytest.mark.parametrize(
    ("shape", "question"),
    [
        ((144, 20), "layout.last or single.*order"),
        ((64, 64), "layout.first or last or single.*order"),
        ((20, 18, 32), "layout.first or last"),
        ((18, 32, 5), "layout.first or last"),
        ((6, 6, 3, 10), "extra.axis"),
        ((10, 3, 3, 3), "extra.axis"),
    ],
)
def test_ambiguous_shape_raises_a_question_for_files_and_arrays(tmp_path, shape, question):
    np.save(tmp_path / "a.npy", np.ones(shape))
    with pytest.raises(InputError, match=f"ambiguous.*--{question}"):
        read_filter_bank(tmp_path / "a.npy")
    with pytest.raises(InputError, match=f"ambiguous.*{question}"):
        arrange_filters(np.ones(shape))


@pytest.mark.parametrize(
    ("shape", "expected"),
    [
        ((8, 8, 8), (8, 1, 8, 8, 1)),
        ((5, 18, 32), (5, 1, 18, 32, 1)),
        ((16, 16), (1, 1, 16, 16, 1)),
        ((8, 8, 8, 3), (8, 1, 8, 8, 3)),
        ((10, 3, 6, 6), (10, 3, 6, 6, 1)),
    ],
)
def test_only_arrays_default_to_the_estimators_axis_order(tmp_path, shape, expected):
    assert arrange_filters(np.ones(shape)).shape == expected
    np.save(tmp_path / "a.npy", np.ones(shape))
    with pytest.raises(InputError, match="ambiguous"):
        read_filter_bank(tmp_path / "a.npy")


@pytest.mark.parametrize(
    ("filters", "options", "message"),
    [
        (np.ones(7), {}, r"shape \(7,\)"),
        (np.ones((0, 4, 4)), {}, r"shape \(0, 4, 4\)"),
        (np.ones((7, 10)), {"order": "row"}, "order=row"),
        (GREY * 1j, {}, "complex128"),
        (GREY, {"layout": "middle"}, "layout='middle'"),
        ([np.ones((2, 2)), np.ones((3, 3))], {}, "different shapes"),
    ],
)
def test_invalid_filters_raise_input_error(filters, options, message):
    with pytest.raises(InputError, match=message):
        arrange_filters(filters, **options)
