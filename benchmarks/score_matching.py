"""Score matching against automatic differentiation, on one thread: a step, and a whole fit."""

import time
import warnings
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from unittest.mock import patch

import numpy as np
from threadpoolctl import threadpool_limits

import scenestats as ss
from benchmarks import autodiff
from benchmarks.harness import BenchmarkResult, create_photographs, measure_seconds
from scenestats.numerics.backend import infer_array_module, to_host
from scenestats.objectives import experts
from scenestats.objectives.score_matching import compute_field_objective, compute_patch_objective
from scenestats.potentials import LogCosh
from scenestats.preprocessing.images import ImageDataset
from scenestats.preprocessing.patches import sample_patches

STEP_COUNTS = [round(60 * 1.25**exponent) for exponent in range(20)]
TARGET_FRACTION = 0.98  # of the objective that a fit with the default options reaches
PAPER_MRF = {"tile_size": 36, "batch_size": 20, "n_samples": 5000}
PAPER_ICA = {"batch_size": 20_000, "n_samples": 20_000, "learning_rate": 0.05, "tol": 0}


def compare_steps(name: str, peers: dict, batch: np.ndarray, n: int) -> BenchmarkResult:
    """Check each peer's gradient against ours, and time them in turn, on the batch's device."""
    xp, compute_objective = (
        infer_array_module(batch),
        compute_field_objective if batch.ndim == 3 else compute_patch_objective,
    )
    filters = xp.asarray(np.random.default_rng(0).standard_normal((n, 144), np.float32) / 12)
    weights = xp.full(n, 2 / n, np.float32)
    arguments = (
        filters.reshape(n, 12, 12) if batch.ndim == 3 else filters,
        weights,
        LogCosh(),
        batch,
    )
    steps = {"ours": lambda: to_host(compute_objective(*arguments)[1][0])}
    expected = to_host(compute_objective(*arguments)[1]).reshape(n, -1)
    for label, peer in peers.items():
        gradient = partial(peer, filters, xp.log(weights), batch)
        np.testing.assert_allclose(to_host(gradient()[0]), expected, atol=1e-3 * expected.max())
        steps[label] = lambda gradient=gradient: to_host(gradient()[0][0])  # waits for a GPU
    if batch.shape == (20, 36, 36) and xp is np:
        unfolded = np.ones((625, 144), np.float32)
        steps["bare"] = lambda: all((unfolded @ filters).size for _ in range(5 * len(batch)))
    repeats = max(1, round(0.1 / measure_seconds(steps["ours"])))
    rounds = [[measure_seconds(step, repeats) for step in steps.values()] for _ in range(3)]
    times = dict(zip(steps, np.median(rounds, axis=0), strict=True))
    best = min(peers, key=times.get)
    size = f"{len(batch):,} " + (
        "of {}×{}".format(*batch.shape[1:]) if batch.ndim == 3 else "patches"
    )
    note = f"{times['ours'] / times['bare']:.2f}× the five bare products" if "bare" in times else ""
    return BenchmarkResult(
        f"{name} step", "library", size, times["ours"], None, best, times[best], note
    )


def measure_fit(
    model: ss.MRF, dataset: ImageDataset, peer: Callable | None = None
) -> tuple[float, float]:
    """A fit's seconds and final held-out J. A ``peer`` replaces our gradient, and nothing else."""
    compute_objective = (
        compute_field_objective if type(model) is ss.MRF else compute_patch_objective
    )

    def compute_with_peer(filters, weights, potential, batch, gradient=True, parallel_map=map):
        if not (gradient and peer):
            return compute_objective(
                filters, weights, potential, batch, gradient=gradient, parallel_map=parallel_map
            )
        filter_gradient, log_weight_gradient = peer(
            filters.reshape(len(filters), -1), infer_array_module(weights).log(weights), batch
        )
        return 0, filter_gradient, log_weight_gradient / weights

    with patch.object(experts, compute_objective.__name__, compute_with_peer):
        start = time.perf_counter()
        model.fit(dataset)
        return time.perf_counter() - start, model.training_curve_[-1, 1]


def find_shortest_fit(model: ss.MRF, dataset: ImageDataset, target: float) -> tuple[ss.MRF, float]:
    """The fit with the fewest of ``STEP_COUNTS`` that reaches the target, and its seconds."""
    for steps in STEP_COUNTS:
        elapsed, reached = measure_fit(candidate := replace(model, max_steps=steps, tol=0), dataset)
        if reached <= target:
            return candidate, elapsed
    raise RuntimeError(f"{model} did not reach {target}")


def compare_fits(
    name: str, model: ss.MRF, peer_model: ss.MRF, dataset: ImageDataset, *peer
) -> BenchmarkResult:
    """Our defaults against a peer with ``peer_model``'s options, each with its fewest steps.

    A ``peer_model`` with ``tol=0`` is too slow to search, so its result sets the target.
    """
    label, gradient = peer
    if peer_model.tol == 0:
        peer_seconds, target = measure_fit(peer_model, dataset, gradient)
        own_model, elapsed = find_shortest_fit(model, dataset, target)
    else:
        target = TARGET_FRACTION * measure_fit(model, dataset)[1]
        own_model, elapsed = find_shortest_fit(model, dataset, target)
        peer_model = (
            replace(own_model)
            if peer_model is model
            else find_shortest_fit(peer_model, dataset, target)[0]
        )
        peer_seconds = measure_fit(peer_model, dataset, gradient)[0]
    note = f"J ≤ {target:.3f} in {own_model.max_steps} steps; the peer takes {peer_model.max_steps}"
    size = f"peer's batch {peer_model.batch_size:,}"
    return BenchmarkResult(
        f"{name}, to the same J", "library", size, elapsed, None, label, peer_seconds, note
    )


def run_benchmarks() -> Iterator[BenchmarkResult]:
    warnings.simplefilter("ignore")
    dataset, rng = ImageDataset.prepare(create_photographs(24), side=64), np.random.default_rng(0)
    with threadpool_limits(1):
        model, peers = ss.MRF(random_state=0), autodiff.create_field_peers(12, 36)
        yield (step := compare_steps("MRF", peers, sample_patches(dataset.train, 20, 36, rng), 144))
        peer_model = replace(model, **PAPER_MRF)
        yield compare_fits("MRF", model, peer_model, dataset, step.peer, peers[step.peer])
        for name, n, length in (("Complete ICA", 144, 300), ("Overcomplete ICA", 2304, 60)):
            model, peers = (
                ss.ScoreMatchingICA(n_filters=n, random_state=0),
                autodiff.create_patch_peers(),
            )
            for peer_model in (model, replace(model, **PAPER_ICA, max_steps=length)):
                patches = sample_patches(dataset.train, peer_model.batch_size, 12, rng).reshape(
                    -1, 144
                )
                yield (step := compare_steps(name, peers, patches, n))
                yield compare_fits(name, model, peer_model, dataset, step.peer, peers[step.peer])
