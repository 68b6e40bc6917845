"""Print one table of every benchmark, or of those named: ``python -m benchmarks [name ...]``.

``gpu`` needs a GPU, and runs only when it is named.
"""

import importlib
import sys

DEFAULT_BENCHMARKS = (
    "score_matching",
    "gabors",
    "analysis",
    "estimators",
    "bubbles",
    "restoration",
    "interfaces",
    "studies",
)


def format_number(value: float | None) -> str:
    return "" if value is None else f"{value:.3g}" if value < 1000 else f"{value:.0f}"


print("| feature | through | input | s | MB | fastest peer | its s | ratio | note |")
print("|---|---|---|--:|--:|---|--:|--:|---|")
for name in sys.argv[1:] or DEFAULT_BENCHMARKS:
    for row in importlib.import_module(f"benchmarks.{name}").run_benchmarks():
        ratio = row.peer_seconds and row.peer_seconds / row.seconds
        cells = (
            *row[:3],
            format_number(row.seconds),
            format_number(row.megabytes),
            row.peer,
            format_number(row.peer_seconds),
        )
        print("|", " | ".join((*cells, format_number(ratio), row.note)), "|", flush=True)
