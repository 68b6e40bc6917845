"""The chapter's figures, and those of whole fits: their training, and two checks."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from scenestats.models.filter_model import FilterModel
from scenestats.models.serialization import load
from scenestats.plots import training
from scenestats.plots.effects import plot_effects
from scenestats.plots.style import BLACK, WIDTH, use_style
from scenestats.studies.mrf import filter_figures, tuning_figures
from scenestats.studies.mrf.check_figures import create_check_figures
from scenestats.studies.mrf.clique_figure import plot_cliques
from scenestats.studies.mrf.config import CLIQUE_SIZES, MODELS
from scenestats.studies.mrf.model_styles import LABELS, group_by_model


def create_figures(run_directory: Path) -> dict[str, Figure]:
    """Draw the chapter's figures from the small outputs of a run."""
    gabors = pd.read_csv(run_directory / "gabors.csv.gz")
    runs, tests, curves, null = (
        pd.read_csv(run_directory / "mrf" / name)
        for name in ("runs.csv", "tests.csv", "curves.csv.gz", "null.csv.gz")
    )
    sizes = sorted(gabors["size"].unique(), reverse=True)
    largest = gabors[gabors["used"] & (gabors["size"] == sizes[0])]
    tests = tests[(tests["size"] == sizes[0]) & (tests["unit"] == "run")]
    tests = tests.assign(first=tests["first"].map(LABELS), second=tests["second"].map(LABELS))

    def load_model(name: str, size: int) -> FilterModel:
        return load(run_directory / "models" / f"{name}_{size}.npz")

    models = {size: {name: load_model(name, size) for name in MODELS} for size in sizes}
    figures = {
        "cliques": plot_cliques(),
        "filters": filter_figures.plot_overview(models[sizes[0]]),
        "banks": filter_figures.plot_whole_banks(models),
        "quality": tuning_figures.plot_fit_quality(pd.concat([gabors, null])),
        "polar": tuning_figures.plot_polar(largest),
        "histograms": tuning_figures.plot_histograms(largest),
        "effects": plot_effects(tests),
        "tiling": tuning_figures.plot_tiling(largest),
        "training": plot_training(curves),
    }
    if "within" in set(runs["variant"]):
        small_banks = {size: load_model("within", size).filters_ for size in CLIQUE_SIZES}
        path = run_directory / "mrf" / "roth_black.npz"  # absent from the published results
        references = {len(b[0]): b for b in np.load(path).values()} if path.exists() else {}
        figures["small"] = filter_figures.plot_small_cliques(small_banks, references, runs)
        figures["checks"] = plot_checks(runs)
    return figures | create_check_figures(run_directory)


@use_style
def plot_training(curves: pd.DataFrame) -> Figure:
    """Held-out objective against the step, for each model, size and seed."""
    sizes = sorted(curves["size"].unique(), reverse=True)
    figure = Figure(figsize=(WIDTH, 1.9 * len(sizes)))
    for row, size in zip(figure.subplots(len(sizes), 4, squeeze=False), sizes, strict=True):
        models = group_by_model(curves[curves["size"] == size])
        for axes, (label, colour, rows) in zip(row, models, strict=False):
            training.plot_training(rows, colors={"": colour}, ax=axes)
            axes.set(title=label, ylabel="")
            axes.xaxis.set_major_locator(MaxNLocator(3, integer=True, steps=[1, 2, 5]))
            axes.yaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5]))
        row[0].set_ylabel(f"{size}×{size}\nMean log cosh")
        row[1].set_ylabel("J a pixel")
    return figure


@use_style
def plot_checks(runs: pd.DataFrame) -> Figure:
    """Vanished filters without unit norms, and the orientation preference after rotation."""
    figure = Figure(figsize=(WIDTH, 2.4))
    vanished_axes, rotation_axes = figure.subplots(1, 2, width_ratios=(3, 2))
    runs = runs[runs["size"] == runs.loc[runs["variant"] == "main", "size"].max()]
    free = {"main": "Unit norm", "free_fixed": "Free, α fixed"}
    _draw_dots(vanished_axes, runs[runs["model"] != "fastica"], free, "vanished")
    vanished_axes.set_title("Constraint on the filters' norms")
    vanished_axes.set(ylabel="Share of filters that vanish", ylim=(-0.05, 1.05))
    angles = {"main": "As given", "upright": "Shrunk", "rotated": "Shrunk and\nturned 22.5°"}
    _draw_dots(rotation_axes, runs[runs["model"] == "mrf"], angles, "preference")
    rotation_axes.axhline(0, color=BLACK, linewidth=0.5)
    rotation_axes.set(title="Training scenes", ylabel="Mean cos 8θ")
    figure.legend(*vanished_axes.get_legend_handles_labels(), loc="outside upper center", ncols=3)
    return figure


def _draw_dots(axes: Axes, runs: pd.DataFrame, variants: Mapping[str, str], column: str) -> None:
    """One dot a seed, with the variants along the axis and the models side by side."""
    models = list(group_by_model(runs[runs["variant"].isin(variants)]))
    for index, (label, colour, rows) in enumerate(models):
        x = rows["variant"].map(list(variants).index) + (index - (len(models) - 1) / 2) / 5
        axes.plot(x, rows[column], "o", color=colour, label=label, fillstyle="none")
    axes.set_xticks(range(len(variants)), variants.values())
    axes.set_xlim(-0.5, len(variants) - 0.5)
