"""The MRF chapter's tables, from the filters of the main experiment and of its variants."""

from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd

from scenestats.analysis.banks import select_usable_fits
from scenestats.studies.common.claims import (
    Metrics,
    compute_interval,
    evaluate_claims,
    select_deciding_rows,
)
from scenestats.studies.mrf import claims
from scenestats.studies.mrf.claims import CLAIMS
from scenestats.studies.mrf.comparisons import compare_models, run_all_tests, summarise_tuning
from scenestats.studies.mrf.config import (
    CELLS,
    COMPARISON_CLAIMS,
    COMPARISON_SIZE,
    FACTORS,
    MODELS,
    VARIANTS,
)
from scenestats.studies.mrf.metrics import (
    ANALYSES,
    Banks,
    apply_length_test,
    collect_metrics,
    shuffle_models,
)

SENSITIVITY_CLAIMS = [claim for claim in CLAIMS if claim.id in COMPARISON_CLAIMS]


def create_tables(
    filters: pd.DataFrame,
    banks: Mapping[str, Banks],
    min_r2: float,
    skipped: Mapping[str, str],
    patch_counts: Mapping[str, int],
) -> dict[str, pd.DataFrame]:
    """Return all tables by name. ``patch_counts`` are overcomplete ICA's, by variant."""
    filters = _sort_filters(apply_length_test(filters))
    metrics, convergence = collect_metrics(filters, min_r2, banks)
    internal_columns = ["variant", "moment_length", "moment_width", "likeness", "loss"]
    main = metrics["main"].drop(columns=internal_columns, errors="ignore")
    runs = summarise_runs(filters, min_r2)
    tables = {
        "gabors": main.assign(used=main.index.isin(select_usable_fits(main, min_r2).index)),
        "null": metrics["random"][["model", "size", "seed", "r2"]],
        "runs": runs,
        "tuning": summarise_tuning(main, min_r2),
        "tests": run_all_tests(main, min_r2),
        "effects": tabulate_effects(metrics, patch_counts),
        "sensitivity": evaluate_sensitivity(metrics, min_r2, skipped),
        "rotation": decompose_orientation_preference(runs),
        "evidence": evaluate_claims(CLAIMS, metrics, skipped, convergence),
    }
    return tables | (
        {"factors": estimate_factor_effects(filters)} if CELLS[0].name in metrics else {}
    )


def evaluate_sensitivity(
    metrics: Metrics, min_r2: float, skipped: Mapping[str, str]
) -> pd.DataFrame:
    """Return the verdicts on claims 3 to 5 under each choice that the paper leaves open."""
    rows = []
    for choice, fits in _iter_analysis_choices(metrics, min_r2):
        inputs = {claims.ALL_FITS: fits, "shuffled labels, usable": shuffle_models(fits)}
        convergence = {claims.ALL_FITS: fits["converged"]}
        evidence = evaluate_claims(SENSITIVITY_CLAIMS, inputs, skipped, convergence)
        verdicts = select_deciding_rows(evidence)[["claim", "verdict"]]
        rows.append({"choice": choice, "filters": len(fits)} | dict(verdicts.values))
    return pd.DataFrame(rows)


def tabulate_effects(metrics: Metrics, patch_counts: Mapping[str, int]) -> pd.DataFrame:
    """Return overcomplete ICA less the MRF, for each patch count and each of ``ANALYSES``."""
    cases = {("all usable fits", patch_counts["main"]): metrics[claims.ALL_FITS]}
    cases |= {(name, patch_counts["main"]): metrics[f"{name}, usable"] for name in ANALYSES}
    for variant in sorted(patch_counts.keys() - {"main"}):
        fits = pd.concat([metrics[f"{variant}, usable"], metrics["largest MRF, usable"]])
        cases["all usable fits", patch_counts[variant]] = fits
    tables = {
        key: compare_models(fits, pairs=[("overcomplete", "mrf")]).assign(
            converged=fits.loc[fits["model"].isin(["overcomplete", "mrf"]), "converged"].all()
        )
        for key, fits in cases.items()
    }
    table = pd.concat(tables, names=["analysis", "patches", None])
    return table[["measure", "effect", "low", "high", "p", "converged"]].reset_index([0, 1])


def estimate_factor_effects(filters: pd.DataFrame) -> pd.DataFrame:
    """Return the main effect of each factor of the crossed design, with its interval over seeds.

    An effect is the change in a bank's median from the paper's level to Roth and Black's.
    """
    cells = pd.DataFrame(CELLS, [cell.name for cell in CELLS])
    keys, measures = [*FACTORS, "size", "seed"], ["r2", "spread", "likeness"]
    medians = filters.join(cells, "variant", "inner").groupby(keys)[measures].median().reset_index()
    rows = []
    for factor, levels in {**FACTORS, "size": (medians["size"].max(), COMPARISON_SIZE)}.items():
        runs = medians if factor == "size" else medians[medians["size"] == COMPARISON_SIZE]
        before, after = (runs[runs[factor] == x].groupby("seed")[measures].mean() for x in levels)
        for measure, values in (after - before).dropna(axis=1, how="all").items():
            rows.append((factor, *levels, measure, *compute_interval(values)))
    table = pd.DataFrame(rows, columns=["factor", "from", "to", "measure", "effect", "low", "high"])
    return table.assign(converged=filters["converged"][filters["variant"].isin(cells.index)].all())


def summarise_runs(filters: pd.DataFrame, min_r2: float) -> pd.DataFrame:
    """Return one row for each fit of every variant, for the figures of the checks."""

    def summarise_bank(bank: pd.DataFrame) -> pd.Series:
        fits = select_usable_fits(bank, min_r2)
        return pd.Series(
            {
                **bank[["r2", "spread", "norm"]].median().to_dict(),
                **fits[["length", "width", "frequency"]].mean().to_dict(),
                "on_limit": (fits["status"] == "broad").mean(),
                "vanished": claims.measure_vanished_fraction(bank),
                "copied": claims.measure_copied_fraction(bank),
                "preference": claims.measure_orientation_preference(fits),
                "converged": bank["converged"].iloc[0],
            }
        )

    runs = filters.groupby(["variant", "model", "size", "seed"], sort=False)
    return runs.apply(summarise_bank, include_groups=False).reset_index()


def decompose_orientation_preference(runs: pd.DataFrame) -> pd.DataFrame:
    """Split the preference for multiples of 45° between the pixel grid and the scenes.

    Rotating the scenes by 22.5° negates their component of mean cos 8θ and preserves the grid's.
    """
    upright, rotated = (
        runs[runs["variant"] == name].set_index("seed")["preference"]
        for name in ("upright", "rotated")
    )
    components = {
        "upright scenes": upright,
        "scenes turned by 22.5°": rotated,
        "the grid's share": (upright + rotated) / 2,
        "the scenes' share": (upright - rotated) / 2,
    }
    rows = [(name, *compute_interval(values)) for name, values in components.items()]
    return pd.DataFrame(rows, columns=["mean cos 8θ", "estimate", "low", "high"])


def _sort_filters(filters: pd.DataFrame) -> pd.DataFrame:
    """Order by variant, model, size and seed, so that no table depends on the split into jobs."""
    variants = [*VARIANTS, *sorted(set(filters["variant"]) - set(VARIANTS))]
    orders = {"variant": variants, "model": [*MODELS, "random", "foe"]}
    return filters.sort_values(
        ["variant", "model", "size", "seed"],
        key=lambda column: (
            column.map(orders[column.name].index) if column.name in orders else column
        ),
        ignore_index=True,
    )


def _iter_analysis_choices(metrics: Metrics, min_r2: float) -> Iterator[tuple[str, pd.DataFrame]]:
    main, fits = metrics["largest size"], metrics[claims.ALL_FITS]
    yield "as in the verdicts", fits
    # Random groups across the runs vary as much as independent filters would.
    groups = np.random.default_rng(0).permutation(len(fits)) % 20
    yield "the filter as the unit", fits.assign(seed=groups)
    for name in ANALYSES:
        yield name, metrics[f"{name}, usable"]
    for threshold in (0, 0.5, 0.9):
        yield f"R² of at least {threshold}", select_usable_fits(main, threshold)
    yield "the spectrum's peak as the frequency", fits.assign(frequency=fits["peak_frequency"])
    yield "logarithms of length and width", fits.assign(**np.log(fits[["length", "width"]]))
    for size, table in metrics["main"].groupby("size"):
        if size != main["size"].max():
            yield f"filters of {size}×{size}", select_usable_fits(table, min_r2)
    if "fixed" in metrics:
        control = main[main["model"] == "fastica"]
        yield "α fixed at 1", select_usable_fits(pd.concat([control, metrics["fixed"]]), min_r2)
    if "train400" in metrics:
        yield "the scenes of train400", select_usable_fits(metrics["train400"], min_r2)
