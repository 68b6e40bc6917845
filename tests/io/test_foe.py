import numpy as np
import pytest

from scenestats.errors import InputError
from scenestats.io.foe import read_foe

TEXT = "2 2\n0 0 1 1\n0 1 0 1\n\n0.5 2e-1\n1 2 3 4\n5 6 7 8\n"


def test_coefficients_are_placed_at_their_offsets(tmp_path):
    (tmp_path / "a.foe").write_text(TEXT)
    filters, weights = read_foe(tmp_path / "a.foe")
    np.testing.assert_array_equal(filters, [[[1, 3], [2, 4]], [[5, 7], [6, 8]]])
    np.testing.assert_allclose(weights, [0.5, 0.2])


@pytest.mark.parametrize("text", ["", TEXT[:-4], TEXT.replace("7", "nan"), "hello there"])
def test_invalid_file_error_names_the_file(tmp_path, text):
    (tmp_path / "a.foe").write_text(text)
    with pytest.raises(InputError, match=r"a\.foe"):
        read_foe(tmp_path / "a.foe")


def test_published_filters_have_zero_mean(shared_data):
    filters, weights = read_foe(shared_data / "foe" / "5x5.foe")
    assert filters.shape == (24, 5, 5)
    assert (weights > 0).all()
    np.testing.assert_allclose(filters.sum(axis=(1, 2)), 0, atol=0.02)
