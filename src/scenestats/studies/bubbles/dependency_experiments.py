"""The bubbles chapter on still images and sound: sparse codes, dependence and scale mixtures."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from scenestats.analysis import dependencies, filter_pairs
from scenestats.analysis.gabors import fit_gabors
from scenestats.analysis.topography import measure_simple_cells
from scenestats.io.audio import read_sound
from scenestats.io.files import PathLike
from scenestats.models.fastica import FastICA
from scenestats.models.scale_mixture import GaussianScaleMixture
from scenestats.models.sparse_coding import SparseCoding
from scenestats.objectives.bubbles import compute_responses
from scenestats.potentials import POTENTIALS
from scenestats.preprocessing.images import ImageDataset
from scenestats.preprocessing.sequences import SamplingConfig, SequenceDataset
from scenestats.studies.bubbles.results import ExperimentResults
from scenestats.studies.common.sources import Source

RANDOM_PAIR_COUNT = 50
MIXTURE_DIMENSION = 8  # filters in one scale mixture


def fit_sparse_codes(
    dataset: ImageDataset, seed: int, *, size: int, **options: Any
) -> ExperimentResults:
    """Learn a complete dictionary under each prior, and one twice as large under Laplace's."""
    results = ExperimentResults(seed)
    variants: dict[str, Any] = {prior: {"prior": prior} for prior in POTENTIALS}
    for name, variant in (variants | {"overcomplete": {"n_filters": 2 * size**2}}).items():
        model = SparseCoding(filter_size=size, random_state=seed, **variant, **options).fit(dataset)
        fits = fit_gabors(model.filters_, fit_baseline=False)
        measures = {
            "median R²": fits["r2"].median(),
            "simple cells": measure_simple_cells(fits, size),
        }
        results.add_measures("sparse coding", name, measures | {"converged": model.converged_})
        results.arrays[f"sparse coding/{name}"] = model.basis_.astype(np.float16)
    return results


def measure_image_dependence(
    dataset: ImageDataset, source: Source, seed: int, *, size: int, n_samples: int, keep_flat: bool
) -> ExperimentResults:
    """Run ICA on ``dataset``, and measure pairs of filters on the raw images and on noise."""
    results, rng = ExperimentResults(seed), np.random.default_rng(seed)
    ica = FastICA(filter_size=size, n_samples=n_samples, random_state=seed).fit(dataset)
    results.add_measures("fits", "FastICA", {"converged": ica.converged_})
    fields = ica.receptive_fields_
    border = (fields.shape[1] - size) // 2
    results.arrays["ica/basis"] = ica.basis_
    results.arrays["ica/fields"] = fields[:, border : border + size, border : border + size]

    side = max(fields.shape[1], filter_pairs.SIDE)
    sampling = SamplingConfig(
        n=n_samples, n_held_out=n_samples // 3, length=1, size=side, keep_flat=keep_flat
    )
    images = source.iter_images(side, mask_transparent=True)
    sequences = SequenceDataset.from_images(images, sampling, rng)
    fields = np.pad(fields, [(0, 0), *[(0, side - fields.shape[1])] * 2])

    def apply_filters(patches: np.ndarray, filters: np.ndarray) -> np.ndarray:
        return compute_responses(patches, filters.reshape(len(filters), -1))[:, 0]

    # Filter selection and mixture fits use the held-out strips; measurements use the other pixels.
    group = dependencies.select_most_dependent(
        apply_filters(sequences.held_out, fields), min(MIXTURE_DIMENSION, len(fields))
    )
    choices = [rng.choice(len(fields), 2, replace=False) for _ in range(RANDOM_PAIR_COUNT)]
    pairs = {"ICA, closest pair": fields[group[:2]], "ICA, random pair": fields[choices[0]]}
    pairs |= filter_pairs.create_steerable_pairs(side)
    noise = rng.standard_normal(sequences.train.shape, np.float32)
    for signal, patches in {"natural": sequences.train, "noise": noise}.items():
        for name, filters in pairs.items():
            _record_pair(results, signal, name, apply_filters(patches, filters), rng)
        components = apply_filters(patches, fields)
        table = pd.DataFrame(
            [dependencies.measure_dependence(components[:, c], rng) for c in choices]
        )
        table["correlation"] = table["correlation"].abs()
        results.add_measures(f"dependence, {signal}", "ICA, mean of pairs", table.mean().to_dict())

    fit_data, test_data = (
        apply_filters(part, fields[group]) for part in (sequences.held_out, sequences.train)
    )
    splits = {
        "scale mixture": (fit_data, test_data),
        "scale mixture, control": [rng.permuted(part, axis=0) for part in (fit_data, test_data)],
    }
    with results.record_convergence("scale mixtures"):
        for topic, parts in splits.items():
            for name, gain in dependencies.compute_mixture_gains(*parts).items():
                results.add_measures(topic, name, {"gain": gain})
        for mixing in ("discrete", "student"):
            mixture = GaussianScaleMixture(mixing=mixing, random_state=seed).fit(fit_data)
            _record_pair(results, "samples", mixing, mixture.sample(n_samples)[:, :2], rng)
    return results


def measure_sound_dependence(
    paths: Iterable[PathLike], seed: int, *, n_samples: int
) -> ExperimentResults:
    """Measure pairs of gammatone filters on recordings, weighted equally, and on noise."""
    results, rng = ExperimentResults(seed), np.random.default_rng(seed)
    responses: dict[str, list[np.ndarray]] = {"natural": [], "noise": []}
    for path in paths:
        samples, rate = read_sound(path)
        noise = rng.standard_normal(30 * rate, np.float32)
        for parts, sound in zip(responses.values(), (samples, noise), strict=True):
            parts.append(
                rng.choice(
                    filter_pairs.compute_gammatone_responses(sound, rate, str(path)), n_samples
                )
            )
    first, *others = filter_pairs.CARRIERS
    for source, parts in responses.items():
        for column, carrier in enumerate(others, 1):
            pair = np.vstack(parts)[:, [0, column]]
            _record_pair(results, source, f"{first} and {carrier} Hz", pair, rng)
    return results


def _record_pair(
    results: ExperimentResults, source: str, name: str, pair: np.ndarray, rng: np.random.Generator
) -> None:
    results.add_measures(f"dependence, {source}", name, dependencies.measure_dependence(pair, rng))
    results.arrays[f"joint/{source}/{name}"] = dependencies.compute_joint_histogram(pair).astype(
        np.int32
    )
