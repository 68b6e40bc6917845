"""The result record, timers and inputs that the benchmarks share."""

import os
import subprocess
import sys
import tempfile
import time
import tracemalloc
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from skimage.transform import rotate

from scenestats.datasets.registry import read_bundled_photographs

BIN_DIRECTORY = Path(sys.executable).parent
# A child inherits its parent's peak memory, so a small process starts the command and measures it.
_MEASUREMENT_SCRIPT = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], stdout=sys.stderr, check=True)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


class BenchmarkResult(NamedTuple):
    feature: str
    interface: str  # library, command or workflow
    size: str
    seconds: float
    megabytes: float | None = None
    peer: str = ""
    peer_seconds: float | None = None
    note: str = ""


def measure_seconds(function: Callable[[], object], repeats: int = 1) -> float:
    """The median wall time of ``function``."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        function()
        times.append(time.perf_counter() - start)
    return float(np.median(times))


def measure_call(function: Callable[[], object], repeats: int = 1) -> tuple[float, float]:
    """Seconds, and the peak megabytes allocated, found in a first run that also warms up."""
    tracemalloc.start()
    function()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return measure_seconds(function, repeats), peak / 1e6


def measure_command(
    args: Sequence[object], cwd: Path | None = None, threads: int | None = None
) -> tuple[float, float]:
    """Seconds, and the largest process's peak resident megabytes, of a command."""
    env = os.environ | {"PATH": f"{BIN_DIRECTORY}{os.pathsep}{os.environ['PATH']}"}
    if threads:
        env |= dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"), str(threads))
    with tempfile.TemporaryFile("w+") as log:
        line = [sys.executable, "-c", _MEASUREMENT_SCRIPT, *map(str, args)]
        process = subprocess.run(line, cwd=cwd, env=env, stdout=subprocess.PIPE, stderr=log)
        if process.returncode:
            log.seek(0)
            raise RuntimeError(log.read()[-3000:])
    elapsed, peak = map(float, process.stdout.split())
    return elapsed, peak / (1e6 if sys.platform == "darwin" else 1e3)


def create_photographs(n: int) -> list[np.ndarray]:
    """``n`` distinct 256×256 views of the bundled photographs, each rotated by its own angle."""
    originals = read_bundled_photographs()
    views = (rotate(originals[i % 8], 7.3 * (i // 8), order=3, mode="reflect") for i in range(n))
    return [view[20:276, 100:356].clip(0, 1) for view in views]
