"""What a good density of whole images must achieve. Each rule uses the less favourable bound."""

from operator import sub, truediv

import pandas as pd

from scenestats.studies.common.claims import Case, Claim, Convergence, Criterion, Metrics

PAPER_MRF, POOLED_MRF = "logcosh MRF, score matching", "pooled MRF, likelihood"
TRAINING_IMAGES, HELD_OUT_IMAGES = "training images", "held-out images"
MIN_GAIN = 0.55  # bits a pixel over white Gaussian noise
SIZE_MARGIN = 0.01  # bits a pixel: a smaller gain from larger filters is no gain
MIN_KURTOSIS_RATIO, MAX_NEAR_COPIES = 0.7, 0.1
DISCUSSION = "Köster et al. (2009), §4"
POOLED_LOWER = f"lower: {POOLED_MRF}"
PAPER_CONTROL = Case("the paper's MRF in its place", {POOLED_LOWER: f"lower: {PAPER_MRF}"})


def _create_ranking_claim(number: int, statement: str, rival: str, control: Case) -> Claim:
    statistic = f"bits a pixel over the {rival}"
    return Claim.from_criteria(
        [Criterion(statistic, [POOLED_LOWER, f"upper: {rival}"], sub, above=0)],
        id=f"density-{number}",
        source="extension",
        section=DISCUSSION,
        statement=statement,
        control=control,
    )


CLAIMS = (
    Claim.from_criteria(
        [Criterion("bits a pixel over white Gaussian noise", [POOLED_LOWER], above=MIN_GAIN)],
        id="density-1",
        source="extension",
        section=DISCUSSION,
        statement="A pooled MRF is far from Gaussian as a density of whole images",
        control=PAPER_CONTROL,
    ),
    _create_ranking_claim(
        2,
        "A pooled MRF is a better density than any patch model",
        "best patch model",
        PAPER_CONTROL,
    ),
    _create_ranking_claim(
        3,
        "Maximum likelihood gives a better pooled MRF than score matching",
        "pooled MRF, score matching",
        Case(
            "the score-matched model in its place",
            {POOLED_LOWER: "lower: pooled MRF, score matching"},
        ),
    ),
    _create_ranking_claim(
        4,
        "Pooling gives a better MRF than one heavy-tailed potential for each filter",
        "student MRF, likelihood",
        Case(
            "the log cosh MRF by likelihood in its place",
            {POOLED_LOWER: "lower: logcosh MRF, likelihood"},
        ),
    ),
    Claim.from_criteria(
        [
            Criterion(
                "bits a pixel of the largest filters over the chapter's size",
                ["lower: largest filters", "upper: reference filters"],
                sub,
                above=SIZE_MARGIN,
            )
        ],
        id="density-5",
        source="extension",
        section="Köster et al. (2009), abstract",
        statement="Larger filters give a better density",
        control=Case(
            "the smallest filters in their place",
            {"lower: largest filters": "lower: smallest filters"},
        ),
    ),
    Claim.from_criteria(
        [
            Criterion(
                "kurtosis of whitened samples over that of the images",
                [f"kurtosis: {POOLED_MRF}", f"kurtosis: {TRAINING_IMAGES}"],
                truediv,
                above=MIN_KURTOSIS_RATIO,
            )
        ],
        id="density-6",
        source="extension",
        section=DISCUSSION,
        statement="Samples of a pooled MRF have most of the images' kurtosis",
        control=Case(
            "samples of the paper's MRF", {f"kurtosis: {POOLED_MRF}": f"kurtosis: {PAPER_MRF}"}
        ),
    ),
    Claim.from_criteria(
        [Criterion("share of filters with a copy", ["near_copies: pooled"], below=MAX_NEAR_COPIES)],
        id="density-7",
        source="extension",
        section=DISCUSSION,
        statement="A pooled MRF's filters are not shifted copies of each other",
        control=Case(
            "half of the filters, each with a shifted copy",
            {"near_copies: pooled": "near_copies: planted copies"},
        ),
        variations=[Case("the log cosh MRF", {"near_copies: pooled": "near_copies: logcosh"})],
    ),
    Claim.from_criteria(
        [
            Criterion(
                "phase modulation F2/F0 of a pool over that of one filter",
                ["F2/F0: pooled", "F2/F0: strongest filter"],
                truediv,
                below=0.5,
            ),
            Criterion(
                "orientation selectivity of a pool over that of one filter",
                ["selectivity: pooled", "selectivity: strongest filter"],
                truediv,
                above=0.5,
            ),
        ],
        id="density-8",
        source="extension",
        section=DISCUSSION,
        statement="The pools are complex cells: tuned to orientation, and not to phase",
        control=Case(
            "the log cosh MRF's filters, unpooled",
            {f"{name}: pooled": f"{name}: logcosh" for name in ("F2/F0", "selectivity")},
        ),
        variations=[
            Case(
                "each pool's gains shuffled",
                {f"{name}: pooled": f"{name}: shuffled pools" for name in ("F2/F0", "selectivity")},
            )
        ],
    ),
)


def collect_metrics(
    runs: pd.DataFrame, samples: pd.DataFrame, banks: pd.DataFrame, reference: tuple[int, int]
) -> tuple[Metrics, Convergence]:
    """Return each measure by seed, and the convergence of the fits behind it.

    ``reference`` is the number and the size of the filters that the sweep varies.
    """
    models, sweep = (runs[runs["experiment"] == name] for name in ("models", "sweep"))
    sizes = sweep[sweep["n_filters"] == reference[0]]
    groups = {str(label): rows for label, rows in models.groupby("model")} | {
        "best patch model": models[~models["model"].str.contains("MRF")],
        "reference filters": sizes[sizes["size"] == reference[1]],
        "largest filters": sizes[sizes["size"] == sizes["size"].max()],
        "smallest filters": sizes[sizes["size"] == sizes["size"].min()],
    }
    metrics, convergence = {}, {}
    for label, rows in groups.items():
        for bound in ("lower", "upper"):
            metrics[f"{bound}: {label}"] = rows.groupby("seed")[f"{bound}_gain"].max()
            convergence[f"{bound}: {label}"] = rows["converged"]
    for table, key in ((samples, "source"), (banks, "bank")):
        for (measure, label), values in table.pivot(index="seed", columns=key).items():
            metrics[f"{measure}: {label}"] = values
            if label not in (TRAINING_IMAGES, HELD_OUT_IMAGES):
                fit = PAPER_MRF if label in (PAPER_MRF, "logcosh") else POOLED_MRF
                convergence[f"{measure}: {label}"] = groups[fit]["converged"]
    return metrics, convergence


def average_over_seeds(table: pd.DataFrame, key: str) -> pd.DataFrame:
    """Return the mean of each column for each ``key``; it is NaN if any seed's value is."""
    return table.drop(columns="seed").groupby(key, sort=False).mean(skipna=False).reset_index()
