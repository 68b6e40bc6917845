"""The bubbles family and sparse coding: time to a given cost against peers, and memory.

Each implementation's step count grows by factors of √2, and its time is that of the first run
that reaches the target. The peers' rates are the best of a search by factors of about 2.
"""

import tempfile
import time
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice
from pathlib import Path

import av
import jax
import jax.numpy as jnp
import numpy as np
import torch
from sklearn.decomposition import MiniBatchDictionaryLearning

import scenestats as ss
from benchmarks.harness import (
    BIN_DIRECTORY,
    BenchmarkResult,
    create_photographs,
    measure_call,
    measure_command,
)
from scenestats.datasets.camera import simulate_camera
from scenestats.numerics import torus
from scenestats.objectives.bubbles import (
    BubbleCost,
    compute_mean_cost,
    iter_projected_descent,
    learn_rotation,
    sample_rotation,
)
from scenestats.preprocessing.images import ImageDataset
from scenestats.preprocessing.patches import sample_patches
from scenestats.preprocessing.sequences import SamplingConfig, SequenceDataset

UNIT_COUNT, BATCH_SIZE = 144, 256
H = torus.create_neighbourhoods(UNIT_COUNT, 3)


def create_rng() -> np.random.Generator:
    return np.random.default_rng(0)


def measure_time_to_target(
    fit: Callable, cost: Callable, target: float, steps: int, max_steps: int
) -> tuple[float, str]:
    """The seconds that ``fit(steps)`` needs to reach the target, and a note."""
    fit(2)  # compiles and warms up
    while True:
        start = time.perf_counter()
        result = fit(steps)
        elapsed, reached = time.perf_counter() - start, cost(result)
        if reached <= target:
            return elapsed, f"{steps} steps"
        if steps >= max_steps:
            return elapsed, f"still at {reached:.4f} after {steps} steps"
        steps = round(steps * 2**0.5)


def compute_jax_cost(w, z):
    s = (z.reshape(-1, UNIT_COUNT) @ w.T).reshape(z.shape)
    return jnp.sqrt(1e-3 + jnp.square(s).mean(axis=1) @ H.T).mean()


@partial(jax.jit, static_argnames="on_angles")
def take_jax_step(w, mean, square, z, rate, count, on_angles):
    """Adam on the tangent gradient with an exact projection; or our algorithm, on the angles."""
    g = jax.grad(compute_jax_cost)(w, z)
    g = g @ w.T - w @ g.T if on_angles else g - w @ g.T @ w
    mean, square = 0.9 * mean + 0.1 * g, 0.99 * square + 0.01 * g * g
    update = -rate * mean / (1 - 0.9**count) / jnp.sqrt(square / (1 - 0.99**count) + 1e-24)
    if on_angles:
        update_squared = update @ update
        clip_factor = 1 / jnp.maximum(1, jnp.linalg.norm(update_squared) / 2)
        w = (jnp.eye(UNIT_COUNT) + clip_factor**0.5 * update + clip_factor / 2 * update_squared) @ w
        return 1.5 * w - 0.5 * w @ w.T @ w, mean, square
    values, vectors = jnp.linalg.eigh((w + update) @ (w + update).T)
    return vectors / jnp.sqrt(values) @ vectors.T @ (w + update), mean, square


def iter_batches(train, rate, steps):
    """Batches, with the rates of our own schedule."""
    rng = create_rng()
    for step in range(steps):
        decay_phase = max(0, 3 * step / steps - 2)
        batch = train[rng.integers(len(train), size=BATCH_SIZE)]
        yield batch, float(rate * (1 + np.cos(np.pi * decay_phase)) / 2)


def fit_with_jax(train, rate, on_angles, steps):
    w = sample_rotation(UNIT_COUNT, create_rng())
    state = w, 0 * w, 0 * w
    for count, (batch, current_rate) in enumerate(iter_batches(train, rate, steps), 1):
        state = take_jax_step(*state, batch, current_rate, float(count), on_angles)
    return np.array(state[0])


def fit_with_torch(train, rate, steps):
    w, h = (
        torch.tensor(sample_rotation(UNIT_COUNT, create_rng()), requires_grad=True),
        torch.tensor(H),
    )
    adam = torch.optim.Adam([w], betas=(0.9, 0.99), eps=1e-12)
    for batch, current_rate in iter_batches(train, rate, steps):
        adam.zero_grad()
        ((torch.from_numpy(batch) @ w.T).square().mean(1) @ h.T + 1e-3).sqrt().mean().backward()
        with torch.no_grad():
            w.grad -= w @ w.grad.T @ w
            adam.param_groups[0]["lr"] = current_rate
            adam.step()
            values, vectors = torch.linalg.eigh(w @ w.T)
            w.copy_(vectors / values.sqrt() @ vectors.T @ w)
    return w.detach().numpy()


def benchmark_bubbles() -> Iterator[BenchmarkResult]:
    clips = [simulate_camera(image, 30, create_rng()) for image in create_photographs(24)]
    sequences = SequenceDataset.from_clips(
        clips, SamplingConfig(n=40_000, length=5, size=16), create_rng()
    )
    *_, train, held_out = ss.Bubbles().whiten_sequences(sequences)
    cost = BubbleCost(H)
    evaluate_cost = partial(compute_mean_cost, cost, held_out)

    def fit_with_scenestats(steps):
        return learn_rotation(cost, train, held_out, create_rng(), max_steps=steps)[0]

    def fit_with_projected_descent(steps):
        descent = iter_projected_descent(
            cost, train, create_rng(), rate=0.25, batch_size=BATCH_SIZE
        )
        return next(islice(descent, steps - 1, None))

    peers = {
        "JAX, projected Adam": partial(fit_with_jax, train, 0.05, False),
        "PyTorch, projected Adam": partial(fit_with_torch, train, 0.05),
        "JAX, our optimiser": partial(fit_with_jax, train, 0.05, True),
        "projected gradient descent": fit_with_projected_descent,
    }
    target = evaluate_cost(peers["JAX, projected Adam"](1131))
    elapsed, steps_note = measure_time_to_target(
        fit_with_scenestats, evaluate_cost, target, 100, 1600
    )
    for peer, fit in peers.items():
        peer_seconds, note = measure_time_to_target(
            fit, evaluate_cost, target, 100 if "our" in peer else 566, 1600
        )
        size = f"144 units, to a cost of {target:.4f}"
        yield BenchmarkResult(
            "bubbles",
            "library",
            size,
            elapsed,
            None,
            peer,
            peer_seconds,
            f"{steps_note}; peer: {note}",
        )


def benchmark_sparse_coding() -> Iterator[BenchmarkResult]:
    dataset = ImageDataset.prepare(create_photographs(24), side=28)
    train, held_out = (
        sample_patches(part, n, 12, create_rng()).reshape(n, -1)
        for part, n in ((dataset.train, 50_000), (dataset.held_out, 1000))
    )
    model = ss.SparseCoding(tol=0)

    def evaluate_cost(atoms):
        return model.get_objective().compute_mean_energy(atoms.astype(np.float32), held_out)

    def fit_with_scenestats(steps):
        model.set_params(max_steps=steps)
        return model._fit_patches(train, held_out, create_rng(), None)[1]["filters_"]

    def fit_with_sklearn(steps):
        alpha = model.noise**2 / model.scale
        peer = MiniBatchDictionaryLearning(
            UNIT_COUNT, alpha=alpha, fit_algorithm="cd", random_state=0
        )
        for batch, _ in iter_batches(train, 0, steps):
            peer.partial_fit(batch)
        return peer.components_

    target = evaluate_cost(fit_with_sklearn(71))
    elapsed, steps_note = measure_time_to_target(
        fit_with_scenestats, evaluate_cost, target, 71, 3200
    )
    peer_seconds, note = measure_time_to_target(fit_with_sklearn, evaluate_cost, target, 50, 71)
    size, peer = f"144 atoms, to an objective of {target:.2f}", "MiniBatchDictionaryLearning"
    yield BenchmarkResult(
        "sparse coding",
        "library",
        size,
        elapsed,
        None,
        peer,
        peer_seconds,
        f"{steps_note}; peer: {note}",
    )


def write_clip(path: Path, shots: int) -> None:
    with av.open(path, "w") as container:
        stream = container.add_stream("libx264", 25, {"crf": "18"}, height=96, width=128)
        for image in create_photographs(shots):
            for frame in (255 * simulate_camera(image, 50, create_rng()).clip(0, 1)).astype(
                np.uint8
            ):
                container.mux(stream.encode(av.VideoFrame.from_ndarray(frame, "gray")))
        container.mux(stream.encode())


def benchmark_scaling(directory: Path) -> Iterator[BenchmarkResult]:
    options = {"filter_size": 12, "n_samples": 20_000, "max_steps": 200, "random_state": 0}
    flags = ["--filter-size", 12, "--set", "n_samples=20000", "--max-steps", 200]
    for n in (3, 30):
        clip, image_stack = directory / f"{n}.mp4", directory / f"{n}.npy"
        write_clip(clip, n)
        np.save(image_stack, create_photographs(n))
        for kind, estimator, path, size in [
            ("bubbles", ss.Bubbles, clip, f"{50 * n} frames"),
            ("tica", ss.TopographicICA, image_stack, f"{n} images"),
            ("sparse-coding", ss.SparseCoding, image_stack, f"{n} images"),
        ]:
            name, note = f"fit {kind}", "200 steps"
            yield BenchmarkResult(
                name,
                "library",
                size,
                *measure_call(partial(estimator(**options).fit, path)),
                note=note,
            )
            line = [
                BIN_DIRECTORY / "scenestats",
                "fit",
                kind,
                path,
                "-o",
                directory / "model.npz",
                *flags,
            ]
            yield BenchmarkResult(name, "command", size, *measure_command(line), note=note)
        responses = create_rng().standard_t(3, (n * 5000, 8))
        fit = partial(ss.GaussianScaleMixture().fit, responses)
        yield BenchmarkResult(
            "fit scale mixture", "library", f"{len(responses):,} × 8", *measure_call(fit)
        )


def run_benchmarks() -> Iterator[BenchmarkResult]:
    with warnings.catch_warnings(action="ignore"), tempfile.TemporaryDirectory() as directory:
        yield from benchmark_bubbles()
        yield from benchmark_sparse_coding()
        yield from benchmark_scaling(Path(directory))
