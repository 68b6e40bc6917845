"""The bubbles chapter on video, and on data sampled from the model itself."""

from dataclasses import dataclass
from functools import cached_property
from itertools import islice, product
from typing import Any

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view

from scenestats.analysis import complex_cells, energies, topography
from scenestats.analysis.gabors import fit_gabors
from scenestats.analysis.surrogates import create_surrogates
from scenestats.datasets.camera import simulate_camera
from scenestats.io.images import read_images
from scenestats.models.bubbles import Bubbles
from scenestats.models.pools import Pools, learn_pools
from scenestats.models.variance_series import PRIORS, SeriesPrior, sample_energy_series
from scenestats.numerics import torus
from scenestats.objectives.bubbles import (
    BubbleCost,
    compute_mean_cost,
    compute_responses,
    iter_projected_descent,
    learn_rotation,
    sample_rotation,
)
from scenestats.preprocessing.sequences import SamplingConfig, SequenceDataset
from scenestats.sampling.bubbles import sample_bubbles
from scenestats.studies.bubbles.results import ExperimentResults
from scenestats.studies.common.listing import VIDEO_SOURCES
from scenestats.studies.common.sources import Source

POOL, WINDOW = 3, 5
SPECIAL_CASES = {  # (pool, window)
    "ICA": (1, 1),
    "temporal coherence": (1, WINDOW),
    "topographic ICA": (POOL, 1),
    "bubbles": (POOL, WINDOW),
}
LONG_SEQUENCE_LENGTH = 16  # frames, for temporal statistics
PRIOR_WEIGHTS = {"no prior": 0.0, "topographic prior": 1e-3}
PLANTED_SIDE = 6
PLANTED_PHI = np.array([0, 0, 1, 2, 3, 2, 1, 0, 0]) / 9
# The Gamma shape of the causes. The verdict is on the first; the second shows what it depends on.
PLANTED_SHAPES = {"recovery": 0.01, "recovery, denser": 0.05}
NULL = "phase-randomised"
DESCENT_RATES = (0.1, 0.2, 0.4)
MAX_SIMULATED_CLIPS = 12  # one for each still image


@dataclass(frozen=True)
class VideoDataset:
    """The clips of a source; where it holds still images, simulated camera motion over them."""

    source: Source
    size: int
    keep_flat: bool

    @property
    def is_simulated(self) -> bool:
        return self.source.name not in VIDEO_SOURCES

    @cached_property
    def _clips(self) -> list[Any]:
        if not self.is_simulated:
            return self.source.paths
        rng = np.random.default_rng(0)
        masked = islice(
            self.source.iter_images(self.size, mask_transparent=True), MAX_SIMULATED_CLIPS
        )
        # Transparent regions become flat black, which sampling excludes.
        images = (np.nan_to_num(image, nan=np.nanmin(image)) for image in masked)
        downscaled = (read_images(i, downscale=max(1, min(i.shape) // 200))[0] for i in images)
        return [simulate_camera(image, 40, rng) for image in downscaled]

    def sample_sequences(self, rng: np.random.Generator, **counts: int) -> SequenceDataset:
        sampling = SamplingConfig(size=self.size, keep_flat=self.keep_flat, **counts)  # type: ignore[arg-type]
        log = self.source.log and not self.is_simulated
        return SequenceDataset.from_clips(self._clips, sampling, rng, log=log)


def fit_video_models(
    video: VideoDataset, seed: int, *, n_samples: int, max_steps: int
) -> ExperimentResults:
    """Train the special cases and slowness on the same sequences, and analyse the responses."""
    results, rng, size = ExperimentResults(seed), np.random.default_rng(seed), video.size
    long_sequences = video.sample_sequences(
        rng, n=n_samples // 10, n_held_out=n_samples // 30, length=LONG_SEQUENCE_LENGTH
    )
    sequences = video.sample_sequences(rng, n=n_samples, length=WINDOW)
    results.arrays |= {
        "frame rate": long_sequences.frame_rate or np.nan,
        "simulated": video.is_simulated,
    }
    options: dict[str, Any] = {"filter_size": size, "max_steps": max_steps, "random_state": seed}
    models = {
        name: _create_special_case(name, 1280, **options).fit(sequences) for name in SPECIAL_CASES
    }
    models["slowness"] = Bubbles(objective="slowness", **options).fit(sequences)
    for part in (sequences.train, sequences.held_out):
        for time in range(WINDOW):  # makes the frames of a sequence independent
            part[:, time] = part[rng.permutation(len(part)), time]
    models["slowness, shuffled frames"] = Bubbles(objective="slowness", **options).fit(sequences)
    for name, model in models.items():
        _record_map(results, name, model)
    del sequences, part
    null_fits = fit_gabors(create_surrogates(models["ICA"].basis_, rng))
    null_share = topography.measure_simple_cells(null_fits, size)
    results.add_measures("map, control", "ICA", {"simple cells": null_share})

    fields = models["bubbles"].receptive_fields_
    h = torus.create_neighbourhoods(len(fields), POOL)
    train, held_out = (
        _apply_filters(part, fields) for part in (long_sequences.train, long_sequences.held_out)
    )
    _record_energies(
        results,
        train,
        _apply_filters(long_sequences.train, models["ICA"].receptive_fields_),
        models,
        rng,
    )
    for name, weight in PRIOR_WEIGHTS.items():
        _record_pools(results, "video", name, *learn_pools(train, topography=weight))
    fit_data, test_data = (
        sample_energy_series(part, h, n_samples // 4, rng) for part in (train, held_out)
    )
    for kind in PRIORS:
        results.add_measures(
            "series", kind, {"bits": SeriesPrior.fit(kind, fit_data).score(test_data) / np.log(2)}
        )

    phi = np.ones(WINDOW) / WINDOW
    for kind, cells in complex_cells.probe_cells(fields, h, phi, rng).items():
        results.add_measures(
            "cells", kind, complex_cells.measure_cell_tuning(cells).median().to_dict()
        )
        peaks = cells.max(axis=(1, 2), keepdims=True)
        results.arrays[f"cells/{kind}"] = (cells / peaks).mean(axis=0)
    shuffled = complex_cells.probe_cells(rng.permutation(fields), h, phi, rng)["λ"]
    tuning = complex_cells.measure_cell_tuning(shuffled).median().to_dict()
    results.add_measures("cells, control", "λ, shuffled map", tuning)
    scales, coefficients = sample_bubbles(h, phi, 60, rng)
    results.arrays |= {"sample/scales": scales, "sample/coefficients": coefficients}
    results.arrays["sample/movie"] = np.tensordot(coefficients, models["bubbles"].basis_, 1)
    return results


def recover_planted_models(
    seed: int, *, amounts: list[int], rates: list[float], max_steps: int
) -> ExperimentResults:
    """Recover a planted basis from movies of each of ``amounts`` frames; and planted pools.

    Each model is trained at all learning ``rates``; its held-out cost selects one fit.
    """
    results, rng = ExperimentResults(seed), np.random.default_rng(seed)
    h, phi = torus.create_neighbourhoods(PLANTED_SIDE**2, POOL), np.ones(WINDOW) / WINDOW
    basis = sample_rotation(len(h), rng)
    options = {"filter_size": PLANTED_SIDE, "max_steps": max_steps, "random_state": seed}
    converged = []
    for (topic, shape), frames in product(PLANTED_SHAPES.items(), amounts):
        movies = (sample_bubbles(h, phi, n, rng, shape=shape)[1] @ basis for n in (frames, 1000))
        train, held_out = (sliding_window_view(m, WINDOW, axis=0).swapaxes(1, 2) for m in movies)
        sequences = SequenceDataset(train, held_out)
        for name in SPECIAL_CASES:
            fits = (
                _create_special_case(name, 320, whiten=False, learning_rate=r, **options)
                for r in rates
            )
            best = min((m.fit(sequences) for m in fits), key=lambda m: m.training_curve_[-1, 1])
            error = topography.compute_amari_error(best.filters_.reshape(len(h), -1) @ basis.T)
            results.add_measures(topic, name, {"error": error}, frames)
            converged += [best.converged_] * (topic == "recovery")
    results.add_measures("fits", "planted bases", {"converged": all(converged)})
    for frames in amounts:
        error = topography.compute_amari_error(sample_rotation(len(h), rng) @ basis.T)
        results.add_measures("recovery, control", "untrained", {"error": error}, frames)

    h = torus.create_neighbourhoods(64, POOL)
    responses = sample_bubbles(h, PLANTED_PHI, 6000 * LONG_SEQUENCE_LENGTH, rng)[1].reshape(
        -1, LONG_SEQUENCE_LENGTH, len(h)
    )
    _record_pools(results, "planted", "truth", h, PLANTED_PHI)

    def recover_pools(topic: str, name: str, data: np.ndarray) -> Pools:
        pools = learn_pools(data, window=len(PLANTED_PHI), topography=PRIOR_WEIGHTS[name])
        match = {
            "h correlation": np.corrcoef(pools.h.ravel(), h.ravel())[0, 1],
            "Φ error": np.abs(pools.phi - PLANTED_PHI).sum(),
        }
        results.add_measures(topic, name, match)
        return pools

    with results.record_convergence("planted pools"):
        for name in PRIOR_WEIGHTS:
            _record_pools(
                results, "planted", name, *recover_pools("pools, planted", name, responses)
            )
        shuffled = rng.permuted(responses, axis=0)
        recover_pools("pools, planted, control", "topographic prior", shuffled)
    return results


def compare_optimizers(
    video: VideoDataset, seed: int, *, n_samples: int, max_steps: int
) -> ExperimentResults:
    """Record the held-out cost against steps, for Adam and for plain projected descent."""
    results, rng = ExperimentResults(seed), np.random.default_rng(seed)
    model = Bubbles(filter_size=video.size)
    *_, train, held_out = model.whiten_sequences(
        video.sample_sequences(rng, n=n_samples, length=WINDOW)
    )
    cost = BubbleCost(torus.create_neighbourhoods(train.shape[2], POOL))
    for name, step_count in {
        "short schedule": max_steps // 14 + 1,
        "full schedule": max_steps,
    }.items():
        steps, costs = learn_rotation(cost, train, held_out, rng, max_steps=step_count)[1].curve.T
        results.add_measures(
            "learning", f"Adam on rotations, {name}", {"cost": pd.Series(costs, steps)}
        )
    for rate in DESCENT_RATES:
        descent = iter_projected_descent(cost, train, rng, rate=rate, batch_size=model.batch_size)
        for step, rotation in enumerate(islice(descent, int(steps[-1])), 1):
            if step in steps:
                value = {"cost": compute_mean_cost(cost, held_out, rotation)}
                results.add_measures("learning", f"projected descent, rate {rate}", value, step)
    return results


def _create_special_case(name: str, frames_per_step: int, **options: Any) -> Bubbles:
    pool, window = SPECIAL_CASES[name]
    return Bubbles(pool=pool, window=window, batch_size=frames_per_step // window, **options)


def _apply_filters(sequences: np.ndarray, fields: np.ndarray) -> np.ndarray:
    """Linear responses, with no contrast normalisation, which would couple the frames."""
    return compute_responses(sequences, fields.reshape(len(fields), -1))


def _record_map(results: ExperimentResults, name: str, model: Bubbles) -> None:
    fits = fit_gabors(model.basis_, fit_baseline=False)
    measures = {
        "median R²": fits["r2"].median(),
        "simple cells": topography.measure_simple_cells(fits, model.filter_size),
        "converged": model.converged_,
    }
    results.add_measures("map", name, measures | topography.measure_smoothness(fits))
    results.arrays[f"basis/{name}"] = model.basis_.astype(np.float16)
    if name == "bubbles":
        for column in ("orientation", "x", "y", "cycles", "phase"):
            results.arrays[f"map/{column}"] = fits[column].to_numpy()


def _record_energies(
    results: ExperimentResults,
    on_map: np.ndarray,
    independent: np.ndarray,
    models: dict[str, Bubbles],
    rng: np.random.Generator,
) -> None:
    """Lags and pixels use ICA's filters, which were not trained to have correlated energies."""
    in_pixels = energies.compute_centre_distances(models["ICA"].receptive_fields_)
    on_torus = torus.compute_distances(len(in_pixels))
    # The control is a second randomisation, which is independent of the null's phases.
    for topic, source in (("energy", "video"), ("energy", NULL), ("energy, control", NULL)):
        if source == NULL:
            on_map, independent = (energies.randomise_phases(r, rng) for r in (on_map, independent))
        curves = {
            "lag": energies.correlate_over_lags(independent),
            "pixels": energies.correlate_over_distances(independent, in_pixels),
            "map": energies.correlate_over_distances(on_map, on_torus),
        }
        results.add_measures(topic, source, curves)


def _record_pools(
    results: ExperimentResults, data: str, name: str, h: np.ndarray, phi: np.ndarray
) -> None:
    distances = torus.compute_distances(len(h)).ravel()
    fractions = pd.Series(h.ravel() / h.sum()).groupby(distances).sum()
    lags = np.arange(len(phi)) - len(phi) // 2
    results.add_measures(f"pools, {data}", name, {"h": fractions, "Φ": pd.Series(phi, lags)})
    results.arrays[f"pools/{data}/{name}"] = torus.centre_neighbourhoods(h).mean(axis=0)
