"""Training unrolled solvers on the error of their own denoising and inpainting."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial, reduce
from operator import add

import numpy as np
from scipy.fft import dct

from scenestats.numerics.backend import infer_array_module, to_host
from scenestats.numerics.parallel import create_thread_pool
from scenestats.objectives.unrolled_examples import Batch, ExampleSampler
from scenestats.objectives.unrolled_solver import PARAMETER_NAMES, UnrolledSolver
from scenestats.optimization.adam import Arrays
from scenestats.optimization.training import AdamConfig, Checkpoint, ProgressCallback, minimise_loss

MARGIN = 4  # pixels at a crop's edges, which meet on the helix and are not scored
RATE_FACTORS = {"filters": 0.2, "gains": 0.25, "pools": 2.0, "biases": 2.0, "schedules": 0.25}
INPAINTING_INTERVAL = 7  # steps
CHECK_INTERVAL = 250
HELD_OUT_COUNT = 24


def create_initial_solver(
    filter_shape: tuple[int, int, int],
    pool_count: int,
    step_count: int,
    stride: int,
    group_count: int,
    rng: np.random.Generator,
) -> UnrolledSolver:
    """Return windowed cosines for ``filter_shape`` (K, channels, size), with one for each pool."""
    filter_count, channel_count, size = filter_shape
    basis, window = _create_basis(size), np.sin(np.pi * (np.arange(size) + 0.5) / size) ** 0.5
    cosines = (basis * np.outer(window, window).ravel()) @ basis.T
    cosines *= 0.35 / np.linalg.norm(cosines, axis=1, keepdims=True)
    ranks = np.outer([1, 1.5, 1.5][:channel_count], range(len(basis)))
    order = np.resize(np.argsort(ranks, axis=None, kind="stable"), filter_count)
    channels, frequencies = np.unravel_index(order, ranks.shape)
    filters = rng.normal(0, 0.08 / size / math.sqrt(channel_count), (filter_count, *ranks.shape))
    filters[range(filter_count), channels] += cosines[frequencies]
    pools = np.full((pool_count, filter_count), 4 / filter_count / group_count)
    pools[range(pool_count), np.arange(pool_count) * filter_count // pool_count] = 7.5
    overlap = max(1, filter_count / (channel_count * size**2)) * (size / stride) ** 2
    curvature = 0.35**2 * overlap * (4 + 7.5 * group_count) / filter_count
    schedules = np.zeros((2, step_count, 4, 2))
    schedules[..., :3, 0] = math.log(0.3 / curvature), 0.1, 0.2
    schedules[..., 3, 0] = np.linspace(0, -1, step_count)
    filters = (filters @ basis).reshape(filter_count, channel_count, size, size)
    arrays = filters, np.zeros((filter_count, 3)), pools, np.zeros((pool_count, 3)), schedules
    parameters = {
        name: a.astype(np.float32) for name, a in zip(PARAMETER_NAMES, arrays, strict=True)
    }
    return UnrolledSolver(**parameters, stride=stride, group_count=group_count)


def compute_loss(
    solver: UnrolledSolver, batch: Batch, *, gradient: bool = True
) -> tuple[np.ndarray, Arrays]:
    """Return Σ_images ½ log(floor + mean squared error), and its gradients."""
    xp = infer_array_module(batch.clean)
    restored, compute_vjp = solver.differentiate(batch.initial, batch.spectra, batch.missing)
    scored, errors = np.s_[..., MARGIN:-MARGIN, MARGIN:-MARGIN], xp.zeros_like(restored)
    errors[scored] = (restored - batch.clean)[scored]
    pixel_count = errors[scored][:, 0].size
    totals = (errors**2).sum(axis=(2, 3)).sum(axis=0) + batch.error_floors * pixel_count
    loss = xp.log(totals / pixel_count).sum() / 2
    return loss, compute_vjp(errors / totals[:, None, None]) if gradient else {}


def train_solvers(
    initial_solvers: Sequence[UnrolledSolver],
    train: ExampleSampler,
    held_out: ExampleSampler,
    *,
    batch_size: int,
    learning_rate: float,
    max_steps: int,
    seed: int,
    checkpoint: Checkpoint | None = None,
    progress: ProgressCallback | None = None,
) -> tuple[list[UnrolledSolver], np.ndarray]:
    """Train each solver on the samplers' device; return them, and the held-out curve ``(n, 2)``.

    Filters are learned as coefficients of the non-constant cosines, so they keep zero mean.
    """
    xp, size = train.xp, initial_solvers[0].filters.shape[-1]
    basis = xp.asarray(_create_basis(size))
    parameters: Arrays = {}

    def project_filters(filters: np.ndarray) -> np.ndarray:
        return filters.reshape(-1, size**2) @ basis.T

    for index, solver in enumerate(initial_solvers):
        arrays = {name: xp.array(getattr(solver, name)) for name in PARAMETER_NAMES}
        arrays["filters"] = project_filters(arrays["filters"])
        parameters |= {f"{name}_{index}": array for name, array in arrays.items()}

    def get_solver(index: int, convert: Callable = lambda array: array) -> UnrolledSolver:
        arrays = {name: parameters[f"{name}_{index}"] for name in PARAMETER_NAMES}
        # A GPU may multiply matrices in reduced precision, which leaves a small mean.
        filters = arrays["filters"] @ basis
        filters -= filters.mean(axis=1, keepdims=True)
        arrays["filters"] = filters.reshape(initial_solvers[index].filters.shape)
        return replace(initial_solvers[index], **{name: convert(a) for name, a in arrays.items()})

    def evaluate_batch(
        index: int, sampler: ExampleSampler, count: int, key: list[int], *, gradient: bool = True
    ) -> list[tuple[np.ndarray, Arrays]]:
        solver, is_masked = get_solver(index), key[-1] % INPAINTING_INTERVAL == 3
        draw = sampler.draw_masked if is_masked else sampler.draw_noisy
        batch = draw(solver.filters.shape[1], count, np.random.default_rng([index, *key]))
        parts = [_select_image(batch, image) for image in range(count)] if xp is np else [batch]
        return list(
            (pool if xp is np else map)(partial(compute_loss, solver, gradient=gradient), parts)
        )

    def compute_gradients(step: int) -> Arrays:
        gradients: Arrays = {}
        for index in range(len(initial_solvers)):
            results = evaluate_batch(index, train, batch_size, [seed, step])
            sums = {
                name: reduce(add, (each[name] for _, each in results)) for name in PARAMETER_NAMES
            }
            sums["filters"] = project_filters(sums["filters"])
            gradients |= {f"{name}_{index}": array for name, array in sums.items()}
        return gradients

    def compute_held_out_loss() -> float:
        losses = [
            float(loss)
            for index in range(len(initial_solvers))
            for loss, _ in evaluate_batch(index, held_out, HELD_OUT_COUNT, [0], gradient=False)
        ]
        return sum(losses) / HELD_OUT_COUNT / len(initial_solvers)

    config = AdamConfig(
        learning_rate=learning_rate,
        max_steps=max_steps,
        check_interval=CHECK_INTERVAL,
        schedule=lambda step, count: min(1, 30 * (step + 1) / count) * (1 - step / count),
        rate_factors={key: RATE_FACTORS[key.split("_")[0]] for key in parameters},
    )
    with create_thread_pool() as pool:
        result = minimise_loss(
            parameters,
            compute_gradients,
            compute_held_out_loss,
            config,
            checkpoint=checkpoint,
            progress=progress,
        )
    return [get_solver(index, to_host) for index in range(len(initial_solvers))], result.curve


def _select_image(batch: Batch, index: int) -> Batch:
    """Return one example of ``batch``, which fits in a processor's cache."""
    image = slice(index, index + 1)
    clean, initial, spectra = (array[:, image] for array in batch[:3])
    missing = None if batch.missing is None else batch.missing[image]
    return Batch(clean, initial, spectra, missing, batch.error_floors[image])


def _create_basis(size: int) -> np.ndarray:
    """Return the non-constant 2-D cosines ``(size² − 1, size²)``, by increasing frequency."""
    cosines = dct(np.eye(size, dtype=np.float32), norm="ortho", axis=0)
    order = np.argsort(np.hypot(*np.indices((size, size))).ravel(), kind="stable")
    return np.kron(cosines, cosines)[order[1:]]
