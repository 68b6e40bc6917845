"""The figures of an experiment."""

import math
from collections.abc import Mapping, Sequence
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

from scenestats.analysis.inputs import View
from scenestats.models.filter_model import FilterModel
from scenestats.plots.effects import plot_effects
from scenestats.plots.filters import plot_filters, save_animation
from scenestats.plots.panels import label_panels
from scenestats.plots.style import WIDTH, use_style
from scenestats.plots.training import plot_training
from scenestats.plots.tuning import (
    plot_color_tuning,
    plot_histograms,
    plot_motion_tuning,
    plot_nx_ny,
    plot_polar,
)
from scenestats.studies.experiments.tables import Groups

MAX_PLOTTED_PAIRS = 60  # those with the smallest p-values
INCHES_PER_CHARACTER = 0.07
Models = Mapping[str, Sequence[FilterModel]]


def create_figures(
    models: Models, groups: Groups, tests: pd.DataFrame, *, view: View, min_r2: float
) -> dict[str, Figure]:
    """Draw every figure that applies to these groups."""
    figures = {"filters": plot_first_runs(models, view)}
    if not tests.empty:
        smallest_p = tests.groupby(["first", "second"])["p"].transform("min")
        is_shown = smallest_p.rank(method="dense", na_option="bottom") <= MAX_PLOTTED_PAIRS
        figures["effects"] = effects = plot_effects(tests[is_shown])
        label_length = (tests["first"] + tests["second"]).str.len().max()
        effects.set_figwidth(effects.get_figwidth() + INCHES_PER_CHARACTER * label_length)
    if colored := {name: table for name, table in groups.items() if "color_class" in table}:
        figures["color"] = plot_color_tuning(colored)
        figures["color_frequency"] = plot_color_frequencies(colored)
    if all("direction_index" in table for table in groups.values()):
        figures["motion"] = plot_motion_tuning(groups)
    figures |= {
        "histograms": plot_histograms(
            {name.replace(", ", ",\n"): table for name, table in groups.items()}, min_r2=min_r2
        ),
        "polar": plot_polar(groups, min_r2=min_r2),
        "shapes": plot_nx_ny(groups, min_r2=min_r2),
        "training": plot_training(models),
    }
    return {name: label_panels(figure) for name, figure in figures.items()}


def save_animations(models: Mapping[str, FilterModel], directory: Path, view: View) -> None:
    """Write ``<name>.gif`` for each model that has space-time filters."""
    for name, model in models.items():
        if model.n_frames > 1:
            save_animation(model, directory / f"{name}.gif", view=view)


@use_style
def plot_first_runs(models: Models, view: View) -> Figure:
    """Draw the filters of each group's first run."""
    columns = math.ceil(math.sqrt(len(models)))
    rows, side = math.ceil(len(models) / columns), max(WIDTH / columns, WIDTH / 2)
    figure = Figure(figsize=(columns * side, rows * (side + 0.2)))
    grid = figure.add_gridspec(rows, columns, wspace=0.06)
    for index, (group, runs) in enumerate(models.items()):
        plot_filters(runs[0], view=view, title=group, ax=figure.add_subplot(grid[index]))
    return figure


@use_style
def plot_color_frequencies(groups: Groups) -> Figure:
    """Draw the distribution of peak frequencies in each colour class, one group a panel."""
    colors = {"achromatic": "black", "red_green": "#D55E00", "blue_yellow": "#0072B2"}
    figure = Figure(figsize=(WIDTH, 2.4 * math.ceil(len(groups) / 2)))
    for index, (group, table) in enumerate(groups.items(), 1):
        axes = figure.add_subplot(math.ceil(len(groups) / 2), min(len(groups), 2), index)
        for name, rows in table.dropna(subset="peak_frequency").groupby("color_class"):
            axes.ecdf(rows["peak_frequency"], color=colors[name], label=name.replace("_", "–"))
        axes.set(title=group, xlabel="Peak frequency (rad/pixel)", ylabel="Cumulative fraction")
        axes.set_xlim(0, 4.5)
        axes.legend(loc="lower right")
    return figure
