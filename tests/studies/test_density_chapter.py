import numpy as np
import pandas as pd
import pytest
from skimage import data

from scenestats.analysis.complex_cells import measure_cell_tuning, probe_pools
from scenestats.analysis.gabors import render_gabor
from scenestats.analysis.marginals import compute_divergence
from scenestats.studies.common.claims import evaluate_claims
from scenestats.studies.common.sources import Source
from scenestats.studies.density.claims import (
    CLAIMS,
    PAPER_MRF,
    POOLED_MRF,
    TRAINING_IMAGES,
    collect_metrics,
)
from scenestats.studies.density.datasets import split_source
from scenestats.studies.density.experiments import compute_white_noise_likelihood


def create_tables(is_true):
    """Return three seeds of results for which every claim is true, or every claim false."""
    gains = {PAPER_MRF: 0.05, "logcosh MRF, likelihood": 0.1, "pooled MRF, score matching": 0.3}
    gains |= {"student MRF, likelihood": 0.5, "ICA": 0.1, "scale mixture": 0.45}
    gains[POOLED_MRF] = 0.6 if is_true else 0.2
    runs = [("models", label, 16, 5, gain) for label, gain in gains.items()]
    sweep = {3: 0.5, 5: 0.55, 12: 0.6 if is_true else 0.55}
    runs += [("sweep", str(size), 16, size, gain) for size, gain in sweep.items()]
    runs = pd.DataFrame(runs, columns=["experiment", "model", "n_filters", "size", "lower_gain"])
    runs = runs.assign(upper_gain=runs["lower_gain"] + 0.01, converged=True)
    kurtoses = {TRAINING_IMAGES: 8.5, PAPER_MRF: 3.2, POOLED_MRF: 7 if is_true else 5}
    samples = pd.DataFrame(kurtoses.items(), columns=["source", "kurtosis"])
    banks = [("pooled", 0, 0.1, 0.4) if is_true else ("pooled", 0.5, 0.1, 0.1)]
    banks += [(label, 1, 0.67, 0.5) for label in ("strongest filter", "planted copies", "logcosh")]
    banks = pd.DataFrame(banks, columns=["bank", "near_copies", "F2/F0", "selectivity"])
    return [
        pd.concat(table.assign(seed=seed) for seed in range(3)) for table in (runs, samples, banks)
    ]


@pytest.mark.parametrize(("is_true", "expected"), [(True, "supported"), (False, "not supported")])
def test_claims_follow_the_results_and_every_control_fails(is_true, expected):
    metrics, convergence = collect_metrics(*create_tables(is_true), reference=(16, 5))
    evidence = evaluate_claims(CLAIMS, metrics, convergence=convergence)
    assert set(evidence["verdict"]) == {expected}
    assert set(evidence["control_outcome"]) == {"fail"}


@pytest.mark.parametrize("count", [1, 5])
def test_training_and_test_pixels_are_disjoint(count, tmp_path):
    paths = [str(tmp_path / f"{index}.npy") for index in range(count)]
    for index, path in enumerate(paths):
        np.save(path, np.random.default_rng(index).random((60, 240)))
    split = split_source(Source("own_images", paths, {}), 5, keep_flat=False)
    assert [image.shape for image in split.test] == [(60, 240 if count > 1 else 60)]
    assert sum(image.size for image in split.train + split.test) == count * 60 * 240
    assert np.isin(split.test[0], split.train).mean() < 0.02
    whitened = split.dataset.train + split.dataset.held_out
    assert sum(piece.size for piece in whitened) < sum(image.size for image in split.train)


def test_white_noise_baseline_is_the_entropy_at_any_filter_gain():
    value = compute_white_noise_likelihood(np.float32([[3]]), [data.gravel()])
    assert value == pytest.approx(-np.log2(2 * np.pi * np.e) / 2, abs=0.01)


def test_divergence_of_two_gaussians_has_its_closed_form():
    reference, responses = np.random.default_rng(0).normal(size=(2, 1, 200_000))
    expected = np.log(1.5) + 1 / (2 * 1.5**2) - 0.5
    assert compute_divergence(1.5 * responses, reference) == pytest.approx(expected, rel=0.05)


def test_quadrature_pool_is_phase_invariant_and_one_filter_is_not():
    shape = {"x": 7, "y": 7, "length": 3, "width": 3, "frequency": 1.3, "orientation": 0.4}
    pair = np.array([render_gabor((15, 15), **shape, phase=phase) for phase in (0, np.pi / 2)])
    tuning = measure_cell_tuning(probe_pools(pair, np.array([[1, 1], [1, 0]])))
    np.testing.assert_allclose(tuning["F2/F0"], [0, 2 / 3], atol=0.02)
    assert tuning["selectivity"].min() > 0.8
