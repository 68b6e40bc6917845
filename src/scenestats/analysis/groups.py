"""Compare the filters of groups of runs, with any labels."""

import logging
from collections.abc import Hashable, Mapping, Sequence
from itertools import combinations, product
from typing import Any

import numpy as np
import pandas as pd

from scenestats.analysis.banks import select_usable_fits, tabulate_filters
from scenestats.analysis.hypothesis_tests import (
    MARGIN,
    SIGNIFICANCE_LEVEL,
    run_hotelling_test,
    run_welch_test,
)
from scenestats.analysis.inputs import View, check_columns, group_runs
from scenestats.errors import InputError, check_range

logger = logging.getLogger(__name__)

DEFAULT_MEASURES = ("length", "width", "frequency", "orientation", "orientation_axes")
OPTIONAL_MEASURES = ("achromatic_share", "direction_index", "speed")  # if every run has them
# Each circular measure's column, and the harmonic m of its unit vectors (cos mθ, sin mθ)
CIRCULAR_MEASURES = {
    "orientation": ("orientation", 2),
    "orientation_axes": ("orientation", 4),
    "peak_orientation": ("peak_orientation", 2),
    "phase": ("phase", 2),  # a filter's sign is arbitrary
    "hue": ("hue", 2),
    "direction": ("direction", 1),
}
# The columns that are meaningful only where a Gabor function fits
GABOR_PARAMETERS = (
    *("x", "y", "length", "width", "frequency", "cycles", "orientation", "phase", "amplitude"),
    *("octaves", "degrees", "nx", "ny"),
)


def compare_filters(
    groups: Mapping[Any, Any],
    *,
    measures: Sequence[str] | None = None,
    pairs: Sequence[tuple[Any, Any]] | None = None,
    view: View = "filters",
    min_r2: float = 0.7,
    alpha: float = SIGNIFICANCE_LEVEL,
) -> pd.DataFrame:
    """Test each measure between each pair of groups, with one run's mean as one sample.

    Parameters
    ----------
    groups
        Labels mapped to lists of independent runs. A run is a model, an array of filters or a
        :func:`fit_gabors` table; a table with a ``seed`` or ``run`` column holds several. To
        compare image sets, fit each run to its own part of :func:`split_images`.
    measures
        Numeric columns of the table, or "orientation_axes". By default length, width,
        frequency and the two orientation measures, and the achromatic share, direction index
        and speed where the filters have them.
    pairs
        The pairs of labels to test; by default, all.
    view
        "filters", "receptive-fields" or "basis", for runs that are models.
    min_r2
        Fits with a lower R² are excluded from the measures that are Gabor parameters.
    alpha
        The probability of any false positive in the whole table (Bonferroni).

    Returns
    -------
    One row for each pair and measure. ``effect`` is the difference of means in pooled standard
    deviations between filters, with the uncorrected 1 − ``alpha`` interval ``low`` to ``high``.
    ``differs`` is ``p_corrected < alpha``. ``equivalent`` is that the interval lies within ±0.2.
    ``conclusion`` states the result, or why there is none.

    Linear measures use Welch's test. Angles use Hotelling's test on each run's mean of
    (cos mθ, sin mθ), which needs three runs a group: m is 2 for "orientation", and 4 for
    "orientation_axes", which contrasts cardinal with oblique filters. Their ``effect`` is the
    distance between the mean vectors, so it also reflects a difference in concentration.
    """
    check_range("min_r2", min_r2, 0.0, 1.0)
    check_range("alpha", alpha, 1e-12, 0.5)
    if not isinstance(groups, Mapping) or len(groups) < 2:
        raise InputError("groups must map two or more labels to their runs")
    pairs = _check_pairs(list(groups), pairs)
    runs = group_runs(groups)
    tables = {label: _tabulate_runs(label, group, view) for label, group in runs.items()}
    measures = _select_measures(measures, [table for group in tables.values() for table in group])
    samples = {
        (label, measure): _collect_samples(tables[label], measure, min_r2)
        for label, measure in product(tables, measures)
    }
    rows, test_count = [], len(pairs) * len(measures)
    for (first, second), measure in product(pairs, measures):
        row: dict[str, Any] = {"first": first, "second": second, "measure": measure}
        row |= _test_samples(samples[first, measure], samples[second, measure], measure, alpha)
        row["p_corrected"] = np.minimum(row["p"] * test_count, 1)
        row["differs"] = bool(row["p_corrected"] < alpha)
        row["equivalent"] = bool(row["low"] > -MARGIN and row["high"] < MARGIN)
        row["conclusion"] = _format_conclusion(row)
        if row["differs"] and _is_confounded_with_images(runs[first], runs[second]):
            row["conclusion"] += (
                "; only for these particular images, since a group's runs share their images"
            )
        rows.append(row)
    if untested := [row for row in rows if np.isnan(row["p"])]:
        logger.warning("%d of %d rows are %s", len(untested), len(rows), untested[0]["conclusion"])
    return pd.DataFrame(rows)


def select_rows(table: pd.DataFrame, columns: Sequence[str], min_r2: float) -> pd.DataFrame:
    """The rows of live filters in which ``columns`` are finite, and any Gabor fit is usable."""
    check_columns(table, *columns)
    if set(columns) & set(GABOR_PARAMETERS):
        table = select_usable_fits(table, min_r2)
    elif "dead" in table:
        table = table[~table["dead"]]
    return table[np.isfinite(table[list(columns)].to_numpy(float)).all(axis=1)]


def _check_pairs(labels: list[Any], pairs: Sequence[Any] | None) -> list[Any]:
    if pairs is None:
        return list(combinations(labels, 2))
    valid = [(first, second) for first in labels for second in labels if first != second]
    pairs = [tuple(pair) if isinstance(pair, list) else pair for pair in pairs]
    if not pairs or any(pair not in valid for pair in pairs):
        raise InputError(f"pairs={pairs!r} must be pairs of different labels from {labels}")
    return pairs


def _tabulate_runs(label: Hashable, runs: list[Any], view: View) -> list[pd.DataFrame]:
    tables = [tabulate_filters(run, view) for run in runs]
    values = (table.drop(columns=["run", "seed"], errors="ignore") for table in tables)
    hashes = {pd.util.hash_pandas_object(table, index=False).sum() for table in values}
    if len(hashes) < len(tables):
        raise InputError(
            f"group {label!r} has identical runs, which would count as independent; give each "
            "run once, and fit each with a different seed"
        )
    return tables


def _select_measures(measures: Sequence[str] | None, tables: list[pd.DataFrame]) -> list[str]:
    if measures is None:
        shared = (name for name in OPTIONAL_MEASURES if all(name in table for table in tables))
        return [*DEFAULT_MEASURES, *shared]
    names = [measures] if isinstance(measures, str) else list(dict.fromkeys(measures))
    if not names:
        raise InputError("measures is empty; give column names, or None for the defaults")
    return names


def _collect_samples(tables: list[pd.DataFrame], measure: str, min_r2: float) -> list[np.ndarray]:
    """Each run's values, ``(filters, 1)``, or unit vectors, ``(filters, 2)``, if it has any."""
    column, harmonic = CIRCULAR_MEASURES.get(measure, (measure, 0))
    runs = [select_rows(table, [column], min_r2)[[column]].to_numpy(float) for table in tables]
    if harmonic:
        runs = [np.hstack([np.cos(harmonic * run), np.sin(harmonic * run)]) for run in runs]
    return [run for run in runs if len(run)]


def _test_samples(
    first: list[np.ndarray], second: list[np.ndarray], measure: str, alpha: float
) -> dict[str, float]:
    result: dict[str, float] = {"first_runs": len(first), "second_runs": len(second)}
    names = "first_mean", "second_mean", "difference", "effect", "low", "high", "p"
    result |= dict.fromkeys(names, np.nan)
    if not (first and second):
        return result
    run_means = [np.array([run.mean(0) for run in group]) for group in (first, second)]
    means = np.array([group.mean(0) for group in run_means])
    variances = [pd.DataFrame(np.vstack(group)).var().mean() for group in (first, second)]
    scale = np.sqrt(np.mean(variances)) or np.nan
    if measure in CIRCULAR_MEASURES:
        harmonic, vectors = CIRCULAR_MEASURES[measure][1], means @ (1, 1j)
        centres = np.angle(vectors) % (2 * np.pi) / harmonic
        difference = np.angle(vectors[0] * vectors[1].conj()) / harmonic
        effect = abs(vectors[0] - vectors[1]) / scale
    else:
        centres, difference = means[:, 0], (means[0] - means[1]).item()
        effect = difference / scale
    result |= dict(zip(names, (*centres, difference, effect), strict=False))
    if min(len(first), len(second)) >= _get_min_run_count(measure) and np.isfinite(scale):
        first_sample, second_sample = (group / scale for group in run_means)
        if measure in CIRCULAR_MEASURES:
            test = run_hotelling_test(first_sample, second_sample, alpha=alpha)
        else:
            test = run_welch_test(first_sample[:, 0], second_sample[:, 0], alpha=alpha)
        result |= {name: test[name] for name in ("low", "high", "p")}
    return result


def _get_min_run_count(measure: str) -> int:
    return 3 if measure in CIRCULAR_MEASURES else 2


def _format_conclusion(row: Mapping[str, Any]) -> str:
    run_count, label = min(
        ((row[f"{side}_runs"], row[side]) for side in ("first", "second")), key=lambda item: item[0]
    )
    if run_count == 0:
        return f"not tested: {label!r} has no usable filter; train longer, or lower min_r2"
    if run_count < (minimum := _get_min_run_count(row["measure"])):
        return (
            f"not tested: {label!r} has {run_count} usable run{'s' * (run_count > 1)} and the test "
            f"needs {minimum}, so the difference describes these fits only and may be chance"
        )
    if np.isnan(row["p"]):
        return "not tested: the measure does not vary between runs"
    if row["differs"]:
        return "differs, by a negligible amount" if row["equivalent"] else "differs"
    return "equivalent" if row["equivalent"] else "inconclusive"


def _is_confounded_with_images(first: list[Any], second: list[Any]) -> bool:
    """Whether the groups saw different data, while the runs of one group saw the same images.

    The whitening filter depends on the training images and not on the seed, so it identifies them.
    """
    kernels = [
        [run.whitening_.tobytes() for run in group if np.size(getattr(run, "whitening_", 0)) > 1]
        for group in (first, second)
    ]
    has_repeats = any(len(set(group)) < len(group) for group in kernels)
    return all(kernels) and has_repeats and set(kernels[0]) != set(kernels[1])
