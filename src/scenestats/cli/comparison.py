"""``scenestats compare``."""

import math
from pathlib import Path
from typing import Annotated, Any

from typer import Option

import scenestats as ss
from scenestats.cli.console import Output, Quiet, logger
from scenestats.cli.filters import (
    ExtraAxis,
    Layout,
    Order,
    Variable,
    View,
    check_figure_output,
    read_filters,
)
from scenestats.errors import InputError
from scenestats.io.files import as_path, check_output, open_input, write_table


def compare(
    groups: Annotated[
        list[str],
        Option(
            "--group",
            metavar="LABEL=FILE,...",
            help="A group's runs: models, directories of models, .npy or .mat filters, or "
            "tables from `gabors`. Give two or more groups.",
        ),
    ],
    output: Output,
    measures: Annotated[
        list[str] | None,
        Option("--measure", help="A column of the Gabor table to test; repeat it for several."),
    ] = None,
    min_r2: Annotated[float, Option(help="Exclude Gabor fits with a lower R².")] = 0.7,
    alpha: Annotated[float, Option(help="The error rate for the whole table.")] = 0.05,
    figure: Annotated[Path | None, Option(help="Also draw the effects: PNG, PDF or SVG.")] = None,
    view: View = "filters",
    layout: Layout = None,
    order: Order = None,
    extra_axis: ExtraAxis = None,
    variable: Variable = None,
    quiet: Quiet = False,
) -> None:
    """Test whether groups of runs have different filters, and write a CSV table.

    Each file is one run, and one sample of the tests. To compare image sets, fit each run to
    its own images with `fit --subset`.

    \b
    Examples:
      scenestats compare --group forest=f1.npz,f2.npz --group city=c1.npz,c2.npz -o tests.csv
      scenestats compare --group a=models/a --group b=models/b -o tests.csv --figure effects.png
    """
    paths = _parse_groups(groups)
    inputs = [path for group in paths.values() for path in group]
    output = check_output(output, inputs)
    if figure:
        figure = check_figure_output(figure, inputs)
        if figure.resolve() == output.resolve():
            raise InputError(f"--figure and --output are both {output}; give different names")
    options = {"layout": layout, "order": order, "extra_axis": extra_axis, "variable": variable}
    runs = {
        label: [_read_run(path, view, **options) for path in group]
        for label, group in paths.items()
    }
    tests = ss.compare_filters(runs, measures=measures, view=view, min_r2=min_r2, alpha=alpha)
    write_table(output, tests)
    if figure:
        ss.plots.save_figure(ss.plots.plot_effects(tests), figure)
    for test in tests.itertuples():
        summary = f"effect {test.effect:+.2f}"
        if not math.isnan(test.p_corrected):
            summary += f", corrected p {test.p_corrected:.2g}"
        logger.info(
            "%s − %s, %s: %s (%s)", test.first, test.second, test.measure, test.conclusion, summary
        )
    logger.info("Wrote %s", output)


def _parse_groups(assignments: list[str]) -> dict[str, list[Path]]:
    """Parse each ``LABEL=FILE,...``. A repeated label adds to its group."""
    groups: dict[str, list[Path]] = {}
    for assignment in assignments:
        label, _, names = assignment.partition("=")
        if not (label and names):
            raise InputError(f"--group {assignment} must have the form LABEL=FILE,FILE,...")
        for path in map(as_path, filter(None, names.split(","))):
            members = sorted(path.glob("[!.]*.npz")) if path.is_dir() else [path]
            if not members:
                raise InputError(f"{path} contains no .npz model; give a directory of models")
            groups.setdefault(label, []).extend(members)
    if len(groups) < 2:
        raise InputError("--group must be given for two or more different labels")
    return groups


def _read_run(path: Path, view: str, **options: Any) -> Any:
    if not path.name.lower().endswith((".csv", ".csv.gz")):
        return read_filters(path, view, **options)
    import pandas as pd

    with open_input(path, "a table from `scenestats gabors`") as path:
        return pd.read_csv(path)
