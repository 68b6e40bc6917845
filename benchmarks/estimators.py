"""Whole fits of the MRF chapter's models with their defaults, and what a second core gains."""

import tempfile
import warnings
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

import scenestats as ss
from benchmarks.harness import BenchmarkResult, create_photographs, measure_command, measure_seconds

KINDS = {"mrf": ss.MRF, "ica": ss.ScoreMatchingICA, "fastica": ss.FastICA}


def run_benchmarks() -> Iterator[BenchmarkResult]:
    warnings.simplefilter("ignore")
    with tempfile.TemporaryDirectory() as name:
        for count in (8, 80):
            images, size = create_photographs(count), f"{count} of 256²"
            np.save(Path(name, "images.npy"), images)
            for kind, estimator in KINDS.items():
                fit = partial(estimator(random_state=0).fit, images)
                elapsed, note = measure_seconds(fit), ""
                if count == 8:
                    with threadpool_limits(1):
                        note = f"{measure_seconds(fit) / elapsed:.2f}× as fast as on one core"
                yield BenchmarkResult(f"fit {kind}", "library", size, elapsed, note=note)
            line = ["scenestats", "fit", "mrf", "images.npy", "-o", "m.npz"]
            yield BenchmarkResult("fit mrf", "command", size, *measure_command(line, Path(name)))
            np.save(
                Path(name, "bank.npy"),
                np.tile(ss.load(Path(name, "m.npz")).filters_, (count // 8, 1, 1)),
            )
            line = ["scenestats", "gabors", "bank.npy", "-o", "gabors.csv"]
            yield BenchmarkResult(
                "Gabor fits",
                "command",
                f"{18 * count} of 12×12",
                *measure_command(line, Path(name)),
            )
