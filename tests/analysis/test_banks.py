import numpy as np
import pandas as pd
import pytest

from scenestats.analysis.banks import (
    compute_participation_ratio,
    find_nearest_copies,
    select_usable_fits,
)


def test_poor_dead_and_blob_filters_are_excluded():
    table = pd.DataFrame(
        {"r2": [0.9, 0.6, 0.9, 0.9], "dead": [False, False, True, False]}
        | {"frequency": [1, 1, 1, np.nan]}
    )
    assert list(select_usable_fits(table, 0.7).index) == [0]


def test_shifted_and_negated_copies_are_found():
    rng = np.random.default_rng(0)
    pattern, bank = rng.normal(size=(4, 4)), np.zeros((3, 8, 8))
    bank[0, :4, :4], bank[1, 3:7, 4:], bank[2] = pattern, -2 * pattern, rng.normal(size=(8, 8))
    matches = find_nearest_copies(bank)
    assert matches[:2] == pytest.approx(1) and matches[2] < 0.5


def test_participation_ratio_is_the_fraction_of_nonzero_pixels():
    assert compute_participation_ratio(np.array([np.eye(4), np.ones((4, 4))])) == pytest.approx(
        [0.25, 1]
    )
