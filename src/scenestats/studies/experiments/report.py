"""The contents of an experiment's report, and the text that a run prints."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from scenestats.studies.experiments.tables import TEST_COLUMNS

FIGURE_ORDER = (
    *("filters", "effects", "color", "color_frequency", "motion"),
    *("histograms", "polar", "shapes", "training"),
)
LABEL_TYPES = dict.fromkeys(("group", "first", "second"), str)


def collect_context(run_directory: Path, provenance: Mapping[str, Any]) -> dict[str, Any]:
    """Return the variables of ``experiment.html``."""
    config, likelihood = provenance["config"], None
    summary, tests = (_read_table(run_directory, name) for name in ("summary", "tests"))
    if "likelihood" in config:
        table = _read_table(run_directory, "likelihood")
        likelihood = table[["group", "seed", "estimate", "lower", "upper"]]
    return {
        "name": run_directory.name,
        "config": config,
        "versions": provenance["versions"],
        "summary": summary,
        "tests": tests[TEST_COLUMNS],
        "findings": list_findings(summary, tests),
        "likelihood": likelihood,
        "figures": [n for n in FIGURE_ORDER if (run_directory / f"figures/{n}.png").exists()],
    }


def list_findings(summary: pd.DataFrame, tests: pd.DataFrame) -> list[str]:
    """Name the groups with unconverged fits, count the conclusions, and state each difference."""
    unconverged = summary.query("statistic == 'converged' and mean < 1")["group"]
    lines = [f"Some fits of {group} did not converge; raise max_steps" for group in unconverged]
    if tests.empty:
        return [*lines, "There is one group, so nothing is tested"]
    counts = tests["conclusion"].str.extract(r"^([a-z ]+)")[0].value_counts()
    lines += [f"{len(tests)} tests: " + ", ".join(f"{n} {name}" for name, n in counts.items())]
    for row in tests[tests["differs"]].itertuples():
        effect = f"effect {row.effect:.2f} [{row.low:.2f}, {row.high:.2f}]"
        lines.append(f"{row.measure} differs between {row.first} and {row.second}: {effect}")
    untested = tests.loc[tests["conclusion"].str.startswith("not tested"), "conclusion"]
    return lines + list(untested.head(1))


def format_findings(run_directory: Path) -> str:
    lines = list_findings(*(_read_table(run_directory, name) for name in ("summary", "tests")))
    lines.append(f"Report: {run_directory / 'report.html'}")
    return f"\n{run_directory.name}\n" + "\n".join(f"  {line}" for line in lines)


def _read_table(run_directory: Path, name: str) -> pd.DataFrame:
    """Read a table so that labels such as "NA" and "007" stay text."""
    path = run_directory / f"{name}.csv"
    return pd.read_csv(path, dtype=LABEL_TYPES, keep_default_na=False, na_values=[""])
