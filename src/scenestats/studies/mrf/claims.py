"""The claims of the MRF chapter. See :mod:`~scenestats.studies.mrf.metrics` for their inputs."""

from collections.abc import Callable
from functools import partial
from itertools import combinations

import numpy as np
import pandas as pd

from scenestats.analysis.banks import compute_similarity
from scenestats.analysis.hypothesis_tests import MARGIN, SIGNIFICANCE_LEVEL
from scenestats.studies.common.claims import (
    Case,
    Claim,
    EvidenceRow,
    evaluate_criterion,
    evaluate_interval,
)
from scenestats.studies.mrf.comparisons import MEASURES, compare_models
from scenestats.studies.mrf.config import CELLS, MODELS, PAPER
from scenestats.studies.mrf.metrics import ANALYSES, Banks

NEAR_COPY_CORRELATION = 0.9
VANISHED_STRENGTH = 0.1  # √α · norm, relative to the strongest filter of the bank
PAPER_THRESHOLD = SIGNIFICANCE_LEVEL / len(MEASURES)


def compute_by_seed(table: pd.DataFrame, model: str, statistic: Callable) -> pd.Series:
    runs = table[table["model"] == model].groupby("seed")
    return pd.Series({seed: statistic(run) for seed, run in runs}, dtype=float)


def measure_orientation_preference(fits: pd.DataFrame) -> float:
    """Return the mean of cos 8θ: 1 at multiples of 45°, 0 if uniform, −1 midway between them."""
    return np.cos(8 * fits["orientation"]).mean()


def measure_vanished_fraction(bank: pd.DataFrame) -> float:
    strength = bank["norm"] * np.sqrt(bank["weight"])
    return (strength < VANISHED_STRENGTH * strength.max()).mean()


def measure_copied_fraction(bank: pd.DataFrame) -> float:
    return (bank["nearest_copy"].dropna() >= NEAR_COPY_CORRELATION).mean()


def evaluate_gabor_quality(filters: pd.DataFrame, null: pd.DataFrame) -> list[EvidenceRow]:
    rows = []
    for size, table in filters.groupby("size"):
        r2, null_r2 = (_compute_medians(t[t["size"] == size], "mrf", "r2") for t in (table, null))
        table = table.assign(extent=np.sqrt(table["length"] * table["width"]))
        extent, label = _compute_medians(table, "mrf", "extent") / size, f"{size}×{size}"
        rows += [
            evaluate_criterion(
                f"median 1 − R² over the matched null's, {label}",
                (1 - r2) / (1 - null_r2),
                below=0.5,
            ),
            evaluate_criterion(f"median R², {label}", r2, above=0.8),
            evaluate_criterion(
                f"median envelope over the filter's side, {label}", extent, below=0.25
            ),
        ]
    return rows


def measure_diagonal_preference(fits: pd.DataFrame) -> float:
    """Return the mean of −cos 4θ over the tenth of ``fits`` with the highest frequencies."""
    highest = fits[fits["frequency"] >= fits["frequency"].quantile(0.9)]
    return -np.cos(4 * highest["orientation"]).mean()


def evaluate_orientations(
    fits: pd.DataFrame,
    null: pd.DataFrame,
    name: str = "mean cos 8θ",
    measure: Callable = measure_orientation_preference,
) -> list[EvidenceRow]:
    return [
        evaluate_criterion(
            f"{name} less the matched null's, {model}",
            compute_by_seed(fits, model, measure) - compute_by_seed(null, model, measure),
            above=0,
        )
        for model in ("mrf", "ica")
    ]


def evaluate_filter_extent(fits: pd.DataFrame) -> list[EvidenceRow]:
    deviation = fits["frequency"] - fits.groupby(["model", "seed"])["frequency"].transform("mean")
    tests = compare_models(
        fits.assign(**{"frequency spread": deviation.abs()}),
        measures=("length", "width", "frequency spread"),
        pairs=[("mrf", "ica"), ("overcomplete", "ica")],
    )
    return _evaluate_effects(tests, above=0)


def evaluate_model_pairs(fits: pd.DataFrame) -> list[EvidenceRow]:
    """Apply the paper's t-tests: a pair differs if any of its three p is below 0.05 / 3."""
    rows: list[EvidenceRow] = []
    all_tests = compare_models(fits, pairs=list(combinations(MODELS, 2)))
    for (first, second), tests in all_tests.groupby(["first", "second"], sort=False):
        p, is_alike = tests["p"].min(), {first, second} == {"mrf", "overcomplete"}
        name = f"smallest p of three measures, {first} and {second}"
        bound = {"above" if is_alike else "below": PAPER_THRESHOLD}
        row = evaluate_interval(name, p, p, p, **bound) | {"low": np.nan, "high": np.nan}
        rows.insert(0 if is_alike else len(rows), row)
    return rows


def evaluate_equivalence(fits: pd.DataFrame) -> list[EvidenceRow]:
    tests = compare_models(fits, pairs=[("overcomplete", "mrf")])
    return _evaluate_effects(tests, above=-MARGIN, below=MARGIN)


def evaluate_estimator_effect(fits: pd.DataFrame) -> list[EvidenceRow]:
    measures = list(MEASURES)
    scale = np.sqrt(fits.groupby("model")[measures].var().mean())
    means = (fits.groupby(["seed", "model"])[measures].mean() / scale).unstack("model")

    def compute_gap(runs: pd.DataFrame) -> float:
        mean = runs.mean().unstack("model").reindex(columns=list(MODELS))
        estimators, models = mean["fastica"] - mean["ica"], mean["mrf"] - mean["overcomplete"]
        return np.sqrt(np.mean(estimators**2)) - np.sqrt(np.mean(models**2))

    # Jackknife pseudo-values. A distance for each seed would count sampling noise as difference,
    # and more of it for the smaller banks.
    n = len(means)
    values = [n * compute_gap(means) - (n - 1) * compute_gap(means.drop(s)) for s in means.index]
    name = "r.m.s. effect of fastica and ica, less mrf and overcomplete"
    return [evaluate_criterion(name, values, above=0)]


def evaluate_norm_constraint(filters: pd.DataFrame) -> list[EvidenceRow]:
    bounds = {"mrf": {"above": 0.5}, "overcomplete": {"above": 0.5}, "ica": {"below": 0.1}}
    return [
        evaluate_criterion(
            f"share vanished, {model}",
            compute_by_seed(filters, model, measure_vanished_fraction),
            **bound,
        )
        for model, bound in bounds.items()
    ]


def evaluate_tile_size(
    fits: pd.DataFrame, large_fits: pd.DataFrame, banks: Banks, large_banks: Banks
) -> list[EvidenceRow]:
    banks = banks[:5]
    between_seeds = [compute_similarity(*pair) for pair in combinations(banks, 2)] or [np.nan]
    gaps = [
        np.mean(
            [compute_similarity(large, b) for i, b in enumerate(banks) if i != seed] or [np.nan]
        )
        - np.mean(between_seeds)
        for seed, large in enumerate(large_banks)
    ]
    name = "similarity to the usual banks, less that between their seeds"
    both = pd.concat([large_fits.assign(model="large"), fits])
    tests = compare_models(both, pairs=[("large", "mrf")])
    return [
        evaluate_criterion(name, np.array(gaps), above=-0.02, below=0.02),
        *_evaluate_effects(tests, above=-MARGIN, below=MARGIN),
    ]


def evaluate_shifted_copies(filters: pd.DataFrame) -> list[EvidenceRow]:
    return [
        evaluate_criterion(
            f"share with a near-copy, {model}",
            compute_by_seed(filters, model, measure_copied_fraction),
            **bound,
        )
        for model, bound in {"mrf": {"below": 0.1}, "ica": {"above": 0.1}}.items()
    ]


def evaluate_clique_size(filters: pd.DataFrame, foe: pd.DataFrame) -> list[EvidenceRow]:
    """Compare each of Roth and Black's banks with the MRFs in ``filters`` that are nearest in size.

    R² is not tested at 3×3, where it is near 1 for any filter.
    """
    rows = []
    for size, reference in foe.groupby("size"):
        distances = (filters["size"] - size).abs()
        table = filters[distances == distances.min()]
        bounds = {"spread": {"above": -0.1}} | ({"r2": {"below": 0.1}} if size > 3 else {})
        for column, bound in bounds.items():
            differences = _compute_medians(table, "mrf", column) - reference[column].median()
            name = f"median {column} less Roth and Black's, {size}×{size}"
            rows.append(evaluate_criterion(name, differences, **bound))
    return rows


def _compute_medians(table: pd.DataFrame, model: str, column: str) -> pd.Series:
    return compute_by_seed(table, model, lambda run: run[column].median())


def _evaluate_effects(tests: pd.DataFrame, **bounds: float) -> list[EvidenceRow]:
    return [
        evaluate_interval(
            f"effect in {t.measure}, {t.first} less {t.second}", t.effect, t.low, t.high, **bounds
        )
        for t in tests.itertuples()
    ]


ALL_FITS = "largest size, usable"
SHUFFLED_LABELS = Case("the models' labels shuffled", {ALL_FITS: "shuffled labels, usable"})
OTHER_ANALYSES = [Case(name, {ALL_FITS: f"{name}, usable"}) for name in ANALYSES]
MATCHED_NULL = "random filters with the same support and spectrum"
CLAIMS = (
    Claim(
        id="mrf-1",
        source="result",
        section=f"{PAPER}, §3.2, Fig. 2",
        statement="MRF filters are localised Gabor functions at both sizes",
        metrics=["main, MRF", "surrogate, MRF"],
        rule=evaluate_gabor_quality,
        control=Case(MATCHED_NULL, {"main, MRF": "surrogate again, MRF"}),
    ),
    Claim(
        id="mrf-2",
        source="result",
        section=f"{PAPER}, §3.2, Fig. 3",
        statement="Orientations prefer multiples of 45°",
        metrics=["main, complete, usable", "surrogate, complete, usable"],
        rule=evaluate_orientations,
        has_parts=True,
        control=Case(MATCHED_NULL, {"main, complete, usable": "surrogate again, complete, usable"}),
        variations=[
            Case(
                "the highest frequencies lie on the diagonals",
                {},
                partial(
                    evaluate_orientations,
                    name="mean −cos 4θ of the top tenth in frequency",
                    measure=measure_diagonal_preference,
                ),
            )
        ],
    ),
    Claim(
        id="mrf-3",
        source="result",
        section=f"{PAPER}, §3.2, Fig. 4",
        statement="Overcomplete and MRF filters are larger than ICA's, and spread wider in "
        "frequency",
        metrics=[ALL_FITS],
        rule=evaluate_filter_extent,
        has_parts=True,
        control=SHUFFLED_LABELS,
        variations=OTHER_ANALYSES,
    ),
    Claim(
        id="mrf-4",
        source="result",
        section=f"{PAPER}, §3.2",
        statement="Of all pairs of models, only MRF and overcomplete ICA are alike",
        metrics=[ALL_FITS],
        rule=evaluate_model_pairs,
        control=SHUFFLED_LABELS,
        variations=[
            Case("equivalence", {}, evaluate_equivalence),
            *OTHER_ANALYSES,
            *(
                Case(f"equivalence, {case.description}", case.substitutions, evaluate_equivalence)
                for case in OTHER_ANALYSES
            ),
        ],
    ),
    Claim(
        id="mrf-5",
        source="result",
        section=f"{PAPER}, §3.2",
        statement="The two ICA estimators differ more than MRF and overcomplete ICA do",
        metrics=[ALL_FITS],
        rule=evaluate_estimator_effect,
        control=SHUFFLED_LABELS,
        variations=OTHER_ANALYSES,
    ),
    Claim(
        id="mrf-6",
        source="result",
        section=f"{PAPER}, §3.1, Fig. 2",
        statement="Without unit norms, most MRF and overcomplete filters vanish, and ICA's do not",
        metrics=["free_fixed"],
        rule=evaluate_norm_constraint,
        has_parts=True,
        control=Case("complete ICA in place of every model", {"free_fixed": "free ICA only"}),
    ),
    Claim(
        id="mrf-7",
        source="conjecture",
        section=f"{PAPER}, §3.1",
        statement="Training on larger images gives the same MRF filters",
        metrics=["largest MRF, usable", "large, usable", "banks, mrf", "banks, large"],
        rule=evaluate_tile_size,
        control=Case(
            "complete ICA in place of the MRF of larger images",
            {"large, usable": "largest ICA, usable", "banks, large": "banks, ica"},
        ),
    ),
    Claim(
        id="mrf-8",
        source="conjecture",
        section=f"{PAPER}, §4",
        statement="ICA holds shifted copies of its filters, and the MRF does not",
        metrics=["main, complete"],
        rule=evaluate_shifted_copies,
        control=Case(MATCHED_NULL, {"main, complete": "surrogate, complete"}),
        variations=[Case("Student's t", {"main, complete": "student"})],
    ),
    Claim(
        id="mrf-9",
        source="conjecture",
        section=f"{PAPER}, §4",
        statement="Roth and Black's filters look odd because they are small",
        metrics=["within", "foe"],
        rule=evaluate_clique_size,
        control=Case("the MRF with the paper's largest filters", {"within": "largest MRF"}),
        variations=[Case(cell.name, {"within": cell.name}) for cell in CELLS],
    ),
)
