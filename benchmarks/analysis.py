"""Colour, space-time and large filters, their tuning, and the error rate of ``compare_filters``."""

import warnings
from collections.abc import Iterator
from functools import partial

import numpy as np
from skimage import data

import scenestats as ss
from benchmarks.harness import BenchmarkResult, create_photographs, measure_call
from scenestats.datasets.camera import simulate_camera

SHORT_FIT = {"n_samples": 20_000, "max_steps": 200, "random_state": 0}


def benchmark_fits() -> Iterator[BenchmarkResult]:
    rng = np.random.default_rng(0)
    photographs = data.astronaut(), data.coffee(), data.chelsea(), data.rocket()
    for count in (4, 40):
        grey = create_photographs(count)
        color = [photographs[i % 4][i : i + 256, i : i + 256] for i in range(count)]
        clips = [simulate_camera(image, 30, rng) for image in grey]
        for name, inputs, options in (
            ("color", color, {"color": True, "filter_size": 8, "n_components": 96}),
            ("n_frames", clips, {"n_frames": 8, "filter_size": 8, "n_components": 128}),
            ("n_components", grey, {"filter_size": 32, "n_components": 256}),
        ):
            fit = partial(ss.ScoreMatchingICA(**options, **SHORT_FIT).fit, inputs)
            size = f"{count} inputs"
            yield BenchmarkResult(f"fit ica, {name}", "library", size, *measure_call(fit))


def benchmark_tuning() -> Iterator[BenchmarkResult]:
    rng = np.random.default_rng(0)
    for count in (144, 1440):
        for measure, shape in (
            (ss.measure_color_tuning, (12, 12, 3)),
            (ss.measure_motion_tuning, (8, 12, 12)),
        ):
            call = partial(measure, rng.standard_normal((count, *shape)))
            size = f"{count} of {'×'.join(map(str, shape))}"
            yield BenchmarkResult(measure.__name__, "library", size, *measure_call(call))


def measure_error_rate(images: object, run_count: int = 5, trial_count: int = 200) -> float:
    """The fraction of tables with any difference, between random groups of runs on one set."""
    model = partial(ss.ScoreMatchingICA, filter_size=6, n_samples=10_000, max_steps=400)
    tables = [
        ss.fit_gabors(model(random_state=seed).fit(part))
        for seed, part in enumerate(ss.split_images(images, 8 * run_count))
    ]
    rng, error_count = np.random.default_rng(0), 0
    for _ in range(trial_count):
        indices = rng.choice(len(tables), (2, run_count), replace=False)
        groups = {label: [tables[index] for index in row] for label, row in enumerate(indices)}
        error_count += ss.compare_filters(groups)["differs"].any()
    return error_count / trial_count


def run_benchmarks() -> Iterator[BenchmarkResult]:
    with warnings.catch_warnings(action="ignore", category=ss.ConvergenceWarning):
        yield from benchmark_fits()
        yield from benchmark_tuning()


if __name__ == "__main__":  # python -m benchmarks.analysis DIRECTORY_OF_IMAGES
    import sys

    warnings.simplefilter("ignore", ss.ConvergenceWarning)
    print(f"{measure_error_rate(sys.argv[1]):.1%} of the tables have a false positive")
