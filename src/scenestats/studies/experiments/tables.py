"""The tables of an experiment, from the descriptions of its filters."""

from collections.abc import Iterable, Mapping
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from scenestats.analysis.banks import select_usable_fits
from scenestats.analysis.color import OPPONENT_AXES
from scenestats.analysis.groups import compare_filters, select_rows
from scenestats.studies.common.claims import compute_interval
from scenestats.studies.common.fits import Labels

SINGLE_AXIS_SHARE = 0.8  # of a filter's energy, on one of the three opponent axes
SELECTIVE_INDEX = 0.5  # a preferred response three times the opposite one
TEST_COLUMNS = ["first", "second", "measure", "effect", "low", "high", "p_corrected", "conclusion"]
Groups = Mapping[str, pd.DataFrame]


def label_rows(tables: Iterable[pd.DataFrame], labels: Mapping[str, Labels]) -> pd.DataFrame:
    """Concatenate ``tables``, and prepend the ``labels`` of the model file in column ``file``."""
    index = pd.DataFrame(list(labels.values()), dtype=object).assign(file=list(labels))
    return index.astype({"seed": int}).merge(pd.concat(tables), on="file")


def split_groups(gabors: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """Split by group, and drop the columns that only other groups' models have."""
    optional = gabors.columns.difference(
        ["length", "width", "frequency", "orientation", "nx", "ny"]
    )
    return {
        str(group): rows.drop(columns=[c for c in optional if rows[c].isna().all()]).infer_objects()
        for group, rows in gabors.groupby("group", sort=False)
    }


def select_pairs(labels: Iterable[Labels]) -> list[tuple[str, str]]:
    """Return the pairs of groups that differ in one factor: the set, the model or one option."""
    groups = {row["group"]: row for row in labels}

    def count_differences(first: Labels, second: Labels) -> int:
        options = first.keys() - {"group", "seed"}
        factors = options if first["model"] == second["model"] else {"set", "model"}
        return sum(first[name] != second[name] for name in factors)

    pairs = combinations(groups, 2)
    return [(a, b) for a, b in pairs if count_differences(groups[a], groups[b]) == 1]


def compare_groups(groups: Groups, labels: Iterable[Labels], min_r2: float) -> pd.DataFrame:
    """Apply :func:`~scenestats.compare_filters` to the pairs of :func:`select_pairs`."""
    if not (pairs := select_pairs(labels)):
        return pd.DataFrame(columns=TEST_COLUMNS)
    return compare_filters(groups, pairs=pairs, min_r2=min_r2)


def summarise_groups(groups: Groups, min_r2: float) -> pd.DataFrame:
    """Return the mean over runs of each statistic of each group, with its 95% interval."""
    rows = []
    for group, table in groups.items():
        runs = pd.DataFrame([_summarise_run(run, min_r2) for _, run in table.groupby("seed")])
        for name, values in runs.items():
            rows.append((group, name, *compute_interval(values), values.count()))
    return pd.DataFrame(rows, columns=["group", "statistic", "mean", "low", "high", "runs"])


def _summarise_run(run: pd.DataFrame, min_r2: float) -> dict[str, Any]:
    usable = select_usable_fits(run, min_r2)
    statistics = {"converged": run["converged"].iloc[0], "median R²": run["r2"].median()}
    statistics["fraction with a usable Gabor fit"] = len(usable) / len(run)
    statistics |= {f"mean {name}": usable[name].mean() for name in ("length", "width", "frequency")}
    if "color_class" in run:
        statistics |= _summarise_color(select_rows(run, ["achromatic_share"], min_r2))
    if "direction_index" in run:
        index = select_rows(run, ["direction_index"], min_r2)["direction_index"]
        statistics["mean direction index"] = index.mean()
        statistics["fraction direction selective"] = (index > SELECTIVE_INDEX).mean()
    return statistics


def _summarise_color(run: pd.DataFrame) -> dict[str, float]:
    """The frequencies are spectral peaks, since low-pass colour filters have no Gabor carrier."""
    shares = run[[f"{axis}_share" for axis in OPPONENT_AXES]]
    classes = {f"fraction {axis}": (run["color_class"] == axis).mean() for axis in OPPONENT_AXES}
    is_achromatic = run["color_class"] == "achromatic"
    achromatic, chromatic = (
        run["peak_frequency"][m].mean() for m in (is_achromatic, ~is_achromatic)
    )
    return classes | {
        "fraction on one opponent axis": np.mean(shares.max(axis=1) >= SINGLE_AXIS_SHARE),
        "peak frequency, achromatic": achromatic,
        "peak frequency, chromatic": chromatic,
        "peak frequency, chromatic less achromatic": chromatic - achromatic,
    }
