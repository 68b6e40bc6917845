"""Distributions of the filters' tuning, for any number of labelled groups.

``groups`` is a model, an array of filters, a :func:`~scenestats.fit_gabors` table, a list of
these, or a mapping from labels to any of them. ``view`` selects a model's attribute. Gabor
parameters are drawn for fits with an R² of at least ``min_r2``. ``colors`` maps labels to colours.
"""

from collections.abc import Mapping, Sequence
from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from scenestats.analysis.banks import tabulate_filters
from scenestats.analysis.groups import select_rows
from scenestats.analysis.inputs import View, group_runs
from scenestats.errors import InputError
from scenestats.plots.axes import (
    PERIODS,
    Colors,
    add_legend,
    assign_colors,
    escape_label,
    format_measure,
    get_figure,
    prepare_axes,
)
from scenestats.plots.style import GREY, WIDTH

BIN_COUNT = 24
SCATTER_SIZE = (0.6 * WIDTH, 0.5 * WIDTH)
Tables = dict[Any, pd.DataFrame]


def plot_polar(
    groups: Any,
    *,
    view: View = "filters",
    min_r2: float = 0.7,
    colors: Colors = None,
    ax: Axes | None = None,
) -> Figure:
    """Frequency against orientation, inside the square sampled band. ``ax`` must be polar."""
    if ax is not None and getattr(ax, "name", None) != "polar":
        raise InputError('ax must be polar; create it with projection="polar"')
    tables = _tabulate_groups(groups, view)
    with prepare_axes(ax, (WIDTH, 3.9), subplot_kw={"projection": "polar"}) as ((axes,),):
        _draw_points(axes, tables, ["orientation", "frequency"], min_r2, colors)
        angle = np.linspace(0, np.pi, 181)
        limit = np.pi / np.maximum(np.abs(np.cos(angle)), np.abs(np.sin(angle)))
        axes.plot(angle, limit, ":", color=GREY, label="Nyquist limit")
        names = ["0°\nvertical\nbars", "45°", "90°, horizontal bars", "135°", "180°"]
        axes.set_xticks(np.linspace(0, np.pi, 5), names)
        axes.tick_params(axis="x", pad=10)
        axes.set(xlim=(0, np.pi), ylim=(0, 4.6), yticks=[1, 2, 3, 4])
        label_position = {"xycoords": "axes fraction", "textcoords": "offset points", "va": "top"}
        axes.annotate(
            format_measure("frequency"), (0.5, 0.25), (0, -22), ha="center", **label_position
        )
        # A half disc leaves the top and bottom quarters of its bounding box empty.
        if ax is not None:
            add_legend(axes, loc="upper center", bbox_to_anchor=(0.5, 0.08), ncols=3)
        else:
            add_legend(axes, loc="upper left", bbox_to_anchor=(0.85, 0.81))
            get_figure(axes).set_layout_engine("none")
            axes.set_position((0.08, -0.25, 0.8, 1.5))
    return get_figure(axes)


def plot_histograms(
    groups: Any,
    measures: Sequence[str] = ("length", "width", "frequency", "orientation"),
    *,
    view: View = "filters",
    min_r2: float = 0.7,
    ranges: Mapping[str, tuple[float, float]] | None = None,
    overlay: bool = False,
    colors: Colors = None,
    ax: Any = None,
) -> Figure:
    """A histogram for each group (rows) and measure (columns); ``ax`` is that grid of axes.

    ``ranges`` maps measures to their limits, which by default hold 99% of the values. Values
    outside the limits are counted in the outermost bins. With ``overlay``, the groups are outlines
    in a single row.
    """
    measures = [measures] if isinstance(measures, str) else measures
    if not measures:
        raise InputError("measures is empty; give the names of one or more columns")
    tables = _tabulate_groups(groups, view)
    palette, shape = assign_colors(tables, colors), (1 if overlay else len(tables), len(measures))
    size = WIDTH * max(len(measures), 2) / 4, 2.2 if overlay else 0.6 + 1.15 * len(tables)
    with prepare_axes(ax, size, shape, sharex="col", sharey="col") as grid:
        for column, measure in zip(grid.T, measures, strict=True):
            samples = [select_rows(table, [measure], min_r2)[measure] for table in tables.values()]
            if period := PERIODS.get(measure):
                start = -period / BIN_COUNT / 2  # centres a bin on 0, and on each multiple of 45°
                samples = [(np.degrees(sample) - start) % period + start for sample in samples]
                limits = start, start + period
                column[-1].set_xticks(np.arange(4) * period / 4)
            else:
                limits = (ranges or {}).get(measure) or _estimate_limits(np.concatenate(samples))
            for axes, label, sample in zip(cycle(column), tables, samples):
                weights = np.full(len(sample), 100) / len(sample)
                values = np.clip(np.asarray(sample, float), *limits)
                shares, edges = np.histogram(values, BIN_COUNT, limits, weights=weights)
                style = {"color": palette[label], "label": escape_label(label)}
                if overlay:
                    axes.plot(edges, [*shares, shares[-1]], drawstyle="steps-post", lw=1, **style)
                    axes.set_ylim(0, max(1.05 * shares.max(), axes.get_ylim()[1]))
                else:
                    axes.bar(edges[:-1], shares, np.diff(edges), align="edge", **style)
            column[-1].set_xlabel(format_measure(measure))
        for axes, label in zip(grid[:, 0], tables, strict=False):
            name = "" if overlay else escape_label(label)
            axes.set_ylabel(f"{name}\n(% of filters)" if name else "% of filters")
        if overlay:
            add_legend(grid[0, 0], fontsize="small", handlelength=1)
    return get_figure(grid[0, 0])


def plot_nx_ny(
    groups: Any,
    *,
    view: View = "filters",
    min_r2: float = 0.7,
    colors: Colors = None,
    ax: Axes | None = None,
) -> Figure:
    """Ringach's plot of shapes: the envelope's length against its width, in cycles."""
    tables = _tabulate_groups(groups, view)
    return _plot_scatter(tables, ["nx", "ny"], min_r2, colors, ax, diagonal=True)


def plot_color_tuning(
    groups: Any, *, view: View = "filters", colors: Colors = None, ax: Axes | None = None
) -> Figure:
    """Each colour filter's energy shares on the two chromatic axes; achromatic is the origin."""
    columns = ["red_green_share", "blue_yellow_share"]
    limits: Any = {"xlim": (-0.03, 1.03), "ylim": (-0.03, 1.03), "aspect": "equal"}
    return _plot_scatter(_tabulate_groups(groups, view), columns, 0, colors, ax, **limits)


def plot_motion_tuning(
    groups: Any, *, view: View = "filters", colors: Colors = None, ax: Axes | None = None
) -> Figure:
    """Each space-time filter's direction index against its preferred speed."""
    columns = ["speed", "direction_index"]
    return _plot_scatter(_tabulate_groups(groups, view), columns, 0, colors, ax, ylim=(-0.03, 1.03))


def _tabulate_groups(groups: Any, view: View) -> Tables:
    return {
        label: pd.concat([_add_dead_column(tabulate_filters(run, view)) for run in runs])
        for label, runs in group_runs(groups).items()
    }


def _add_dead_column(table: pd.DataFrame) -> pd.DataFrame:
    return table if "dead" in table else table.assign(dead=False)


def _plot_scatter(
    tables: Tables,
    columns: list[str],
    min_r2: float,
    colors: Colors,
    ax: Axes | None,
    diagonal: bool = False,
    **properties: Any,
) -> Figure:
    with prepare_axes(ax, SCATTER_SIZE) as ((axes,),):
        _draw_points(axes, tables, columns, min_r2, colors)
        if diagonal:
            axes.axline((0, 0), (0.1, 0.1), color=GREY, linewidth=0.6, linestyle=":")
        axes.set(xlabel=format_measure(columns[0]), ylabel=format_measure(columns[1]), **properties)
        add_legend(axes)
    return get_figure(axes)


def _draw_points(
    axes: Axes, tables: Tables, columns: list[str], min_r2: float, colors: Colors
) -> None:
    palette = assign_colors(tables, colors)
    style: Any = {"markersize": 3, "markeredgewidth": 0.5, "fillstyle": "none"}
    for (label, table), marker in zip(tables.items(), cycle("ox+s^")):
        x, y = select_rows(table, columns, min_r2)[columns].to_numpy(float).T
        axes.plot(x, y, marker, label=escape_label(label), color=palette[label], **style)


def _estimate_limits(values: np.ndarray) -> tuple[float, float]:
    low, high = np.quantile(values.astype(float), [0.005, 0.995]) if len(values) else (0, 1)
    return min(low, 0), high if high > min(low, 0) else high + 1
