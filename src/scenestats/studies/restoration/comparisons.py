"""Compare banks of filters, and the estimators that learn them, by how well they denoise."""

import time
import warnings
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from scenestats.analysis.banks import compute_participation_ratio, compute_shifted_correlations
from scenestats.errors import ConvergenceWarning
from scenestats.models.contrastive import ContrastiveMRF
from scenestats.models.ica import ScoreMatchingICA
from scenestats.models.mrf import MRF
from scenestats.objectives.contrastive import CHAIN_STEPS
from scenestats.preprocessing.images import ImageDataset
from scenestats.preprocessing.patches import find_max_patch_size
from scenestats.restoration.evaluation import (
    Images,
    compute_mean_psnr,
    create_expert_denoiser,
    tune_weight,
)
from scenestats.restoration.field_of_experts import FieldOfExpertsPrior
from scenestats.studies.mrf.experiments import refit_heavy_tailed
from scenestats.studies.restoration.claims import (
    CONTRASTIVE,
    LOG_COSH,
    REPEATED,
    SCORE_MATCHING,
    STUDENT,
)

SIGMA = 25 / 255  # at which banks are compared
SUBSET_RATIO = 4  # the subset keeps one ICA filter in this many
NONCONVEX_SOLVER: dict[str, Any] = {"n_steps": 30, "widening": 20}
# Each estimator, the products of its filters with a batch's patches in one step, and its stream
ESTIMATORS = {
    SCORE_MATCHING: (MRF, 5, 0),
    CONTRASTIVE: (ContrastiveMRF, 2 * CHAIN_STEPS + 4, 0),
    REPEATED: (MRF, 5, 1),
}


def select_distinct_filters(filters: np.ndarray, count: int) -> np.ndarray:
    """Return ``count`` indices, after repeatedly dropping one filter of the most similar pair.

    Similarity is the largest correlation over shifts. The filter dropped is the one with the
    larger total similarity to the others.
    """
    similarity = compute_shifted_correlations(filters, filters)
    np.fill_diagonal(similarity, 0)
    kept = np.arange(len(filters))
    while len(kept) > count:
        submatrix = similarity[np.ix_(kept, kept)]
        pair = np.array(np.unravel_index(submatrix.argmax(), submatrix.shape))
        kept = np.delete(kept, pair[submatrix[pair].sum(axis=1).argmax()])
    return kept


def compare_banks(
    mrf: MRF, ica: ScoreMatchingICA, dataset: ImageDataset, tuning: Images, test: Images, seed: int
) -> pd.DataFrame:
    """Denoise with an MRF's filters, ICA's, subsets of ICA's, a small MRF's and random ones.

    ``mrf`` and ``ica`` have log cosh potentials, and are fitted again with Student's t.
    """
    refits = refit_heavy_tailed(mrf, dataset), refit_heavy_tailed(ica, dataset)
    rows = []
    for potential, (field, patch_model) in {LOG_COSH: (mrf, ica), STUDENT: refits}.items():
        solver = NONCONVEX_SOLVER if potential == STUDENT else {}
        template = replace(FieldOfExpertsPrior.from_mrf(field), **solver)
        for name, bank in _create_banks(field, patch_model, dataset, seed).items():
            filters, weights, converged = bank
            # All start from the MRF's total weight, so that the same range of tuning suits them.
            weights = weights * field.weights_.sum() / weights.sum()
            prior = replace(template, filters=filters, weights=weights)
            rows.append(
                {"seed": seed, "potential": potential, "bank": name, "filters": len(filters)}
                | {"psnr": _compute_tuned_psnr(prior, tuning, test), "converged": converged}
            )
    return pd.DataFrame(rows)


def compare_estimators(
    template: MRF,
    dataset: ImageDataset,
    tuning: Images,
    test: Images,
    seed: int,
    *,
    steps: list[int],
    tile_size: int,
    **options: Any,
) -> tuple[pd.DataFrame, dict[str, np.ndarray]]:
    """Fit an MRF shaped as ``template`` with each of ``ESTIMATORS``, once for each step count.

    Returns the cost and PSNR of each fit, and the filters of each estimator's longest fit.
    """
    tile_size = find_max_patch_size(dataset.train, 2 * template.filter_size - 1, tile_size)
    options |= {"n_filters": template.n_filters, "filter_size": template.filter_size}
    options |= {"tile_size": tile_size, "n_samples": 1000, "tol": 0}
    rows, last = [], {}
    for name, (estimator, products, stream) in ESTIMATORS.items():
        for max_steps in sorted(steps):
            start, rng = time.process_time(), np.random.default_rng([seed, stream])
            with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
                model = estimator(**options, max_steps=max_steps, random_state=rng).fit(dataset)
            seconds, work = time.process_time() - start, max_steps * products
            psnr = _compute_tuned_psnr(FieldOfExpertsPrior.from_mrf(model), tuning, test)
            rows.append(
                {"seed": seed, "estimator": name, "budget": max_steps, "products": work}
                | {"seconds": seconds, "psnr": psnr}
                | {"spread": np.median(compute_participation_ratio(model.filters_))}
            )
            last[name] = model.filters_
    return pd.DataFrame(rows), {name: last[name] for name in (SCORE_MATCHING, CONTRASTIVE)}


def _create_banks(
    mrf: MRF, ica: ScoreMatchingICA, dataset: ImageDataset, seed: int
) -> dict[str, tuple[np.ndarray, np.ndarray, bool]]:
    """Return each bank's filters and weights, and whether the fit behind it converged."""
    count = len(ica.filters_) // SUBSET_RATIO
    small = replace(mrf, n_filters=count, device="cpu").fit(dataset)
    random = np.random.default_rng(seed).standard_normal(mrf.filters_.shape, np.float32)
    random /= np.linalg.norm(random, axis=(1, 2), keepdims=True)
    selections: dict[str, tuple[MRF | ScoreMatchingICA, slice | np.ndarray]] = {
        "MRF": (mrf, slice(None)),
        "ICA": (ica, slice(None)),
        "small MRF": (small, slice(None)),
        "ICA without copies": (ica, select_distinct_filters(ica.filters_, count)),
        "any ICA subset": (ica, slice(count)),
    }
    banks = {
        name: (m.filters_[i], m.weights_[i], m.converged_) for name, (m, i) in selections.items()
    }
    for name, filters in {"random": random, "random subset": random[:count]}.items():
        banks[name] = (filters, np.ones(len(filters), np.float32), True)
    return banks


def _compute_tuned_psnr(prior: FieldOfExpertsPrior, tuning: Images, test: Images) -> float:
    method = create_expert_denoiser(prior)
    return compute_mean_psnr(method, test, SIGMA, tune_weight(method, tuning, SIGMA))
