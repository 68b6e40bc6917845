"""Gabor fits of learned filters, against SciPy from the same starts, on one thread."""

import time
from collections.abc import Iterator

import numpy as np
from scipy.optimize import least_squares
from threadpoolctl import threadpool_limits

import scenestats as ss
from benchmarks.harness import BenchmarkResult, measure_call
from scenestats.analysis.gabor_solver import create_initial_parameters, find_spectral_peaks

MODEL_DIRECTORY = "results/published/models"


def fit_with_scipy(target: np.ndarray, starts: np.ndarray) -> tuple[float, bool]:
    """The best R² from the starts, unconstrained, and whether that fit meets our constraints."""
    row, column = np.indices(target.shape).reshape(2, -1)

    def compute_residuals(parameters: np.ndarray) -> np.ndarray:
        x, y, *logs, angle, even, odd = parameters
        width, length, frequency = np.exp(logs)
        u = (column - x) * np.cos(angle) + (row - y) * np.sin(angle)
        v = (row - y) * np.cos(angle) - (column - x) * np.sin(angle)
        carrier = even * np.cos(frequency * u) + odd * np.sin(frequency * u)
        return np.exp(-((u / width) ** 2 + (v / length) ** 2) / 2) * carrier - target.ravel()

    with np.errstate(all="ignore"):
        fits = [least_squares(compute_residuals, start.astype(float)) for start in starts]
    best = min(fits, key=lambda fit: fit.cost)
    width, _, frequency = np.exp(best.x[2:5])
    max_component = frequency * max(abs(np.cos(best.x[5])), abs(np.sin(best.x[5])))
    return (
        1 - 2 * best.cost / target.var() / target.size,
        max_component <= np.pi and frequency * width >= 1,
    )


def run_benchmarks() -> Iterator[BenchmarkResult]:
    names = ("fastica", "ica", "overcomplete", "mrf")
    banks = [ss.load(f"{MODEL_DIRECTORY}/{name}_12.npz").filters_ for name in names]
    filters = np.concatenate([bank[:100] for bank in banks])
    with threadpool_limits(1):
        time_and_memory = measure_call(lambda: ss.fit_gabors(filters), 3)
        start = time.perf_counter()
        starts = create_initial_parameters(filters, find_spectral_peaks(filters))
        r2, is_feasible = np.transpose(list(map(fit_with_scipy, filters, starts)))
        peer_seconds = time.perf_counter() - start
        is_close = ss.fit_gabors(filters)["r2"].to_numpy() >= r2 - 0.01
        note = (
            f"R² within 0.01 of SciPy's on {is_close.mean():.1%}; on "
            f"{is_close[is_feasible > 0].mean():.1%} of the {is_feasible.mean():.0%} where "
            "SciPy's frequency is neither aliased nor degenerate"
        )
        yield BenchmarkResult(
            "Gabor fits",
            "library",
            "400 of 12×12",
            *time_and_memory,
            "least_squares",
            peer_seconds,
            note,
        )
        large_bank = np.concatenate(banks * 2)[:4000]
        yield BenchmarkResult(
            "Gabor fits",
            "library",
            "4,000 of 12×12",
            *measure_call(lambda: ss.fit_gabors(large_bank)),
        )
