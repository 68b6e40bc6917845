"""The claims of the bubbles chapter.

A metric is named ``<topic>/<subject>/<measure>``. Its value is a series indexed by seed, or for a
curve, a table with one row for each seed and one column for each x.
"""

from collections.abc import Mapping
from functools import partial
from operator import sub

import numpy as np
import pandas as pd

from scenestats.studies.bubbles.tables import KEYS
from scenestats.studies.common.claims import (
    Case,
    Claim,
    Convergence,
    Criterion,
    Metrics,
    evaluate_claims,
)

VIDEO_CLAIMS = [f"bubbles-{number}" for number in (4, 5, 6, 7, 8, 9, 12, 13)]
ICA_PAIRS, GAMMATONE_PAIR = "ICA, mean of pairs", "500 and 700 Hz"
MIXINGS = ("discrete", "student")
UPSTREAM_FITS = (  # a prefix of metrics, and a fit that they derive from
    (f"dependence, natural/{ICA_PAIRS}", "fits/FastICA"),
    ("scale mixture", "fits/FastICA"),
    ("scale mixture", "fits/scale mixtures"),
    ("energy", "map/ICA"),
    ("series", "map/bubbles"),
    ("cells", "map/bubbles"),
    ("recovery/", "fits/planted bases"),
    ("pools, planted", "fits/planted pools"),
)


def collect_metrics(measures: pd.DataFrame) -> Metrics:
    """Split the chapter's long table into metrics."""
    return {
        "/".join(key): rows.set_index("seed")["value"].sort_index()
        if rows["x"].isna().all()
        else rows.pivot(index="seed", columns="x", values="value")
        for key, rows in measures.groupby(KEYS)
    }


def collect_convergence(metrics: Metrics) -> Convergence:
    """Map each metric to the convergence flags of its own fit and of those in ``UPSTREAM_FITS``."""
    convergence = {}
    for name in metrics:
        fits = [fit for prefix, fit in UPSTREAM_FITS if name.startswith(prefix)]
        names = (f"{fit}/converged" for fit in [name.rsplit("/", 1)[0], *fits])
        convergence[name] = [flag for n in names if n in metrics for flag in np.ravel(metrics[n])]
    return convergence


def compute_evidence(
    measures: pd.DataFrame, *, is_simulated: bool, skipped: Mapping[str, str] | None = None
) -> pd.DataFrame:
    """Evaluate ``CLAIMS``. With ``is_simulated``, those on video are labelled as simulated."""
    metrics = collect_metrics(measures)
    evidence = evaluate_claims(CLAIMS, metrics, skipped, collect_convergence(metrics))
    if is_simulated:
        is_video = evidence["claim"].isin(VIDEO_CLAIMS)
        evidence.loc[is_video, "statement"] += " (simulated camera motion)"
    return evidence


def _get_information_metrics(signal: str, pair: str) -> list[str]:
    return [f"dependence, {signal}/{pair}/{measure}" for measure in ("information", "shuffled")]


def _create_noise_control(pair: str) -> Case:
    natural, noise = (_get_information_metrics(signal, pair) for signal in ("natural", "noise"))
    return Case("responses to white noise", dict(zip(natural, noise, strict=True)))


def _create_control(description: str, original: str, control: str, *measures: str) -> Case:
    """Replace the ``<topic>/<subject>`` ``original`` by ``control`` in each of ``measures``."""
    return Case(description, {f"{original}/{name}": f"{control}/{name}" for name in measures})


def _get_energy_metrics(measure: str) -> list[str]:
    return [f"energy/{signal}/{measure}" for signal in ("video", "phase-randomised")]


def _create_dependence_criteria(pair: str) -> list[Criterion]:
    natural, noise = (_get_information_metrics(signal, pair) for signal in ("natural", "noise"))
    return [
        Criterion("mutual information over shuffled, bits", natural, sub, above=0),
        Criterion(
            "the same for noise, as a share",
            noise + natural,
            lambda *values: sub(*values[:2]) / sub(*values[2:]),
            below=0.2,
        ),
    ]


def _subtract_null(curves: pd.DataFrame, null_curves: pd.DataFrame, x: int) -> pd.Series:
    return (curves - null_curves).reindex(columns=[x])[x]


def _compute_decay(curves: pd.DataFrame, null_curves: pd.DataFrame) -> pd.Series:
    return _subtract_null(curves, null_curves, 2) - _subtract_null(curves, null_curves, 6)


def _compute_log_ratio(errors: pd.DataFrame, control_errors: pd.DataFrame) -> pd.Series:
    return errors.apply(np.log).mean(axis=1) - control_errors.apply(np.log).mean(axis=1)


CLAIMS = (
    Claim.from_criteria(
        id="bubbles-1",
        source="result",
        section="Turner (2006), spatial statistics",
        statement="Independent components are uncorrelated yet dependent, and far less so for "
        "noise",
        control=_create_noise_control(ICA_PAIRS),
        criteria=[
            Criterion(
                "mean |correlation|", [f"dependence, natural/{ICA_PAIRS}/correlation"], below=0.05
            ),
            *_create_dependence_criteria(ICA_PAIRS),
        ],
    ),
    Claim.from_criteria(
        id="bubbles-2",
        source="result",
        section="Turner (2006), spatial statistics",
        statement="Gammatone responses to sound are dependent, and far less so for noise",
        control=_create_noise_control(GAMMATONE_PAIR),
        criteria=_create_dependence_criteria(GAMMATONE_PAIR),
    ),
    Claim.from_criteria(
        id="bubbles-3",
        source="conjecture",
        section="Turner (2006), scale mixtures",
        statement="Scale mixtures beat independent marginals, and their samples have the bow tie",
        control=Case(
            "mixtures fitted to independently shuffled responses",
            {f"scale mixture/{m}/gain": f"scale mixture, control/{m}/gain" for m in MIXINGS},
        ),
        criteria=[
            Criterion(f"held-out gain, {m}, bits a response", [f"scale mixture/{m}/gain"], above=0)
            for m in MIXINGS
        ]
        + [
            Criterion(
                f"information in samples, {mixing}, bits",
                _get_information_metrics("samples", mixing),
                sub,
                above=0,
            )
            for mixing in MIXINGS
        ],
    ),
    Claim.from_criteria(
        id="bubbles-4",
        source="result",
        section="Turner (2006), temporal statistics",
        statement="Energies correlate over time",
        control=_create_control(
            "phase-randomised responses", "energy/video", "energy, control/phase-randomised", "lag"
        ),
        criteria=[
            Criterion(
                f"energy correlation over the null, lag {lag}",
                _get_energy_metrics("lag"),
                partial(_subtract_null, x=lag),
                above=0,
            )
            for lag in (1, 5)
        ],
    ),
    Claim.from_criteria(
        id="bubbles-5",
        source="result",
        section="Turner (2006), temporal statistics",
        statement="Energies correlate between filters, and most between near ones",
        control=_create_control(
            "phase-randomised responses",
            "energy/video",
            "energy, control/phase-randomised",
            "pixels",
        ),
        has_parts=True,
        criteria=[
            Criterion(
                "energy correlation over the null, 2 px apart",
                _get_energy_metrics("pixels"),
                partial(_subtract_null, x=2),
                above=0,
            ),
            Criterion(
                "its fall from 2 to 6 px", _get_energy_metrics("pixels"), _compute_decay, above=0
            ),
        ],
    ),
    Claim.from_criteria(
        id="bubbles-6",
        source="result",
        section="Turner (2006), projective fields",
        statement="Sparseness alone gives simple cells",
        control=_create_control(
            "random filters with the same support and spectrum",
            "map/ICA",
            "map, control/ICA",
            "simple cells",
        ),
        criteria=[Criterion("share of simple cells, ICA", ["map/ICA/simple cells"], above=0.5)],
    ),
    Claim.from_criteria(
        id="bubbles-7",
        source="result",
        section="Turner (2006), goal of the paper",
        statement="Slowness alone gives simple cells",
        control=_create_control(
            "the same model trained on shuffled frames",
            "map/slowness",
            "map/slowness, shuffled frames",
            "simple cells",
        ),
        criteria=[
            Criterion("share of simple cells, slowness", ["map/slowness/simple cells"], above=0.5),
        ],
    ),
    Claim.from_criteria(
        id="bubbles-8",
        source="result",
        section="Turner (2006), results",
        statement="Orientation and position change smoothly over the map",
        control=_create_control(
            "the model without spatial pooling",
            "map/bubbles",
            "map/temporal coherence",
            "orientation",
            "x",
            "y",
        ),
        has_parts=True,
        criteria=[
            Criterion(
                f"neighbours' agreement in {measure}, over ICA's",
                [f"map/bubbles/{measure}", f"map/ICA/{measure}"],
                sub,
                above=0.2,
            )
            for measure in ("orientation", "x", "y")
        ],
    ),
    Claim.from_criteria(
        id="bubbles-9",
        source="result",
        section="Turner (2006), results",
        statement="Units tuned to low frequencies cluster",
        control=_create_control(
            "the model without spatial pooling",
            "map/bubbles",
            "map/temporal coherence",
            "low_cluster",
        ),
        criteria=[
            Criterion(
                "clustering of the lowest quarter, over ICA's",
                ["map/bubbles/low_cluster", "map/ICA/low_cluster"],
                sub,
                above=0.1,
            )
        ],
    ),
    Claim.from_criteria(
        id="bubbles-10",
        source="extension",
        section="Turner (2006), goal of the paper",
        statement="Bubbles recovers a planted basis better than either cue alone",
        control=_create_control(
            "an untrained basis", "recovery/bubbles", "recovery, control/untrained", "error"
        ),
        criteria=[
            Criterion(
                f"log of the error's ratio to that of {model}",
                ["recovery/bubbles/error", f"recovery/{model}/error"],
                _compute_log_ratio,
                below=0,
            )
            for model in ("temporal coherence", "topographic ICA", "ICA")
        ],
    ),
    Claim.from_criteria(
        id="bubbles-11",
        source="conjecture",
        section="Turner (2006), future work",
        statement="Planted neighbourhoods and temporal smoothing can be learned",
        control=_create_control(
            "pools learned from independently shuffled responses",
            "pools, planted/topographic prior",
            "pools, planted, control/topographic prior",
            "h correlation",
            "Φ error",
        ),
        criteria=[
            Criterion(
                "correlation with the planted h",
                ["pools, planted/topographic prior/h correlation"],
                above=0.8,
            ),
            Criterion("summed error in Φ", ["pools, planted/topographic prior/Φ error"], below=0.2),
        ],
    ),
    Claim.from_criteria(
        id="bubbles-12",
        source="conjecture",
        section="Turner (2006), future work",
        statement="An autoregression on log variances predicts video better than a moving average",
        control=_create_control(
            "a constant variance", "series/autoregression", "series/constant", "bits"
        ),
        criteria=[
            Criterion(
                "held-out gain, bits a response",
                ["series/autoregression/bits", "series/moving average/bits"],
                sub,
                above=0,
            )
        ],
    ),
    Claim.from_criteria(
        id="bubbles-13",
        source="conjecture",
        section="Turner (2006), future work",
        statement="The most probable λ ignores phase and stays tuned to orientation",
        control=_create_control(
            "pools over a shuffled map",
            "cells/λ",
            "cells, control/λ, shuffled map",
            "F2/F0",
            "selectivity",
        ),
        criteria=[
            Criterion("median F2/F0 (a rectified unit has 2/3)", ["cells/λ/F2/F0"], below=1 / 3),
            Criterion(
                "F2/F0 over a shuffled map",
                ["cells/λ/F2/F0", "cells/λ, shuffled map/F2/F0"],
                sub,
                below=0,
            ),
            Criterion(
                "orientation selectivity over a shuffled map",
                ["cells/λ/selectivity", "cells/λ, shuffled map/selectivity"],
                sub,
                above=0,
            ),
        ],
    ),
)
