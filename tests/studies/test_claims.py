"""The claim abstraction, and every claim of the study on metrics with a known answer."""

from dataclasses import replace
from itertools import product
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from scenestats.analysis.gabors import render_gabor
from scenestats.errors import ConvergenceWarning
from scenestats.models.pools import learn_pools
from scenestats.studies.bubbles import claims as bubbles
from scenestats.studies.bubbles.results import ExperimentResults
from scenestats.studies.common.claims import (
    OUTCOMES,
    Case,
    Claim,
    Criterion,
    MissingMetricError,
    compare_with_published,
    compute_interval,
    evaluate_claims,
    select_deciding_rows,
)
from scenestats.studies.density import claims as density
from scenestats.studies.mrf import claims as mrf
from scenestats.studies.mrf.config import CELLS
from scenestats.studies.mrf.experiments import describe_models, describe_null_banks
from scenestats.studies.mrf.metrics import apply_length_test, collect_metrics, shuffle_models
from scenestats.studies.mrf.tables import decompose_orientation_preference, estimate_factor_effects
from scenestats.studies.restoration import claims as restoration

PUBLISHED = Path(__file__).parents[2] / "results" / "published"
CLAIMS = {
    claim.id: claim for chapter in (mrf, bubbles, restoration, density) for claim in chapter.CLAIMS
}
PAPER_SHIFTS = {"fastica": -0.5, "ica": 0, "overcomplete": 1, "mrf": 1}
VERDICTS = {True: "pass", False: "fail"}
METRICS = {"x": [1, 1.1, 0.9], "null": [-1, -1.1, -0.9]}


def get_verdict(claim_id, *values):
    """Return the worst outcome of a claim's rule on ``values``."""
    return min((row["outcome"] for row in CLAIMS[claim_id].rule(*values)), key=OUTCOMES.index)


def create_claim(*bounds, **fields):
    criteria = [Criterion(str(bound), ["x"], above=bound) for bound in bounds]
    defaults = {"source": "result", "control": Case("d", {"x": "null"})}
    return Claim.from_criteria(criteria, id="a", statement="b", section="c", **defaults | fields)


def create_fits(shifts, seed=0):
    rng = np.random.default_rng(seed)
    runs = [
        pd.DataFrame(
            rng.normal(shift, 1 + shift / 4, (300, 3)), columns=["length", "width", "frequency"]
        ).assign(model=model, seed=run)
        for (model, shift), run in product(shifts.items(), range(6))
    ]
    return pd.concat(runs, ignore_index=True)


def create_runs(model, **columns):
    """Return three runs of 100 filters, each column with a 1% jitter."""
    rng = np.random.default_rng(0)
    values = {
        name: np.resize(value, 300) * rng.normal(1, 0.01, 300) for name, value in columns.items()
    }
    return pd.DataFrame(values).assign(model=model, size=5, seed=np.arange(300) // 100)


def test_claim_ids_are_complete():
    counts = {"mrf": 9, "bubbles": 13, "restoration": 4, "density": 8}
    expected = [f"{name}-{n}" for name, count in counts.items() for n in range(1, count + 1)]
    assert list(CLAIMS) == expected
    assert all(claim.source and claim.control and claim.metrics for claim in CLAIMS.values())
    assert sorted(pd.read_csv(PUBLISHED / "verdicts.csv")["claim"]) == sorted(expected)


@pytest.mark.parametrize("claim", CLAIMS.values(), ids=list(CLAIMS))
def test_missing_metric_raises(claim):
    for missing in claim.metrics:
        with pytest.raises(MissingMetricError, match=claim.id):
            claim.evaluate({name: None for name in claim.metrics if name != missing})


def test_skipped_claim_is_listed_with_its_reason():
    evidence = evaluate_claims([create_claim(0)], {}, skipped={"a": "more seeds"})
    (row,) = select_deciding_rows(evidence).itertuples()
    assert (row.verdict, row.reason) == ("not evaluated", "needs more seeds")


@pytest.mark.parametrize("name", METRICS)
def test_unconverged_fit_gives_no_verdict(name):
    (row,) = create_claim(0).evaluate(METRICS, {name: [True, False, True]}).itertuples()
    assert row.verdict == "not evaluated" and np.isnan(row.estimate)
    assert row.reason == f"1 of 3 fits behind '{name}' did not converge"


def test_passing_control_makes_the_verdict_inconclusive():
    evidence = create_claim(0).evaluate(METRICS | {"null": METRICS["x"]})
    assert set(evidence["verdict"]) == {"inconclusive"}


def test_control_must_replace_a_metric():
    with pytest.raises(ValueError, match="must replace a metric"):
        create_claim(0, control=Case("d", {"y": "null"}))


def test_variations_do_not_affect_the_verdict():
    cases = [Case(name, {"x": name}) for name in ("null", "absent", "unconverged")]
    metrics = METRICS | {"unconverged": [1, 2]}
    evidence = create_claim(0, variations=cases).evaluate(metrics, {"unconverged": [False]})
    assert set(evidence["verdict"]) == {"reproduced"}
    outcomes = evidence.query("role == 'variation'")["outcome"]
    assert list(outcomes) == ["fail", "not evaluated", "not evaluated"]


def test_interval_matches_scipy():
    values = [1.0, 1.4, 0.7, 2.0]
    expected = stats.ttest_1samp(values, 0).confidence_interval()
    assert compute_interval(values)[1:] == pytest.approx(expected)


@pytest.mark.parametrize(
    ("bounds", "fields", "verdict"),
    [
        ([0], {}, "reproduced"),
        ([0, 1], {}, "inconclusive"),
        ([0, 1, 2], {}, "not reproduced"),
        ([0, 1, 2], {"has_parts": True}, "partly reproduced"),
        ([1, 2], {"has_parts": True}, "not reproduced"),
        ([0], {"source": "extension"}, "supported"),
        ([0, 2], {"source": "conjecture", "has_parts": True}, "not supported"),
    ],
)
def test_verdict_follows_the_worst_outcome_and_the_source(bounds, fields, verdict):
    (row,) = select_deciding_rows(create_claim(*bounds, **fields).evaluate(METRICS)).itertuples()
    assert (row.verdict, row.statistic) == (verdict, str(bounds[-1]))


def test_results_are_listed_first():
    claims = [create_claim(0, source="extension"), replace(create_claim(0), id="e")]
    assert list(select_deciding_rows(evaluate_claims(claims, METRICS))["claim"]) == ["e", "a"]


@pytest.mark.parametrize(("shift", "expected"), [(0.3, True), (0.6, False)])
def test_comparison_with_published_applies_tolerance(shift, expected):
    metrics = (METRICS | {"x": np.add(METRICS["x"], s)} for s in (shift, 0))
    rerun, published = map(create_claim(0).evaluate, metrics)
    for table in (published, published[:1].drop(columns="role")):
        assert list(compare_with_published(rerun, table)["within"]) == [expected]


def create_gabors(rng):
    shape = {"length": 1.6, "width": 1.1, "frequency": 1.8}
    return np.array(
        [
            render_gabor((8, 8), x=x, y=y, orientation=angle, phase=phase, **shape)
            for x, y, phase, angle in zip(
                *rng.uniform(2, 5, (3, 24)), np.pi / 4 * rng.integers(4, size=24), strict=True
            )
        ]
    )


def create_specks(rng):
    cores = rng.standard_normal((24, 3, 3))
    return np.pad(cores - cores.mean((1, 2), keepdims=True), [(0, 0), (2, 3), (3, 2)])


@pytest.mark.parametrize(("create_bank", "holds"), [(create_gabors, True), (create_specks, False)])
def test_mrf_1_and_2_tell_gabors_from_specks(create_bank, holds):
    rng = np.random.default_rng(0)
    models = [
        (
            SimpleNamespace(
                filters_=create_bank(rng), converged_=True, training_curve_=np.zeros((1, 2))
            ),
            {"variant": "main", "model": model, "size": 8, "seed": seed},
        )
        for model, seed in product(("mrf", "ica"), range(3))
    ]
    filters = pd.concat([*describe_models(models), *describe_null_banks(models)], ignore_index=True)
    evidence = evaluate_claims(mrf.CLAIMS[:2], collect_metrics(filters, 0.5, {})[0])
    assert set(evidence["verdict"] == "reproduced") == {holds}
    assert "pass" not in set(evidence["control_outcome"])


@pytest.mark.parametrize("claim_id", ["mrf-3", "mrf-4", "mrf-5"])
def test_model_comparisons_reach_every_outcome(claim_id):
    cases = {
        "pass": create_fits(PAPER_SHIFTS),
        "fail": create_fits(PAPER_SHIFTS | {"mrf": -1}),
        "inconclusive": create_fits(PAPER_SHIFTS).query("seed == 0"),
    }
    assert [get_verdict(claim_id, fits) for fits in cases.values()] == list(cases)
    assert get_verdict(claim_id, shuffle_models(cases["pass"])) != "pass"


def test_mrf_4_applies_the_papers_test_and_equivalence_separately():
    fits = create_fits(PAPER_SHIFTS)
    fits.loc[fits["model"] == "mrf", "length"] += 0.13
    assert get_verdict("mrf-4", fits) == "fail"
    assert {row["outcome"] for row in mrf.evaluate_equivalence(fits)} == {"pass"}


def test_mrf_5_is_not_biased_by_bank_size():
    tables = (create_fits(dict.fromkeys(PAPER_SHIFTS, 0), seed) for seed in range(20))
    thinned = (t[(t["model"] == "overcomplete") | (t.index % 16 == 0)] for t in tables)
    assert [get_verdict("mrf-5", table) for table in thinned].count("pass") <= 2


@pytest.mark.parametrize("claim_id", ["mrf-4", "mrf-5"])
@pytest.mark.parametrize("models", [["ica"], ["fastica", "ica", "overcomplete"]])
def test_model_without_usable_fits_is_inconclusive(claim_id, models):
    fits = create_fits({model: PAPER_SHIFTS[model] for model in models})
    assert get_verdict(claim_id, fits) == "inconclusive"


@pytest.mark.parametrize("holds", [True, False])
def test_mrf_6_requires_vanished_filters(holds):
    vanished = [1, 0.01, 0.01, 0.01] if holds else 1
    norms = {"ica": 1, "overcomplete": vanished, "mrf": vanished}
    table = pd.concat([create_runs(model, norm=norm, weight=1) for model, norm in norms.items()])
    assert get_verdict("mrf-6", table) == VERDICTS[holds]


def test_fixed_length_fit_converges_if_half_the_length_is_as_good():
    variants = ["free_fixed_half"] * 2 + ["free_fixed"] * 2
    filters = pd.DataFrame({"variant": variants, "model": ["ica", "mrf"] * 2, "converged": False})
    tested = apply_length_test(filters.assign(loss=[-0.99, -0.9, -1, -1]))
    assert list(zip(tested["model"], tested["converged"], strict=True)) == [
        ("ica", True),
        ("mrf", False),
    ]


@pytest.mark.parametrize("holds", [True, False])
def test_mrf_7_requires_equal_banks(holds):
    rng = np.random.default_rng(0)
    default, other = rng.normal(size=(2, 8, 6, 6))
    fits = (create_fits({"mrf": 0}, seed) for seed in (0, 1))
    banks = (
        list(rng.normal(b, 0.05, (3, 8, 6, 6))) for b in (default, default if holds else other)
    )
    assert get_verdict("mrf-7", *fits, *banks) == VERDICTS[holds]


@pytest.mark.parametrize(
    ("ica", "field", "holds"), [(0.97, 0.5, True), (0.97, 0.97, False), (0.5, 0.5, False)]
)
def test_mrf_8_requires_copies_in_ica_only(ica, field, holds):
    table = pd.concat(
        [create_runs("ica", nearest_copy=ica), create_runs("mrf", nearest_copy=field)]
    )
    assert get_verdict("mrf-8", table) == VERDICTS[holds]


@pytest.mark.parametrize("holds", [True, False])
def test_mrf_9_requires_small_filters_like_roth_and_black(holds):
    ours = create_runs("mrf", spread=0.4, r2=0.5 if holds else 0.9).assign(size=5 if holds else 12)
    theirs = create_runs("foe", spread=0.4, r2=0.5).query("seed == 0")
    assert get_verdict("mrf-9", ours, theirs) == VERDICTS[holds]


def test_crossed_design_attributes_a_planted_effect_to_its_factor():
    filters = pd.DataFrame(
        {"variant": cell.name, "size": size, "seed": seed, "spread": 1 / size, "likeness": np.nan}
        | {"r2": 0.9 - 0.2 * (cell.potential == "Student's t"), "converged": True}
        for cell, size, seed in product(CELLS, (3, 5, 8), range(2))
    )
    effects = estimate_factor_effects(filters).set_index(["factor", "measure"])["effect"]
    expected = {("potential", "r2"): -0.2, ("size", "spread"): 1 / 5 - 1 / 8}
    assert effects[effects.abs() > 1e-9].to_dict() == pytest.approx(expected)


def test_rotation_separates_grid_from_scenes():
    runs = pd.DataFrame({"variant": ["upright", "rotated"], "seed": 0, "preference": [0.4, 0.2]})
    assert list(decompose_orientation_preference(runs)["estimate"][2:]) == pytest.approx([0.3, 0.1])


def create_bubbles_measures():
    """Return measures under which every claim holds and every control is like its null."""
    pairs = [bubbles.ICA_PAIRS, bubbles.GAMMATONE_PAIR]
    values = {f"dependence, natural/{pairs[0]}/correlation": 0.01}
    for signal, subjects in {"natural": pairs, "noise": pairs, "samples": bubbles.MIXINGS}.items():
        for subject in subjects:
            values[f"dependence, {signal}/{subject}/information"] = 0.01 if signal == "noise" else 1
            values[f"dependence, {signal}/{subject}/shuffled"] = 0.01
    for mixing in bubbles.MIXINGS:
        values |= {f"scale mixture/{mixing}/gain": 0.2, f"scale mixture, control/{mixing}/gain": 0}
    curves = {"video": 1, "phase-randomised": 0}
    for measure, xs in {"lag": (1, 5), "pixels": (2, 6)}.items():
        values |= {f"energy/{s}/{measure}": {x: v / x for x in xs} for s, v in curves.items()}
        values[f"energy, control/phase-randomised/{measure}"] = dict.fromkeys(xs, 0)
    cells = {"map/ICA": 0.9, "map/slowness": 0.8, "map, control/ICA": 0.2}
    cells["map/slowness, shuffled frames"] = 0
    values |= {f"{name}/simple cells": share for name, share in cells.items()}
    for measure in ("orientation", "x", "y", "low_cluster"):
        maps = {"bubbles": 0.6, "ICA": 0, "temporal coherence": 0}
        values |= {f"map/{name}/{measure}": value for name, value in maps.items()}
    errors = {"bubbles": 0.1, "ICA": 0.3, "temporal coherence": 0.2, "topographic ICA": 0.3}
    values |= {f"recovery/{name}/error": {100: error} for name, error in errors.items()}
    values["recovery, control/untrained/error"] = {100: 0.4}
    for topic, (match, error) in {"": (0.9, 0.05), ", control": (0.3, 1)}.items():
        values[f"pools, planted{topic}/topographic prior/h correlation"] = match
        values[f"pools, planted{topic}/topographic prior/Φ error"] = error
    bits = {"autoregression": -0.6, "moving average": -0.7, "constant": -1.1}
    values |= {f"series/{name}/bits": value for name, value in bits.items()}
    values |= {"cells/λ/F2/F0": 0.12, "cells/λ/selectivity": 0.4}
    for topic in ("cells", "cells, control"):  # below 1/3, as on real video
        values[f"{topic}/λ, shuffled map/F2/F0"] = 0.25
        values[f"{topic}/λ, shuffled map/selectivity"] = 0.2
    rng = np.random.default_rng(0)
    rows = [
        (*name.split("/", 2), x, y + rng.normal(0, 0.002), seed)
        for (name, value), seed in product(values.items(), range(5))
        for x, y in (value if isinstance(value, dict) else {np.nan: value}).items()
    ]
    return pd.DataFrame(rows, columns=["topic", "subject", "measure", "x", "value", "seed"])


def test_bubbles_claims_hold_and_their_controls_do_not():
    evidence = bubbles.compute_evidence(create_bubbles_measures(), is_simulated=True)
    assert set(evidence["verdict"]) == {"reproduced", "supported"}
    assert "pass" not in set(evidence["control_outcome"])
    phase = evidence.query("claim == 'bubbles-13' and statistic == 'F2/F0 over a shuffled map'")
    assert list(phase["outcome"] == "pass") == [True, False]
    labelled = evidence.loc[evidence["statement"].str.contains("simulated"), "claim"]
    assert set(labelled) == {f"bubbles-{n}" for n in (4, 5, 6, 7, 8, 9, 12, 13)}


@pytest.mark.parametrize(
    ("topic", "subject", "numbers"),
    [
        ("map", "bubbles", [8, 9, 12, 13]),
        ("map", "ICA", [4, 5, 6, 8, 9]),
        ("map", "slowness, shuffled frames", [7]),
        ("fits", "FastICA", [1, 3]),
        ("fits", "planted bases", [10]),
        ("fits", "planted pools", [11]),
    ],
)
def test_unconverged_bubbles_fit_blocks_the_claims_that_use_it(topic, subject, numbers):
    measures = create_bubbles_measures()
    measures.loc[len(measures)] = (topic, subject, "converged", np.nan, 0, 0)
    evidence = bubbles.compute_evidence(measures, is_simulated=False)
    blocked = evidence.query("verdict == 'not evaluated'")["claim"]
    assert list(blocked) == [f"bubbles-{number}" for number in numbers]


def test_convergence_warning_is_recorded():
    results = ExperimentResults(0)
    responses = np.random.default_rng(0).standard_normal((200, 8, 9))
    with pytest.warns(ConvergenceWarning), results.record_convergence("pools"):
        learn_pools(responses, max_steps=1)
    with results.record_convergence("nothing"):
        pass
    assert [row[-1] for row in results.rows] == [0, 1]


def test_renamed_bubbles_measure_raises():
    renamed = create_bubbles_measures().replace({"measure": {"simple cells": "simple units"}})
    with pytest.raises(MissingMetricError, match="bubbles-6"):
        bubbles.compute_evidence(renamed, is_simulated=False)
