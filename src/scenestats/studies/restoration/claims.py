"""The MRF paper's open questions: ICA filters as potentials, and Monte Carlo estimation."""

from collections.abc import Mapping
from operator import sub

import numpy as np
import pandas as pd

from scenestats.studies.common.claims import Case, Claim, Criterion, evaluate_claims
from scenestats.studies.mrf.config import CELLS, FACTORS, PAPER

PSNR_MARGIN = -0.1  # dB: a smaller loss counts as equal quality
SIMILARITY_MARGIN = 0.05  # of the mean best correlation between two banks
TARGET_GAIN_FRACTION = 0.9
LOG_COSH, STUDENT = FACTORS["potential"]
SCORE_MATCHING, CONTRASTIVE = FACTORS["estimator"]
REPEATED = f"{SCORE_MATCHING}, another seed"
ROTH_BLACK_SETTING = CELLS[-1].setting


def compute_target_psnr(curves: pd.DataFrame, untrained_psnr: float) -> float:
    """Return the PSNR at 90% of the gain to the lower of the estimators' best PSNRs."""
    gain = curves.groupby("estimator")["psnr"].max().min() - untrained_psnr
    return untrained_psnr + TARGET_GAIN_FRACTION * gain


def compute_cost_ratio(curves: pd.DataFrame, untrained_psnr: float) -> float:
    """Return log₂ of the cost of the other estimator in ``curves`` over that of score matching.

    ``curves`` has the columns estimator, products and psnr, for one seed.
    """
    target, costs = compute_target_psnr(curves, untrained_psnr), {}
    if target <= untrained_psnr:
        return np.nan
    for name, curve in curves.sort_values("products").groupby("estimator"):
        psnr, products = np.r_[untrained_psnr, curve["psnr"]], np.r_[0, curve["products"]]
        index = int(np.argmax(psnr >= target))
        segment = slice(index - 1, index + 1)
        costs[name] = np.interp(target, psnr[segment], products[segment])
    reference, (other,) = costs.pop(SCORE_MATCHING), costs.values()
    return float(np.log2(other / reference))


def _compute_cost_ratios(
    first: pd.DataFrame, second: pd.DataFrame, untrained_psnr: pd.Series
) -> list[float]:
    runs = pd.concat([first, second]).groupby("seed")
    return [compute_cost_ratio(rows, untrained_psnr[seed]) for seed, rows in runs]


def _create_bank_claim(bank: str, reference: str, control: str, **fields: str) -> Claim:
    """Create the claim that ``bank`` denoises as well as ``reference``, with Student's t."""
    metrics = [f"{STUDENT}/{name}" for name in (bank, reference)]
    convex = {name: name.replace(STUDENT, LOG_COSH) for name in metrics}
    return Claim.from_criteria(
        [Criterion(f"PSNR of {bank} less {reference}, dB", metrics, sub, above=PSNR_MARGIN)],
        section=f"{PAPER}, §4",
        control=Case("as many random filters", {metrics[0]: f"{STUDENT}/{control}"}),
        variations=[
            Case(LOG_COSH, convex),
            Case(f"{LOG_COSH}, random filters", convex | {metrics[0]: f"{LOG_COSH}/{control}"}),
        ],
        **fields,
    )


def _select_setting(setting: str) -> dict[str, str]:
    return {f"{ROTH_BLACK_SETTING}/{fit}": f"{setting}/{fit}" for fit in ("same", "other")}


CLAIMS = (
    _create_bank_claim(
        "ICA",
        "MRF",
        "random",
        id="restoration-1",
        source="extension",
        statement="A complete set of ICA filters denoises as well as the same number of MRF "
        "filters",
    ),
    _create_bank_claim(
        "ICA without copies",
        "small MRF",
        "random subset",
        id="restoration-2",
        source="conjecture",
        statement="ICA filters without shifted copies denoise as well as the same number of MRF "
        "filters",
    ),
    Claim.from_criteria(
        id="restoration-3",
        source="conjecture",
        section=f"{PAPER}, abstract",
        statement="Score matching is cheaper than contrastive divergence",
        control=Case("score matching with another seed", {CONTRASTIVE: REPEATED}),
        criteria=[
            Criterion(
                "log2 of their ratio of work, to the same PSNR",
                [SCORE_MATCHING, CONTRASTIVE, f"{LOG_COSH}/random"],
                _compute_cost_ratios,
                above=0,
            )
        ],
    ),
    Claim.from_criteria(
        id="restoration-4",
        source="conjecture",
        section=f"{PAPER}, §4",
        statement="Contrastive divergence finds other filters than score matching does",
        control=Case(
            "score matching with another seed",
            {f"{ROTH_BLACK_SETTING}/other": f"{ROTH_BLACK_SETTING}/again"},
        ),
        variations=[
            Case(setting, _select_setting(setting))
            for setting in dict.fromkeys(cell.setting for cell in CELLS)
            if setting != ROTH_BLACK_SETTING
        ],
        criteria=[
            Criterion(
                "likeness of two score-matched banks, less that across estimators",
                list(_select_setting(ROTH_BLACK_SETTING)),
                sub,
                above=SIMILARITY_MARGIN,
            )
        ],
    ),
)


def compute_evidence(
    tables: Mapping[str, pd.DataFrame], skipped: Mapping[str, str] | None = None
) -> pd.DataFrame:
    """Evaluate ``CLAIMS`` on those of the ``tables`` banks, curves and similarity that exist."""
    metrics = dict(tuple(tables["curves"].groupby("estimator"))) if "curves" in tables else {}
    convergence = {}
    layouts = {
        "banks": ("potential", "bank", "psnr"),
        "similarity": ("setting", "fit", "similarity"),
    }
    for name in layouts.keys() & tables.keys():
        *keys, column = layouts[name]
        for key, rows in tables[name].set_index("seed").groupby(keys):
            metrics["/".join(key)], convergence["/".join(key)] = rows[column], rows["converged"]
    return evaluate_claims(CLAIMS, metrics, skipped, convergence)


def average_scores(scores: pd.DataFrame, *by: str, over: str = "image") -> pd.DataFrame:
    """Return the mean of every measure for each group, and the count of images or seeds."""
    groups = scores.drop(columns=over).groupby(list(by), sort=False)
    return groups.mean().assign(**{f"{over}s": groups.size()}).reset_index()
