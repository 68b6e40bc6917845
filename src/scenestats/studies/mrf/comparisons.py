"""The paper's tables of tests between its four models, by run and by filter."""

from collections.abc import Sequence
from itertools import combinations, product

import numpy as np
import pandas as pd
from statsmodels.stats.multitest import multipletests

from scenestats.analysis.banks import select_usable_fits
from scenestats.analysis.hypothesis_tests import SIGNIFICANCE_LEVEL, run_welch_test
from scenestats.studies.mrf.config import MODELS

MEASURES = ("length", "width", "frequency")


def summarise_tuning(gabors: pd.DataFrame, min_r2: float) -> pd.DataFrame:
    """For each size and model: counts of excluded filters, and means and medians of the rest."""
    keys = ["size", "model"]
    groups = gabors.assign(poor=~(gabors["r2"] >= min_r2)).groupby(keys, sort=False)
    counts = groups.agg(filters=("r2", "size"), poor=("poor", "sum"), dead=("dead", "sum"))
    usable = select_usable_fits(gabors, min_r2).groupby(keys, sort=False)
    values = usable[[*MEASURES, "peak_frequency"]].agg(["mean", "median"])
    values.columns = [f"{statistic} {measure}" for measure, statistic in values.columns]
    return counts.assign(used=usable.size()).join(values).reset_index()


def compare_models(
    gabors: pd.DataFrame,
    unit: str = "run",
    measures: Sequence[str] = MEASURES,
    pairs: Sequence[tuple[str, str]] | None = None,
) -> pd.DataFrame:
    """Welch's tests of each measure between each pair of models, on fits of one size.

    A sample is one ``"run"``'s mean or one ``"filter"``. ``effect`` is the first model's mean
    less the second's, in pooled standard deviations between filters, and ``low`` to ``high`` is
    its 95% interval. ``differs`` corrects for all the tests in the table, and ``differs_paper``
    for three, as the paper does. ``equivalent`` is two one-sided tests at ±0.2.
    """
    pairs = pairs or list(combinations(MODELS, 2))
    rows = []
    for pair, measure in product(pairs, measures):
        groups = [gabors[gabors["model"] == model] for model in pair]
        scale = np.sqrt(np.mean([group[measure].var() for group in groups]))
        samples = [
            g.groupby("seed")[measure].mean() if unit == "run" else g[measure] for g in groups
        ]
        first, second = (sample.to_numpy() / scale for sample in samples)
        test_count = len(pairs) * len(measures)
        difference = samples[0].mean() - samples[1].mean()
        rows.append(
            {"unit": unit, "first": pair[0], "second": pair[1], "measure": measure}
            | {"difference": difference, "effect": difference / scale}
            | run_welch_test(first, second, alpha=SIGNIFICANCE_LEVEL, test_count=test_count)
        )
    table = pd.DataFrame(rows)
    return table.assign(
        differs=multipletests(table["p"], SIGNIFICANCE_LEVEL, "bonferroni")[0],
        differs_paper=table["p"] < SIGNIFICANCE_LEVEL / len(MEASURES),
        equivalent=table["p_equivalent"] < SIGNIFICANCE_LEVEL,
    )


def run_all_tests(gabors: pd.DataFrame, min_r2: float) -> pd.DataFrame:
    """:func:`compare_models` at each size, with both units."""
    tables = {
        (size, unit): compare_models(fits, unit)
        for size, fits in select_usable_fits(gabors, min_r2).groupby("size")
        for unit in ("run", "filter")
    }
    return pd.concat(tables, names=["size", None, None]).reset_index("size")
