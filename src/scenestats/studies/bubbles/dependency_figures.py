"""Joint and conditional histograms of pairs of responses, each (bins, bins) of counts."""

import re
from collections.abc import Iterable, Mapping, Sequence
from textwrap import fill
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from scenestats.plots.dependencies import HISTOGRAM_EXTENT, draw_conditional_histogram
from scenestats.plots.panels import label_panels
from scenestats.plots.style import WIDTH, use_style
from scenestats.studies.bubbles.seed_plots import draw_points
from scenestats.studies.common.figures import capitalise

FIRST_LABEL, SECOND_LABEL = "First response (SDs)", "Second response (SDs)"
CONDITIONAL_LABEL = "Share of the column's peak"
COLORBAR_OPTIONS: Any = {"aspect": 30, "pad": 0.015, "shrink": 0.9}
Histograms = Mapping[str, np.ndarray]


@use_style
def plot_joint(pairs: Histograms) -> Figure:
    """Each measured density above the product of its marginals, as the same log contours."""
    figure = Figure(figsize=(WIDTH, 2.9))
    grid = figure.subplots(2, len(pairs), sharex=True, sharey=True, squeeze=False)
    style: Any = {"extent": HISTOGRAM_EXTENT, "cmap": "Blues", "extend": "max"}
    for column, counts in zip(grid.T, pairs.values(), strict=True):
        joint = counts / counts.sum()
        product = np.outer(joint.sum(1), joint.sum(0))
        for axes, density in zip(column, (joint, product), strict=True):
            contours = axes.contourf(np.log10(density + 1e-9), np.linspace(-4, -1, 7), **style)
            axes.set(aspect="equal", xticks=[-2, 0, 2], yticks=[-2, 0, 2])
    figure.colorbar(contours, ax=grid, label="log₁₀ probability of a bin", **COLORBAR_OPTIONS)
    return _label_pairs(figure, grid, pairs, ("Measured", "If independent"))


@use_style
def plot_bow_ties(natural: Histograms, noise: Histograms) -> Figure:
    """A column for each pair: its conditional histogram on natural input, and on noise."""
    figure = Figure(figsize=(WIDTH, 1.15 + 9.6 / len(natural)))
    grid = figure.subplots(2, len(natural), sharex=True, sharey=True, squeeze=False)
    for row, pairs in zip(grid, (natural, noise), strict=True):
        for axes, name in zip(row, natural, strict=True):
            draw_conditional_histogram(axes, pairs[name])
    figure.colorbar(axes.images[0], ax=grid, label=CONDITIONAL_LABEL, **COLORBAR_OPTIONS)
    return _label_pairs(figure, grid, natural, ("Natural", "White noise"))


@use_style
def plot_mixtures(pairs: Histograms, gains: pd.DataFrame) -> Figure:
    """Conditional histograms of data and of samples, beside the held-out gains."""
    figure = Figure(figsize=(WIDTH, 1.75))
    *panels, last = figure.subplots(1, len(pairs) + 1)
    for axes, (name, counts) in zip(panels, pairs.items(), strict=True):
        draw_conditional_histogram(axes, counts)
        axes.set(title=capitalise(name), xlabel=FIRST_LABEL)
    panels[0].set_ylabel(SECOND_LABEL)
    draw_points(last, gains, "Bits a response")
    last.set_title("Held-out gain")
    return figure


def _label_pairs(
    figure: Figure, grid: np.ndarray, names: Iterable[str], row_labels: Sequence[str]
) -> Figure:
    for axes, name in zip(grid[0], names, strict=True):
        is_narrow = grid.shape[1] > 5  # the title then starts under the panel's letter
        title = re.sub(r"(\d) (Hz|px)", "\\1\N{NO-BREAK SPACE}\\2", capitalise(name))
        title = "\n" + fill(title, 12) if is_narrow else title
        axes.set_title(title + "\n" * (is_narrow and title.count("\n") < 2), fontsize=7.5)
    for axes, label in zip(grid[:, 0], row_labels, strict=True):
        axes.set_ylabel(label)
    figure.supxlabel(FIRST_LABEL, fontsize="medium")
    figure.supylabel(SECOND_LABEL, fontsize="medium")
    return label_panels(figure, grid[0])
