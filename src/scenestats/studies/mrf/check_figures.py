"""Figures of the matched null, the robustness of the effects, the crossed design and physiology."""

from collections.abc import Mapping
from pathlib import Path
from textwrap import fill

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from scenestats.analysis import physiology
from scenestats.analysis.hypothesis_tests import MARGIN
from scenestats.plots.filters import plot_filters
from scenestats.plots.style import BLACK, BLUE, GREY, VERMILION, WIDTH, use_style
from scenestats.studies.mrf.config import CELLS, FACTORS
from scenestats.studies.mrf.experiments import create_null_bank
from scenestats.studies.mrf.model_styles import COLOURS, LABELS

PALE_GREY = "#E4E4E4"


def create_check_figures(run_directory: Path) -> dict[str, Figure]:
    """Draw those of this module's figures whose inputs the run has."""
    directory = run_directory / "mrf"
    runs = pd.read_csv(directory / "runs.csv")
    size = runs.loc[runs["variant"] == "main", "size"].max()
    filters = np.load(run_directory / "models" / f"mrf_{size}.npz")["filters_"]
    figures = {"surrogates": plot_surrogates(filters, runs[runs["size"] == size])}
    if (path := directory / "effects.csv").exists():
        figures["robustness"] = plot_robustness(pd.read_csv(path))
    if (path := directory / "factors.npz").exists():
        figures["crossed"] = plot_crossed_design(np.load(path), runs)
    if (path := directory / "physiology_histograms.csv").exists():
        figures["bandwidths"] = plot_bandwidths(pd.read_csv(path))
    return figures


@use_style
def plot_surrogates(filters: np.ndarray, runs: pd.DataFrame) -> Figure:
    """Learned filters, their matched null, and the statistics of both for each seed."""
    figure = Figure(figsize=(WIDTH, 2.2))
    learned, null, quality, orientation = figure.subplots(1, 4, width_ratios=(3, 3, 2, 2))
    plot_filters(filters[:36], title="MRF", ax=learned)
    plot_filters(create_null_bank(filters, 0, "surrogate")[:36], title="Matched null", ax=null)
    for axes, column in ((quality, "r2"), (orientation, "preference")):
        for offset, model in ((-0.15, "ica"), (0.15, "mrf")):
            rows = runs[runs["variant"].isin(["main", "surrogate"]) & (runs["model"] == model)]
            style = {"color": COLOURS[model], "label": LABELS[model], "fillstyle": "none"}
            axes.plot((rows["variant"] == "surrogate") + offset, rows[column], "o", ms=4, **style)
        axes.set(xticks=[0, 1], xticklabels=["Learned", "Null"], xlim=(-0.5, 1.5))
    quality.set_ylabel("Median R² of the Gabor fit")
    orientation.set_ylabel("Mean cos 8θ")
    orientation.axhline(0, color=BLACK, linewidth=0.5)
    figure.legend(*quality.get_legend_handles_labels(), loc="outside lower right", ncols=2)
    return figure


@use_style
def plot_robustness(effects: pd.DataFrame) -> Figure:
    """Overcomplete ICA less the MRF, against the patch count and for each analysis."""
    figure = Figure(figsize=(WIDTH, 2.7))
    by_count, by_analysis = figure.subplots(1, 2, sharey=True)
    sweep = effects[effects["analysis"] == effects["analysis"].iloc[0]]
    analyses = effects[effects["patches"] == effects["patches"].iloc[0]]
    names, counts = list(analyses["analysis"].unique()), sorted(sweep["patches"].unique())
    for offset, measure in enumerate(effects["measure"].unique(), -1):
        rows = sweep[sweep["measure"] == measure].sort_values("patches")
        _draw_intervals(by_count, rows["patches"] * 1.05**offset, rows, "o-", measure.capitalize())
        rows = analyses[analyses["measure"] == measure]
        _draw_intervals(by_analysis, rows["analysis"].map(names.index) + offset / 8, rows, "o", "")
    by_count.set(xscale="log", xlabel="Training patches of overcomplete ICA")
    by_count.set_xticks(counts, [f"{count:,}" for count in counts])
    by_count.minorticks_off()
    by_count.set_ylabel("Overcomplete ICA less MRF\n(standard deviations)")
    by_analysis.set_xticks(range(len(names)), [fill(name.capitalize(), 14) for name in names])
    for axes in (by_count, by_analysis):
        axes.axhspan(-MARGIN, MARGIN, color=PALE_GREY, zorder=0)
        axes.axhline(0, color=BLACK, linewidth=0.5)
    figure.legend(*by_count.get_legend_handles_labels(), loc="outside upper center", ncols=3)
    return figure


@use_style
def plot_crossed_design(banks: Mapping[str, np.ndarray], runs: pd.DataFrame) -> Figure:
    """Each cell's filters, and its statistics against the filter size beside Roth and Black's."""
    figure = Figure(figsize=(WIDTH, 6.4))
    top, bottom = figure.subfigures(2, 1, height_ratios=(10, 9), squeeze=False)[:, 0]
    mosaics = top.subplots(2, 4, gridspec_kw={"wspace": 0.1})
    quality, extent = bottom.subplots(1, 2)
    for axes, cell in zip(mosaics.flat, CELLS, strict=True):
        plot_filters(banks[cell.name], ax=axes, columns=6)
        axes.set_title(",\n".join(cell), fontsize=7)
        potential, estimator, whitening = (
            v.index(x) for v, x in zip(FACTORS.values(), cell, strict=True)
        )
        means = runs[runs["variant"] == cell.name].groupby("size")[["r2", "spread"]].mean()
        style = {"color": (BLUE, VERMILION)[potential], "linestyle": ("-", "--")[estimator]}
        style |= {"marker": "os"[whitening], "fillstyle": ("full", "none")[whitening]}
        for panel, column in ((quality, "r2"), (extent, "spread")):
            panel.plot(means[column], label=cell.name, markersize=4, linewidth=0.8, **style)
    reference = runs[runs["variant"] == "foe"].set_index("size")
    labels = {"r2": "Median R² of the Gabor fit", "spread": "Median share of pixels used"}
    for panel, (column, label) in zip((quality, extent), labels.items(), strict=True):
        panel.plot(reference[column], "*", color=BLACK, markersize=8, label="Roth and Black")
        panel.set(xlabel="Filter side (pixels)", ylabel=label, xticks=means.index)
    bottom.legend(*quality.get_legend_handles_labels(), loc="outside lower center", ncols=2)
    return figure


@use_style
def plot_bandwidths(histograms: pd.DataFrame) -> Figure:
    """Each model's histograms of tuning, over those of simple cells."""
    figure = Figure(figsize=(WIDTH, 4.4))
    panels = figure.subplots(2, 2).ravel()
    for axes, measure in zip(panels, physiology.MEASURES, strict=True):
        rows = histograms[histograms["measure"] == measure]
        for population, bins in rows.groupby("population", sort=False):
            x, y, label = bins["centre"], bins["percent"], LABELS.get(population, population)
            if population == physiology.CELLS:
                axes.bar(x, y, 2 * x.iloc[0], color=PALE_GREY, edgecolor=GREY, lw=0.3, label=label)
            else:
                style = ".-" if population in COLOURS else ":"
                axes.plot(x, y, style, color=COLOURS.get(population, BLACK), label=label)
        name, _, unit = measure.partition(", ")
        axes.set(xlabel=name.capitalize() + f" ({unit})" * bool(unit), ylabel="Share (%)")
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside upper center", ncols=3)
    return figure


def _draw_intervals(axes: Axes, x: pd.Series, rows: pd.DataFrame, style: str, label: str) -> None:
    errors = (rows["high"] - rows["low"]) / 2
    axes.errorbar(x, rows["effect"], errors, fmt=style, markersize=4, label=label)
