"""The MRF chapter's tests between models, on tables where the answer is planted."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from scenestats.studies.mrf.comparisons import compare_models


def sample_fits(shifts, seed=0):
    rng = np.random.default_rng(seed)
    runs = [
        pd.DataFrame(
            rng.normal(shift, 1 + shift / 4, (300, 3)), columns=["length", "width", "frequency"]
        ).assign(model=model, seed=seed)
        for (model, shift), seed in product(shifts.items(), range(6))
    ]
    return pd.concat(runs, ignore_index=True)


@pytest.mark.parametrize("unit", ["run", "filter"])
def test_t_tests_match_scipy(unit):
    table = sample_fits({"fastica": 0, "ica": 0.07, "overcomplete": 0.14, "mrf": 0.5})
    tests = compare_models(table, unit)
    assert len(tests) == 18
    samples = table.groupby(["model", "seed"]).mean().reset_index() if unit == "run" else table
    for test in tests.itertuples():
        pair = (samples[test.measure][samples["model"] == m] for m in (test.first, test.second))
        expected = stats.ttest_ind(*pair, equal_var=False)
        assert (test.t, test.p) == pytest.approx((expected.statistic, expected.pvalue))
        assert test.differs == (expected.pvalue < 0.05 / 18)
        assert test.differs_paper == (expected.pvalue < 0.05 / 3)
        assert test.differs == (test.corrected_low * test.corrected_high > 0)
