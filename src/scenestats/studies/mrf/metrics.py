"""The inputs of the MRF chapter's claims, and the convergence of the fits behind each.

A metric is a table of :func:`~scenestats.analysis.banks.describe_filters` with the additional
columns ``model``, ``size`` and ``seed``, or a list of banks in the order of their seeds.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from scenestats.analysis.banks import select_usable_fits
from scenestats.studies.common.claims import Convergence, Metrics

Banks = list[np.ndarray]
ANALYSES = ("without fits on the limit", "measures that need no fit")
FIXED_LENGTH_TOLERANCE = 0.05  # leaving the plateau improves the objective by about 45%
FIT_FREE_MEASURES = {
    "length": "moment_length",
    "width": "moment_width",
    "frequency": "peak_frequency",
}


def collect_metrics(
    filters: pd.DataFrame, min_r2: float, banks: Mapping[str, Banks]
) -> tuple[Metrics, Convergence]:
    """Split ``filters`` by variant, and derive the selections that the claims use."""
    tables = dict(tuple(filters.groupby("variant")))
    for name in ("main", "surrogate", "surrogate again"):
        tables[f"{name}, MRF"] = _select_models(tables[name], "mrf")
        tables[f"{name}, complete"] = select_largest_size(
            _select_models(tables[name], "mrf", "ica")
        )
    largest = tables["largest size"] = select_largest_size(tables["main"])
    tables["largest MRF"], tables["largest ICA"] = (
        _select_models(largest, m) for m in ("mrf", "ica")
    )
    tables["shuffled labels"] = shuffle_models(largest)
    tables[ANALYSES[0]] = largest[largest["status"] != "broad"]
    tables[ANALYSES[1]] = largest.assign(**{k: largest[v] for k, v in FIT_FREE_MEASURES.items()})
    tables[ANALYSES[1]]["r2"] = 1.0  # so that no filter is excluded for its fit
    if "free_fixed" in tables:
        complete = _select_models(tables["free_fixed"], "ica")
        tables["free ICA only"] = pd.concat(
            complete.assign(model=model) for model in tables["free_fixed"]["model"].unique()
        )
    metrics: dict[str, Any] = dict(banks)
    convergence = {}
    for name, table in tables.items():
        metrics[name], metrics[f"{name}, usable"] = table, select_usable_fits(table, min_r2)
        flags = table.groupby(["model", "size", "seed"])["converged"].first().dropna()
        convergence[name] = convergence[f"{name}, usable"] = flags
    return metrics, convergence


def apply_length_test(filters: pd.DataFrame) -> pd.DataFrame:
    """Set ``converged`` for the fits of fixed length, and drop the half-length fits that test it.

    A fit has converged if its held-out objective differs from that of the half-length fit of its
    model by under ``FIXED_LENGTH_TOLERANCE``, relatively.
    """
    is_half, is_full = (filters["variant"] == name for name in ("free_fixed_half", "free_fixed"))
    references = filters["model"].map(filters[is_half].groupby("model")["loss"].first())
    is_level = (references - filters["loss"]).abs() < FIXED_LENGTH_TOLERANCE * filters["loss"].abs()
    return filters.assign(converged=filters["converged"].mask(is_full, is_level))[~is_half]


def select_largest_size(table: pd.DataFrame) -> pd.DataFrame:
    return table[table["size"] == table["size"].max()]


def _select_models(table: pd.DataFrame, *models: str) -> pd.DataFrame:
    return table[table["model"].isin(models)]


def shuffle_models(table: pd.DataFrame) -> pd.DataFrame:
    """Permute the ``model`` labels among the filters of each seed."""
    rng = np.random.default_rng(0)
    return table.assign(model=table.groupby("seed")["model"].transform(rng.permutation))
