from itertools import product

import numpy as np
import pandas as pd
import pytest

from scenestats.restoration.evaluation import score_denoising, tune_weight
from scenestats.studies.common.claims import select_deciding_rows
from scenestats.studies.common.listing import SourceConfig
from scenestats.studies.common.sources import Source
from scenestats.studies.restoration.claims import (
    LOG_COSH,
    REPEATED,
    ROTH_BLACK_SETTING,
    STUDENT,
    compute_cost_ratio,
    compute_evidence,
)
from scenestats.studies.restoration.comparisons import select_distinct_filters
from scenestats.studies.restoration.experiments import read_crops


def create_curves(seed, cost_factor):
    rows = [("score matching", work, psnr) for work, psnr in [(10, 26.0), (20, 27.0)]]
    rows += [("contrastive divergence", cost_factor * work, psnr) for _, work, psnr in rows]
    return pd.DataFrame(rows, columns=["estimator", "products", "psnr"]).assign(seed=seed)


def test_shifted_and_negated_copies_are_dropped():
    cores = np.random.default_rng(0).normal(size=(4, 4, 4))
    bank = [np.pad(core, (0, 2)) for core in cores] + [-np.pad(core, 1) for core in cores[:3]]
    assert sorted(select_distinct_filters(np.array(bank), 4) % 4) == [0, 1, 2, 3]


def test_cost_is_compared_at_equal_quality():
    assert compute_cost_ratio(create_curves(0, 8), 25) == pytest.approx(3)
    assert np.isnan(compute_cost_ratio(create_curves(0, 8), 28))


@pytest.mark.parametrize(
    ("loss", "cost_factor", "other", "verdict"),
    [(0.0, 4, 0.6, "supported"), (0.5, 0.5, 0.9, "not supported")],
)
def test_claims_reach_both_verdicts_and_controls_fail(loss, cost_factor, other, verdict):
    psnr = {"MRF": 27, "small MRF": 26, "random": 25, "random subset": 24}
    psnr |= {"ICA": 27 - loss, "ICA without copies": 26 - loss}
    banks = pd.DataFrame(
        {"seed": seed, "potential": potential, "bank": name, "psnr": value + seed * len(name) / 1e4}
        for seed, potential, (name, value) in product(range(3), (LOG_COSH, STUDENT), psnr.items())
    )
    curves = [create_curves(seed, cost_factor + seed / 100) for seed in range(3)]
    repeats = (create_curves(s, 0.99 + s / 100)[2:].assign(estimator=REPEATED) for s in range(3))
    likeness = {"same": 0.9, "again": 0.9, "other": other}
    similarity = pd.DataFrame(
        {"seed": seed, "fit": fit, "similarity": value + seed * len(fit) / 1e3}
        for seed, (fit, value) in product(range(3), likeness.items())
    ).assign(setting=ROTH_BLACK_SETTING, converged=True)
    tables = {"banks": banks.assign(converged=True), "similarity": similarity}
    tables["curves"] = pd.concat([*curves, *repeats])
    verdicts = select_deciding_rows(compute_evidence(tables))
    assert list(verdicts["verdict"]) == [verdict] * 4
    assert set(verdicts["control_outcome"]) <= {"fail", "inconclusive"}

    tables["banks"] = banks.assign(converged=banks["bank"] != "small MRF")
    verdicts = select_deciding_rows(compute_evidence(tables))
    assert list(verdicts.query("verdict == 'not evaluated'")["claim"]) == ["restoration-2"]


def test_tuning_finds_the_wiener_gain_and_scores_it():
    def apply_gain(noisy, sigma, weight):
        return weight * noisy

    images = [np.random.default_rng(1).normal(0, 0.1, (80, 80)).astype(np.float32)]
    assert tune_weight(apply_gain, images, 0.1) == pytest.approx(0.5, rel=0.08)
    scores = score_denoising({"shrink": apply_gain}, images, images, 25.5).set_index("method")
    assert scores["psnr"]["shrink"] == pytest.approx(-10 * np.log10(0.005), abs=0.2)


def test_tuning_and_test_crops_share_no_pixel(tmp_path):
    np.save(tmp_path / "ramp.npy", np.arange(4000.0).reshape(50, 80))
    source = Source.from_config(SourceConfig("own_images", str(tmp_path)), tmp_path / ".cache")
    (tuning,), (test,) = (read_crops(source, role, 3, 48) for role in ("tuning", "test"))
    assert tuning.shape == test.shape == (48, 40)
    assert not np.intersect1d(tuning, test).size
