"""The quick study through the workflow, in a fresh directory."""

import re
import shutil
import sys
import tempfile
from collections.abc import Iterator
from functools import cache
from pathlib import Path

import pandas as pd

from benchmarks.harness import BenchmarkResult, measure_command

ROOT = Path(__file__).parents[1]


@cache
def measure_import(code: str) -> float:
    return measure_command([sys.executable, "-c", code], threads=1)[0]


def measure_start_up(directory: Path) -> float:
    """The seconds that the last run's jobs spent starting: each script's imports, timed alone."""
    total = 0.0
    for logs in (directory / "results/quick/logs").iterdir():
        name = {"fit": "fit_model"}.get(logs.stem, re.sub("^draw_.*", "draw_figures", logs.stem))
        script = (directory / "workflow/scripts" / f"{name}.py").read_text()
        imports = "import snakemake.iocontainers, snakemake.logging\n"
        imports += "".join(
            re.findall(r"^(?:import .*|from .* import (?:\([^)]*\)|.*))\n", script, re.M)
        )
        imports += "import scenestats.models.mrf" if logs.stem == "fit" else ""
        total += max(1, len(list(logs.rglob("*.log")))) * measure_import(imports)
    return total


def run_benchmarks() -> Iterator[BenchmarkResult]:
    with tempfile.TemporaryDirectory() as name:
        directory, snakemake = Path(name), ["snakemake", "--cores"]
        measure_command(["scenestats", "init", "."], directory)
        shutil.copytree(ROOT / "results/published", directory / "results/published")
        yield BenchmarkResult(
            "figures",
            "workflow",
            "published",
            *measure_command([*snakemake, 8, "figures"], directory),
        )
        two_cores = measure_command([*snakemake, 2], directory)
        jobs = pd.concat(
            pd.read_csv(path, sep="\t") for path in directory.glob("results/quick/**/*.tsv")
        )
        start_up_fraction = measure_start_up(directory) / 2 / two_cores[0]
        note = f"{len(jobs)} jobs, whose start-up is {start_up_fraction:.0%} of the time"
        yield BenchmarkResult("quick study", "workflow", "--cores 2", *two_cores, note=note)
        yield BenchmarkResult(
            "nothing to do", "workflow", "quick", *measure_command([*snakemake, 8], directory)
        )
        yield BenchmarkResult(
            "quick study",
            "workflow",
            "--cores 8",
            *measure_command([*snakemake, 8, "-F"], directory),
        )
