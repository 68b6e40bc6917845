"""The effect sizes of tests between groups."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from scenestats.analysis.hypothesis_tests import MARGIN
from scenestats.analysis.inputs import check_columns
from scenestats.errors import InputError
from scenestats.plots.axes import escape_label, get_figure, prepare_axes
from scenestats.plots.style import BLACK, GREY, WIDTH


def plot_effects(tests: pd.DataFrame, *, ax: Any = None) -> Figure:
    """The effects and intervals of a :func:`~scenestats.compare_filters` table.

    There is a panel for each measure, and ``ax`` is that row of axes. A marker is filled where
    the groups differ after correction. The band is the margin of equivalence.
    """
    if not isinstance(tests, pd.DataFrame) or tests.empty or "measure" not in tests:
        raise InputError("tests must be a table from compare_filters, with at least one row")
    check_columns(tests, "effect", "low", "high", "differs")
    pairs = tests["first"].map(escape_label) + " − " + tests["second"].map(escape_label)
    positions, names = pd.factorize(pairs)
    measures = (
        tests.reset_index(drop=True).assign(position=positions).groupby("measure", sort=False)
    )
    size = max(WIDTH, 1.2 + 1.15 * len(measures)), 1 + 0.2 * len(names)
    with prepare_axes(ax, size, (1, len(measures)), sharex=True, sharey=True) as (panels,):
        for axes, (measure, rows) in zip(panels, measures, strict=True):
            axes.axvspan(-MARGIN, MARGIN, color="0.9")
            axes.axvline(0, color=GREY, linewidth=0.6)
            axes.hlines(rows["position"], rows["low"], rows["high"], color=BLACK, linewidth=1)
            fill_colors = np.where(rows["differs"], BLACK, "white")
            axes.scatter(rows["effect"], rows["position"], 14, fill_colors, ec=BLACK, zorder=3)
            title = escape_label(measure).replace("_", " ").capitalize()
            axes.set(title=title, xlabel="Effect (filter SDs)", ylim=(len(names) - 0.5, -0.5))
        panels[0].set_yticks(range(len(names)), names)
    return get_figure(panels[0])
