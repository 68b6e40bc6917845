"""Mosaics of the chapter's filters."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from scenestats.plots.filters import plot_filters
from scenestats.plots.style import BLACK, GREY, WIDTH, use_style
from scenestats.preprocessing.whitening import invert_patch_whitening
from scenestats.studies.common.figures import order_filters
from scenestats.studies.mrf.model_styles import COLOURS, LABELS

OVERVIEW_SIDE = 6  # filters along each side of a mosaic in the overview
Models = Mapping[str, Any]  # a fitted estimator for each model's name


@use_style
def plot_overview(models: Models) -> Figure:
    """A sorted sample of each model's filters, in pixel space and as they were learned."""
    in_pixels, learned = {}, {}
    for name, model in models.items():
        patterns = invert_patch_whitening(model.filters_, model.whitening_)
        side = min(OVERVIEW_SIDE, model.filter_size)
        order = order_filters(patterns, side, side)
        in_pixels[name], learned[name] = patterns[order], model.filters_[order]
    return _plot_rows({"In pixel space": in_pixels, "As learned (whitened)": learned})


@use_style
def plot_whole_banks(models_by_size: Mapping[int, Models]) -> Figure:
    """size² sorted filters of each model and size, and the largest size's receptive fields."""
    rows: dict[str, dict[str, np.ndarray]] = {}
    for size, models in models_by_size.items():
        for name, model in models.items():
            order = order_filters(model.filters_, size, size)
            rows.setdefault(f"Filters, {size}×{size}", {})[name] = model.filters_[order]
            if size == max(models_by_size):
                fields = model.receptive_fields_[order]
                centre = slice(border := (fields.shape[1] - size) // 2, border + size)
                rows.setdefault("Their receptive fields", {})[name] = fields[:, centre, centre]
    return _plot_rows(rows)


@use_style
def plot_small_cliques(
    banks: Mapping[int, np.ndarray], references: Mapping[int, np.ndarray], runs: pd.DataFrame
) -> Figure:
    """Small MRFs' filters above Roth and Black's ``references``, if any, and their statistics."""
    sources = {LABELS["mrf"]: banks} | ({"Roth and Black": references} if references else {})
    figure = Figure(figsize=(WIDTH, 3.9 if references else 2.1))
    layout = figure.add_gridspec(len(sources), len(banks) + 2)
    for row, (label, banks_by_size) in enumerate(sources.items()):
        for column, size in enumerate(banks):
            axes = figure.add_subplot(layout[row, column])
            plot_filters(banks_by_size[size], title=f"{label}, {size}×{size}", ax=axes)
            axes.set_anchor("N")
    if references:
        credit = "Roth and Black's filters: Stefan Roth, as distributed with Ceres Solver (BSD)"
        figure.supxlabel(credit, x=0.01, ha="left", fontsize=7, color=GREY)
    styles = {"within": (LABELS["mrf"], COLOURS["mrf"], "o"), "foe": ("Roth and Black", BLACK, "x")}
    measures = {"r2": "Median R² of the Gabor fit", "spread": "Median share of pixels used"}
    for column, (measure, axis_label) in enumerate(measures.items(), len(banks)):
        axes = figure.add_subplot(layout[:, column])
        for variant, (label, colour, marker) in styles.items():
            if len(rows := runs[runs["variant"] == variant]):
                x = rows["size"].map(list(banks).index) + (0.1 if variant == "foe" else -0.1)
                axes.plot(x, rows[measure], marker, color=colour, label=label, fillstyle="none")
        axes.set_xticks(range(len(banks)), [f"{size}×{size}" for size in banks])
        axes.set(xlim=(-0.5, len(banks) - 0.5), ylim=(0, 1.05))
        axes.set(xlabel="Filter size (pixels)", ylabel=axis_label)
    axes.legend(loc="upper right", handletextpad=0, borderaxespad=0, borderpad=0, fontsize=7)
    return figure


def _plot_rows(rows: Mapping[str, Mapping[str, np.ndarray]]) -> Figure:
    column_count = len(next(iter(rows.values())))
    figure = Figure(figsize=(WIDTH, len(rows) * (WIDTH / column_count + 0.1)))
    grid = figure.subplots(len(rows), column_count, squeeze=False)
    for panels, (label, banks) in zip(grid, rows.items(), strict=True):
        for axes, (name, filters) in zip(panels, banks.items(), strict=True):
            plot_filters(filters, title=LABELS[name], ax=axes)
        position = {"transform": panels[0].transAxes, "ha": "right", "va": "center"}
        panels[0].text(-0.03, 0.5, label, rotation=90, **position)
    return figure
