"""Measurements on the fitted models of the MRF chapter, and on the reference filter banks."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import product
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from scenestats.analysis.banks import describe_filters
from scenestats.analysis.gabors import fit_gabors
from scenestats.analysis.moments import measure_extent
from scenestats.analysis.surrogates import create_surrogates
from scenestats.io.foe import read_foe
from scenestats.models.filter_model import FilterModel
from scenestats.models.ica import ScoreMatchingICA
from scenestats.models.mrf import MRF
from scenestats.potentials import StudentT
from scenestats.preprocessing.images import ImageDataset

ExpertsModel = TypeVar("ExpertsModel", MRF, ScoreMatchingICA)
LabelledModels = Iterable[tuple[FilterModel, Mapping[str, Any]]]
HEAVY_TAILED = StudentT(0.2)  # for filters of unit norm; ν was chosen by the MRF's tuning PSNR
# The second is the control of the rules that use the first.
NULL_VARIANTS = ("surrogate", "surrogate again")


def refit_heavy_tailed(model: ExpertsModel, dataset: ImageDataset) -> ExpertsModel:
    """Fit a model with the same options, but with the potential ``HEAVY_TAILED``."""
    return replace(model, potential=HEAVY_TAILED, device="cpu").fit(dataset)


def create_null_bank(filters: np.ndarray, seed: int, variant: str) -> np.ndarray:
    return create_surrogates(filters, np.random.default_rng([seed, NULL_VARIANTS.index(variant)]))


def describe_models(models: LabelledModels) -> Iterator[pd.DataFrame]:
    """Yield one table of filter descriptions for each pair of a model and its labels."""
    for model, labels in models:
        table = describe_filters(model.filters_, getattr(model, "weights_", None))
        extent = measure_extent(model.filters_, table["peak_orientation"].to_numpy())
        training = {"converged": model.converged_, "loss": model.training_curve_[-1, 1]}
        yield table.join(extent).assign(**training, **labels)


def describe_null_banks(models: LabelledModels) -> Iterator[pd.DataFrame]:
    """Yield descriptions of the matched null banks of the main MRF and complete ICA models."""
    for (model, labels), variant in product(models, NULL_VARIANTS):
        if labels["variant"] == "main" and labels["model"] in ("mrf", "ica"):
            filters = create_null_bank(model.filters_, labels["seed"], variant)
            yield describe_filters(filters).assign(**{**labels, "variant": variant})


def describe_receptive_fields(models: LabelledModels, size: int) -> Iterator[pd.DataFrame]:
    """Yield Gabor fits in pixel space to the first ``size``² filters of each main model."""
    for model, labels in models:
        if labels["variant"] == "main" and labels["size"] == size:
            weights = getattr(model, "weights_", np.ones(size**2))
            table = describe_filters(model.receptive_fields_[: size**2], weights[: size**2])
            yield table.assign(**{**labels, "variant": "pixels"})


def describe_references(
    sizes: Iterable[int], seed: int, foe_paths: Iterable[str]
) -> Iterator[pd.DataFrame]:
    """Yield descriptions of a random bank of each size, and of Roth and Black's banks."""
    banks = [("random", np.random.default_rng(seed).standard_normal((n * n, n, n))) for n in sizes]
    banks += [("foe", read_foe(path)[0]) for path in foe_paths]
    for name, filters in banks:
        labels = {"variant": name, "model": name, "size": filters.shape[1], "seed": seed}
        yield describe_filters(filters).assign(**labels)


def tabulate_training_curves(models: LabelledModels) -> pd.DataFrame:
    return pd.concat(
        pd.DataFrame(model.training_curve_, columns=["step", "objective"]).assign(
            converged=model.converged_, **labels
        )
        for model, labels in models
    ).drop(columns="variant")


def fit_receptive_fields(models: LabelledModels) -> pd.DataFrame:
    """Fit Gabor functions in pixel space, with the whitening filter included."""
    tables = (
        fit_gabors(model.receptive_fields_, fit_baseline=False).assign(**labels)
        for model, labels in models
    )
    return pd.concat(tables).drop(columns="variant")
