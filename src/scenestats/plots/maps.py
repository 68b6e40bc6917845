"""Tuning over the torus of a topographic model."""

from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from scenestats.analysis.banks import tabulate_filters
from scenestats.analysis.inputs import View, check_columns
from scenestats.numerics import torus
from scenestats.plots.axes import PERIODS, format_measure, get_figure, prepare_axes


def plot_map(
    filters: Any, measure: str = "orientation", *, view: View = "filters", ax: Axes | None = None
) -> Figure:
    """One column of :func:`~scenestats.fit_gabors`, for units in row order on a square map.

    ``filters`` is a model, an array or a table. Angles have a cyclic colour map, and units with
    no value are green.
    """
    table = tabulate_filters(filters, view)
    check_columns(table, measure)
    side, period = torus.get_side_length(len(table)), PERIODS.get(measure)
    values = table[measure].to_numpy(float).reshape(side, side)
    colormap = mpl.colormaps["twilight" if period else "viridis"].with_extremes(bad="limegreen")
    limits = {"vmin": 0, "vmax": period} if period else {}
    with prepare_axes(ax, (3.6, 3)) as ((axes,),):
        values = np.degrees(values) % period if period else values
        image = axes.imshow(values, cmap=colormap, interpolation="none", **limits)
        axes.set(title=format_measure(measure), xticks=[], yticks=[])
        ticks = np.linspace(0, period, 5) if period else None
        axes.figure.colorbar(image, cax=axes.inset_axes((1.05, 0, 0.06, 1)), ticks=ticks)
    return get_figure(axes)
