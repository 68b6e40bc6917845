"""Figures of the Gabor fits. ``fits`` holds the usable fits of one size, from all seeds."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from scenestats.plots import tuning
from scenestats.plots.axes import format_measure
from scenestats.plots.style import BLACK, GREY, WIDTH, use_style
from scenestats.studies.common.claims import compute_interval
from scenestats.studies.mrf.claims import NEAR_COPY_CORRELATION, measure_orientation_preference
from scenestats.studies.mrf.model_styles import COLOURS_BY_LABEL, group_by_model

HISTOGRAM_RANGES = {"length": (0, 3.6), "width": (0, 2.4), "frequency": (0, 4.5)}
OPTIONS: Any = {"min_r2": 0, "colors": COLOURS_BY_LABEL}  # the fits are already selected


@use_style
def plot_polar(fits: pd.DataFrame) -> Figure:
    """Frequency against orientation, in a half disc for complete ICA and one for the MRF."""
    figure = Figure(figsize=(WIDTH, 2.35))
    figure.set_layout_engine("none")
    models = group_by_model(fits[fits["model"].isin(["ica", "mrf"])])
    for index, (label, _, rows) in enumerate(models):
        # A half disc fills only the middle half of the height of its bounding box.
        axes = figure.add_axes((0.06 + index / 2, -0.08, 0.4, 1.19), projection="polar")
        tuning.plot_polar({label: rows}, ax=axes, **OPTIONS)
        size = np.clip(100 / np.sqrt(len(rows)), 3, 7)
        axes.lines[0].set(marker=".", ms=size, markeredgewidth=0, fillstyle="full", alpha=0.7)
        axes.legend().remove()
        axes.set_xticks(axes.get_xticks(), ["0°", "45°", "90°", "135°", "180°"])
        axes.tick_params(axis="x", pad=2)
        axes.grid(linewidth=0.4, color="0.85")
        axes.set_axisbelow(True)
        axes.set_title(label, y=0.81)
    return figure


@use_style
def plot_histograms(fits: pd.DataFrame) -> Figure:
    """The models' overlaid histograms, above the mean of each seed and the interval over seeds."""
    figure = Figure(figsize=(WIDTH, 3.9))
    histograms, means = figure.subplots(2, 4, height_ratios=(5, 4))
    models, measures = list(group_by_model(fits)), [*HISTOGRAM_RANGES, "orientation"]
    groups = {label: rows for label, _, rows in models}
    tuning.plot_histograms(
        groups, measures, ranges=HISTOGRAM_RANGES, overlay=True, ax=histograms, **OPTIONS
    )
    for axes, measure in zip(means, measures, strict=True):
        for index, (_, colour, rows) in enumerate(models):
            values = [
                measure_orientation_preference(run) if axes is means[-1] else run[measure].mean()
                for _, run in rows.groupby("seed")
            ]
            mean, low, high = compute_interval(values)
            axes.plot([index - 0.15] * len(values), values, ".", color=colour, ms=3, alpha=0.6)
            axes.plot([index + 0.15] * 2, [low, high], color=colour)
            axes.plot(index + 0.15, mean, "o", color=colour, markersize=3.5)
        axes.set(xticks=[], xlim=(-0.6, len(models) - 0.4))
        axes.yaxis.set_major_locator(MaxNLocator(4))
        axes.set_title("Mean cos 8θ" if axes is means[-1] else f"Mean {measure}")
        axes.set_xlabel("Model")
    means[0].set_ylabel("Pixels")
    means[2].set_ylabel("Rad/pixel")
    histograms[0].get_legend().remove()
    figure.legend(*histograms[0].get_legend_handles_labels(), loc="outside lower center", ncols=4)
    return figure


@use_style
def plot_tiling(fits: pd.DataFrame) -> Figure:
    """One run of each model: its filters in position and in the spectrum, and their copies."""
    figure = Figure(figsize=(WIDTH, 5.4))
    grid = figure.subplots(3, 4, sharex="row", sharey="row", height_ratios=(5, 5, 4))
    for (positions, spectrum, copies), (label, colour, rows) in zip(
        grid.T, group_by_model(fits), strict=False
    ):
        size = rows["size"].iloc[0]
        run = rows[rows["seed"] == rows["seed"].min()].head(size**2)
        direction = np.exp(1j * run["orientation"].to_numpy())
        endpoints = (run["x"] + 1j * run["y"]).to_numpy() + np.outer([-0.5j, 0.5j], direction)
        positions.plot(endpoints.real, endpoints.imag, color=colour, linewidth=0.8)
        positions.set(title=label, xlabel=format_measure("x"), aspect="equal")
        positions.set(xlim=(-1.5, size + 0.5), ylim=(size + 0.5, -1.5))
        positions.set(xticks=[0, size // 2, size - 1], yticks=[0, size // 2, size - 1])
        wave_vectors = np.outer([1, -1], direction * run["frequency"].to_numpy())
        spectrum.scatter(wave_vectors.real, wave_vectors.imag, s=3, color=colour)
        spectrum.set(xlabel="Across (rad/pixel)", aspect="equal")
        spectrum.set(xlim=(-3.4, 3.4), ylim=(3.4, -3.4), xticks=[-3, 0, 3], yticks=[-3, 0, 3])
        matches = rows["nearest_copy"].dropna().clip(0.5, 1)
        shares = np.full(len(matches), 100) / len(matches)
        copies.hist(matches, 20, (0.5, 1), weights=shares, color=colour)
        copies.axvline(NEAR_COPY_CORRELATION, color=BLACK, linestyle=":", linewidth=0.8)
        copies.set_xlabel("Best shifted match")
    names = (format_measure("y"), "Down (rad/pixel)", "% of filters")
    for axes, name in zip(grid[:, 0], names, strict=True):
        axes.set_ylabel(name)
    return figure


@use_style
def plot_fit_quality(filters: pd.DataFrame) -> Figure:
    """The distribution of the Gabor fits' R² for each model, at each size."""
    sizes = sorted(filters["size"].unique(), reverse=True)
    figure = Figure(figsize=(WIDTH, 2.3))
    panels = figure.subplots(1, len(sizes), squeeze=False, sharey=True)[0]
    grid = np.linspace(0, 1, 201)
    for axes, size in zip(panels, sizes, strict=True):
        axes.axhline(50, color=GREY, linewidth=0.5, linestyle=":")
        for label, colour, rows in group_by_model(filters[filters["size"] == size]):
            below = np.searchsorted(np.sort(rows["r2"]), grid) / len(rows)
            axes.plot(grid, 100 * below, color=colour, label=label)
        axes.set(title=f"Filters of {size}×{size}", xlabel=format_measure("r2"))
    panels[0].set_ylabel("Filters with a lower R² (%)")
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside right center")
    return figure
