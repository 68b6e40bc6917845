"""Likelihoods, sample statistics, pools and textures."""

import math
import time
import warnings
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import stats

from scenestats.analysis.banks import find_nearest_copies
from scenestats.analysis.complex_cells import measure_cell_tuning, probe_pools
from scenestats.analysis.dependencies import compute_joint_histogram, select_most_dependent
from scenestats.analysis.marginals import collect_responses, compute_divergence, compute_histograms
from scenestats.datasets.registry import list_bundled_paths
from scenestats.io.images import read_image
from scenestats.models.density import DensityModel
from scenestats.models.mrf import MRF
from scenestats.models.patch_mixture import PatchMixture
from scenestats.preprocessing.density import compute_mean_log_density
from scenestats.preprocessing.images import standardise_image
from scenestats.preprocessing.patches import crop_centre
from scenestats.preprocessing.pipeline import Pipeline
from scenestats.studies.density.claims import (
    HELD_OUT_IMAGES,
    PAPER_MRF,
    POOLED_MRF,
    TRAINING_IMAGES,
)
from scenestats.studies.density.config import DensitySettings
from scenestats.studies.density.datasets import ImageSplit
from scenestats.studies.density.models import create_models, create_mrf, create_sweep
from scenestats.studies.mrf.claims import NEAR_COPY_CORRELATION

TEXTURES = ("brick", "grass", "gravel")
DERIVATIVES = np.array([[[1, -1], [0, 0]], [[1, 0], [-1, 0]]], np.float32)
Arrays = dict[str, np.ndarray]


class SeedResults(NamedTuple):
    runs: pd.DataFrame
    samples: pd.DataFrame
    banks: pd.DataFrame
    pictures: Arrays


def run_experiments(split: ImageSplit, settings: DensitySettings, seed: int) -> SeedResults:
    """Fit and measure every model of one seed."""
    models: dict[str, Any] = create_models(settings, seed)
    groups = {"models": models, "sweep": create_sweep(settings, seed)}
    baseline = compute_white_noise_likelihood(split.dataset.kernel, split.test)
    runs = [
        {"experiment": group, "model": label} | _run_model(model, split, settings, baseline)
        for group, members in groups.items()
        for label, model in members.items()
    ]
    fields = {label: models[label] for label in (PAPER_MRF, POOLED_MRF)}
    samples, pictures = compare_samples(fields, split, settings, np.random.default_rng(seed))
    pooled = fields[POOLED_MRF]
    banks = describe_banks(pooled, fields[PAPER_MRF], np.random.default_rng(seed))
    pictures |= {"filters": pooled.filters_, "gains": pooled.gains_, "weights": pooled.weights_}
    tables = (table.assign(seed=seed) for table in (pd.DataFrame(runs), samples, banks))
    return SeedResults(*tables, pictures=pictures)  # type: ignore[misc]


def compute_white_noise_likelihood(kernel: np.ndarray, images: list[np.ndarray]) -> float:
    """Return the log₂ density a pixel if the whitened ``images`` were white Gaussian noise."""
    jacobian, total = (
        compute_mean_log_density(function, Pipeline(kernel=kernel), images, 1)
        for function in (lambda x: np.zeros_like(x[0]), lambda x: np.square(x[0]))
    )
    return (jacobian - math.log(2 * math.pi * math.e * (total - jacobian)) / 2) / math.log(2)


def count_parameters(model: DensityModel) -> int:
    """Return the number of learned values without the whitening; a covariance is symmetric."""
    learned = model.get_learned_attributes()
    if isinstance(model, PatchMixture):
        cluster_count, dimension, _ = learned["covariances_"].shape
        return cluster_count * (dimension * (dimension + 1) // 2 + 2 * model.n_scales - 1) - 1
    names = ("filters_", "weights_", "gains_", "precision_")
    return sum(np.size(learned.get(name, ())) for name in names)


def compare_samples(
    fields: Mapping[str, MRF],
    split: ImageSplit,
    settings: DensitySettings,
    rng: np.random.Generator,
) -> tuple[pd.DataFrame, Arrays]:
    """Compare each field's samples, and the held-out images, with the training images."""
    side, pooled = settings.sample_side, fields[POOLED_MRF]
    sets = {
        TRAINING_IMAGES: [standardise_image(image) for image in split.train],
        HELD_OUT_IMAGES: [standardise_image(image) for image in split.test],
    }
    for label, model in fields.items():
        sets[label] = [model.sample((side, side), rng) for _ in range(settings.n_samples)]
    banks = {
        "whitened": pooled.whitening_[None],
        "derivative": DERIVATIVES,
        "filter": pooled.receptive_fields_,
    }
    reference = {
        name: collect_responses(sets[TRAINING_IMAGES], bank) for name, bank in banks.items()
    }
    pair = select_most_dependent(reference["filter"].T[::7], 2)
    rows, panels = [], []
    for label, images in sets.items():
        responses = {name: collect_responses(images, bank) for name, bank in banks.items()}
        whitened = responses["whitened"][0].astype(float)
        row = {"source": label, "variance": whitened.var()}
        row["kurtosis"] = stats.kurtosis(whitened, fisher=False)
        panel = {"bow_ties": compute_joint_histogram(responses["filter"][pair].T)}
        for name in ("derivative", "filter"):
            row[f"{name}_kl"] = compute_divergence(responses[name], reference[name])
            panel[f"{name}_histograms"] = compute_histograms(responses[name], reference[name]).mean(
                0
            )
        rows.append(row)
        panels.append(panel)
    pictures = {name: np.array([panel[name] for panel in panels]) for name in panels[0]}
    pictures |= {
        f"example_{index}": crop_centre(images[0], side).astype(np.float16)
        for index, images in enumerate(sets.values())
    }
    return pd.DataFrame(rows), pictures


def describe_banks(pooled: MRF, paper: MRF, rng: np.random.Generator) -> pd.DataFrame:
    """Return the share of near-copies and the tuning, for the pooled MRF and its controls."""
    filters, gains = pooled.filters_, pooled.gains_
    half = filters[: -(-len(filters) // 2)]
    planted = np.concatenate([np.pad(half, [(0, 0), (0, 1), pad]) for pad in ((0, 1), (1, 0))])
    banks = {
        "pooled": (filters, gains),
        "strongest filter": (filters, np.eye(len(gains))[gains.argmax(axis=1)]),
        "shuffled pools": (filters, rng.permuted(gains, axis=1)),
        "planted copies": (planted, np.eye(len(planted))),
        "logcosh": (paper.filters_, np.eye(len(gains))),
    }
    return pd.DataFrame(
        {"bank": label, "near_copies": np.mean(find_nearest_copies(bank) > NEAR_COPY_CORRELATION)}
        | measure_cell_tuning(probe_pools(bank, pools))[["F2/F0", "selectivity"]].mean().to_dict()
        for label, (bank, pools) in banks.items()
    )


def synthesise_textures(settings: DensitySettings) -> Arrays:
    """Return each bundled texture's centre, stacked with a sample of its own pooled MRF."""
    paths, side, textures = (
        {path.stem: path for path in list_bundled_paths()},
        settings.sample_side,
        {},
    )
    for seed, name in enumerate(TEXTURES):
        image = standardise_image(read_image(paths[name]))
        sample = create_mrf(settings, seed).fit(image).sample((side, side))
        textures[name] = np.array([crop_centre(image, side), sample], np.float16)
    return textures


def _run_model(
    model: DensityModel, split: ImageSplit, settings: DensitySettings, baseline: float
) -> dict[str, Any]:
    start = time.process_time()
    model.fit(split.dataset)
    seconds = time.process_time() - start
    with warnings.catch_warnings(action="ignore"):  # the table has the bounds at any gap
        result = model.estimate_log_likelihood(
            split.test, max_temperatures=settings.max_temperatures, random_state=model.random_state
        )
    return {
        "n_filters": len(model.filters_),
        "size": model.filter_size,
        "parameters": count_parameters(model),
        "seconds": seconds,
        "converged": bool(model.converged_),
        "log_likelihood": result.estimate,
        "lower_gain": result.lower - baseline,
        "upper_gain": result.upper - baseline,
    }
