"""Likelihood against cost and against the filter bank; samples, pools and textures."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import NullFormatter

from scenestats.analysis.marginals import BIN_EDGES
from scenestats.plots.dependencies import draw_conditional_histogram
from scenestats.plots.filters import create_mosaic
from scenestats.plots.panels import label_panels
from scenestats.plots.style import BLACK, BLUE, GREEN, GREY, PALETTE, VERMILION, WIDTH, use_style

Arrays = Mapping[str, np.ndarray]
POTENTIAL_COLORS = {"logcosh": BLUE, "student": GREEN, "pooled": VERMILION}
SOURCE_TITLES = ("Training image", "Held-out image", "Log cosh MRF", "Pooled MRF")
SHOWN_POOLS, SHOWN_MEMBERS = 16, 4


@use_style
def plot_likelihood(runs: pd.DataFrame) -> Figure:
    """Each model's gain against its parameters and its training time."""
    figure = Figure(figsize=(WIDTH, 4.2))
    panels = figure.subplots(1, 2, sharey=True)
    for index, (label, rows) in enumerate(runs.groupby("model", sort=False)):
        name = str(label)
        is_field = "MRF" in name
        color = POTENTIAL_COLORS[name.split()[0]] if is_field else BLACK
        style = {"color": color, "marker": "o" if is_field else "pXv^>sD"[index % 7]}
        style["fillstyle"] = "full" if is_field and name.endswith("likelihood") else "none"
        for axes, column in zip(panels, ("parameters", "seconds"), strict=True):
            _draw_gains(axes, [rows[column].mean()], [rows], label=name, linestyle="none", **style)
    for axes, label in zip(panels, ("Parameters", "Processor seconds of training"), strict=True):
        axes.axhline(0, color=GREY, linewidth=0.5)
        axes.set(xscale="log", xlabel=label)
        axes.xaxis.set_minor_formatter(NullFormatter())
    panels[0].set_ylabel("Gain over white noise (bits/pixel)")
    bars, labels = panels[0].get_legend_handles_labels()
    figure.legend([bar[0] for bar in bars], labels, loc="outside lower center", ncols=3)  # type: ignore[index]
    return figure


@use_style
def plot_sweep(runs: pd.DataFrame) -> Figure:
    """The pooled MRF's gain against the number of filters, and against their size."""
    figure = Figure(figsize=(WIDTH, 2.6))
    panels = figure.subplots(1, 2, sharey=True)
    columns = {
        "n_filters": ("size", "Number of filters"),
        "size": ("n_filters", "Filter side (pixels)"),
    }
    for axes, (column, (fixed, label)) in zip(panels, columns.items(), strict=True):
        value = runs[fixed].mode()[0]
        positions, groups = zip(*runs[runs[fixed] == value].groupby(column), strict=True)
        _draw_gains(axes, positions, groups, marker="o", color=VERMILION)
        title = f"Filters of {value}×{value}" if fixed == "size" else f"{value} filters"
        axes.set(xlabel=label, xticks=positions, title=title)
    panels[0].set_ylabel("Gain over white noise (bits/pixel)")
    return figure


@use_style
def plot_samples(pictures: Arrays) -> Figure:
    """Images and samples, their bow ties, and their histograms."""
    figure = Figure(figsize=(WIDTH, 6))
    rows = figure.subfigures(3, 1, height_ratios=(1, 1, 1.25), squeeze=False)[:, 0]
    images, bow_ties, histograms = (
        rows[0].subplots(1, 4),
        rows[1].subplots(1, 4),
        rows[2].subplots(1, 2),
    )
    centres, width = (BIN_EDGES[1:] + BIN_EDGES[:-1]) / 2, np.diff(BIN_EDGES)[0]
    colors = (BLACK, GREY, *PALETTE)
    for index, title in enumerate(SOURCE_TITLES):
        if (key := f"example_{index}") in pictures:
            _draw_image(images[index], pictures[key], title)
        else:
            images[index].text(0.5, 0.5, "Not published", ha="center", color=GREY)
            images[index].set(title=title, aspect="equal", xticks=[], yticks=[], frame_on=False)
        draw_conditional_histogram(bow_ties[index], pictures["bow_ties"][index])
        bow_ties[index].set_xlabel("First response")
        for axes, name in zip(histograms, ("derivative", "filter"), strict=True):
            densities = pictures[f"{name}_histograms"][index] / width
            axes.plot(centres[1:-1], densities[1:-1], color=colors[index], label=title)
    bow_ties[0].set_ylabel("Second response")
    for axes, name in zip(histograms, ("Derivative", "Filter response"), strict=True):
        axes.set(
            xlabel=f"{name} (standard deviations)", ylabel="Density", yscale="log", ylim=(1e-4, 3)
        )
    histograms[1].legend(loc="upper left", fontsize=6)
    label_panels(figure, [images[0], bow_ties[0], *histograms])
    return figure


@use_style
def plot_pools(filters: np.ndarray, gains: np.ndarray, weights: np.ndarray) -> Figure:
    """The strongest filters of the pools with the largest α, each scaled by √(its share)."""
    figure = Figure(figsize=(WIDTH, 2.2))
    left, right = figure.subplots(1, 2, width_ratios=(2.6, 1))
    pools = np.argsort(-weights)[:SHOWN_POOLS]
    shares = gains[pools] / gains[pools].sum(axis=1, keepdims=True)
    members = np.argsort(-shares, axis=1)[:, :SHOWN_MEMBERS].T
    amplitudes = np.sqrt(np.take_along_axis(shares.T, members, axis=0) / shares.max(axis=1))
    mosaic = create_mosaic(filters[members.ravel()], columns=len(pools))
    scales = np.kron(amplitudes, np.ones(np.add(filters.shape[1:], 1)))
    left.imshow(mosaic * scales[: mosaic.shape[0], : mosaic.shape[1]], vmin=-1, vmax=1)
    left.set(title="One pool in each column", xticks=[], yticks=[], frame_on=False)
    image = right.imshow(shares.T, cmap="gray_r", vmin=0, vmax=1)
    right.set(
        title="Share of each pool's gain", xlabel="Pool", ylabel="Filter", xticks=[], yticks=[]
    )
    figure.colorbar(image, ax=right, shrink=0.4)
    label_panels(figure, [left, right])
    return figure


@use_style
def plot_textures(textures: Arrays) -> Figure:
    """Each texture above a sample of its own model."""
    figure = Figure(figsize=(WIDTH * 0.8, 4.1))
    for column, (name, pair) in zip(figure.subplots(2, 3).T, textures.items(), strict=True):
        for axes, image, title in zip(column, pair, (name.capitalize(), "Sample"), strict=True):
            _draw_image(axes, image, title)
    return figure


def create_figures(run_directory: Path) -> dict[str, Figure]:
    """Draw the chapter's figures from the small outputs of a run."""
    directory = run_directory / "density"
    runs = dict(list(pd.read_csv(directory / "runs.csv").groupby("experiment")))
    pictures, textures = (np.load(directory / f"{name}.npz") for name in ("pictures", "textures"))
    crops = np.load(path) if (path := directory / "crops.npz").exists() else {}
    return {
        "likelihood": plot_likelihood(runs["models"]),
        "sweep": plot_sweep(runs["sweep"]),
        "samples": plot_samples({**pictures, **crops}),
        "pools": plot_pools(*(pictures[name] for name in ("filters", "gains", "weights"))),
        "textures": plot_textures(textures),
    }


def _draw_gains(
    axes: Axes, positions: Sequence[float], groups: Sequence[pd.DataFrame], **style: object
) -> None:
    """Draw the midpoint of each group's bounds, with a bar over the bounds of all its seeds."""
    lowest, highest = np.array([(g["lower_gain"].min(), g["upper_gain"].max()) for g in groups]).T
    midpoints = np.array([g[["lower_gain", "upper_gain"]].mean(axis=None) for g in groups])
    errors = np.abs([midpoints - lowest, highest - midpoints])
    axes.errorbar(positions, midpoints, errors, elinewidth=0.6, markersize=5, **style)  # type: ignore[arg-type]


def _draw_image(axes: Axes, image: np.ndarray, title: str) -> None:
    """Draw ``image`` with black and white 2.5 of its standard deviations from its mean."""
    values = image.astype(float) - image.mean(dtype=float)
    axes.imshow(values, vmin=-2.5 * values.std(), vmax=2.5 * values.std())
    axes.set_title(title)
    axes.set_axis_off()
