"""The training loop: learning-rate schedule, projection, early stopping and checkpoints."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np

from scenestats.errors import InputError
from scenestats.io.files import PathLike, write_arrays
from scenestats.numerics.backend import infer_array_module, to_host
from scenestats.optimization.adam import Adam, Arrays

ProgressCallback = Callable[[int, int], None]  # receives the completed and the expected count


def compute_cosine_decay(step: int, step_count: int) -> float:
    """Return a rate factor of 1 for two thirds of the steps, then a cosine decay to 0."""
    return (1 + math.cos(math.pi * max(0.0, 3 * step / step_count - 2))) / 2


@dataclass(frozen=True, kw_only=True)
class AdamConfig:
    learning_rate: float
    max_steps: int
    tol: float = 0  # see has_converged
    check_interval: int = 50  # steps between evaluations of the held-out loss
    schedule: Callable[[int, int], float] = compute_cosine_decay
    rate_factors: Mapping[str, float] = field(default_factory=dict)  # by parameter name


class Checkpoint(NamedTuple):
    path: PathLike
    key: str  # identifies the run; a file with another key is overwritten, never resumed


class TrainingResult(NamedTuple):
    curve: np.ndarray  # (n_checks, 2): the step, and the held-out loss there
    converged: bool


def minimise_loss(
    parameters: Arrays,
    compute_gradients: Callable[[int], Arrays],
    compute_held_out_loss: Callable[[], float],
    config: AdamConfig,
    *,
    project: Callable[[], None] = lambda: None,
    checkpoint: Checkpoint | None = None,
    progress: ProgressCallback | None = None,
) -> TrainingResult:
    """Run Adam on ``parameters``, in place.

    ``compute_gradients(step)`` evaluates one batch; parameters that it omits stay fixed.
    ``project`` restores the constraints after each update. If the held-out loss converges within
    two thirds of ``max_steps``, the run is shortened so that the last third of its schedule
    starts there; that decay removes the noise of the batches.

    The state is written to ``checkpoint`` at each evaluation. A resumed run equals an
    uninterrupted one if each batch depends only on ``step``.
    """
    adam = Adam(parameters)
    groups = {"value": parameters, "mean": adam.means, "square": adam.squares}
    state = {f"{kind}_{name}": a for kind, group in groups.items() for name, a in group.items()}
    curve = _load_checkpoint(checkpoint, state) or [(0, compute_held_out_loss())]
    step, (step_count, converged) = int(curve[-1][0]), _plan_run(curve, config)
    while step < step_count:
        rate = config.learning_rate * config.schedule(step, step_count)
        for name, gradient in compute_gradients(step).items():
            adam.update_parameter(name, gradient, rate * config.rate_factors.get(name, 1), step + 1)
        project()
        step += 1
        if step % config.check_interval == 0 or step == step_count:
            curve.append((step, compute_held_out_loss()))
            if not math.isfinite(curve[-1][1]):
                raise InputError(
                    f"training diverged at step {step}; lower learning_rate={config.learning_rate}"
                )
            if not converged:
                step_count, converged = _plan_run(curve, config, start=len(curve) - 1)
            if checkpoint:
                arrays = {name: to_host(array) for name, array in state.items()}
                write_arrays(checkpoint.path, key=checkpoint.key, curve=curve, **arrays)
        if progress:
            progress(step, step_count)
    return TrainingResult(np.array(curve), converged)


def has_converged(losses: list[float], tol: float) -> bool:
    """Return whether the last quarter of ``losses`` improves on the previous one by under ``tol``.

    The improvement is relative. ``tol=0`` disables the test.
    """
    span = len(losses) // 4
    if span < 2 or tol == 0:
        return False
    previous, current = np.mean(losses[-2 * span : -span]), np.mean(losses[-span:])
    return bool(previous - current < tol * abs(current))


def _plan_run(
    curve: list[tuple[int, float]], config: AdamConfig, start: int = 0
) -> tuple[int, bool]:
    """Return the total step count, and whether ``curve`` converged at or after index ``start``."""
    losses = [loss for _, loss in curve]
    for index, (step, _) in enumerate(curve[start:], start):
        if 3 * step <= 2 * config.max_steps and has_converged(losses[: index + 1], config.tol):
            return int(step) * 3 // 2, True
    return config.max_steps, False


def _load_checkpoint(checkpoint: Checkpoint | None, state: Arrays) -> list[tuple[int, float]]:
    """Restore ``state`` in place and return the curve, which is empty if nothing is resumed."""
    if not (checkpoint and Path(checkpoint.path).exists()):
        return []
    with np.load(checkpoint.path) as file:
        if file.get("key") != checkpoint.key or not state.keys() <= file.keys():
            return []
        for name, array in state.items():
            array[...] = infer_array_module(array).asarray(file[name])
        return [(int(step), loss) for step, loss in file["curve"].tolist()]
