"""Figures of the bubbles model. ``measures`` is the chapter's long table, or rows of it."""

import math
from collections.abc import Mapping
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.colors import PowerNorm
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.ticker import LogLocator

from scenestats.plots.filters import create_mosaic, plot_filters
from scenestats.plots.maps import plot_map as plot_measure_map
from scenestats.plots.style import WIDTH, use_style
from scenestats.studies.bubbles.dependency_figures import plot_bow_ties, plot_joint, plot_mixtures
from scenestats.studies.bubbles.results import load_results, select_by_prefix
from scenestats.studies.bubbles.seed_plots import draw_curves, draw_points, get_line_style
from scenestats.studies.common.claims import compute_interval
from scenestats.studies.common.figures import capitalise, order_filters, plot_banks, sort_filters

PRIOR_LABELS = {"logcosh": "1/cosh", "student": "Student's t"}
Arrays = Mapping[str, np.ndarray]


@use_style
def plot_map(basis: np.ndarray, tuning: Arrays) -> Figure:
    """The basis (units, size, size) on its torus, and a map of each Gabor parameter (units,)."""
    figure = Figure(figsize=(0.93 * WIDTH, 5.6), layout=ConstrainedLayoutEngine(w_pad=0.08))
    panels = figure.subplot_mosaic("BBO;BBF;XYP")
    plot_filters(basis, title="The basis, one patch for each unit", ax=panels["B"])
    table = pd.DataFrame(dict(tuning))
    table[["x", "y"]] = table[["x", "y"]].clip(0, basis.shape[-1] - 1)
    for key, measure in zip("OFXYP", ("orientation", "cycles", "x", "y", "phase"), strict=True):
        plot_measure_map(table, measure, ax=panels[key])
    return figure


@use_style
def plot_sparse_codes(codes: Arrays) -> Figure:
    """The sorted basis under each prior, and the overcomplete one in a panel twice as wide."""
    complete = {name: basis for name, basis in codes.items() if name != "overcomplete"}
    size, rows = codes["overcomplete"].shape[-1], math.ceil((len(complete) + 2) / 3)
    figure = Figure(figsize=(WIDTH, rows * (WIDTH / 3 + 0.2)))
    for index, (name, basis) in enumerate(complete.items(), 1):
        axes = figure.add_subplot(rows, 3, index)
        plot_filters(sort_filters(basis), title=PRIOR_LABELS.get(name, capitalise(name)), ax=axes)
    basis = codes["overcomplete"][order_filters(codes["overcomplete"], 2 * size)]
    axes = figure.add_subplot(rows, 3, (3 * rows - 1, 3 * rows))
    plot_filters(basis, columns=2 * size, title="Laplace, twice overcomplete", ax=axes)
    return figure


@use_style
def plot_sample(scales: np.ndarray, coefficients: np.ndarray, movie: np.ndarray) -> Figure:
    """λ and x, (frames, units), over units and time; then λ on the map and the movie's frames."""
    side, shown = round(scales.shape[1] ** 0.5), slice(0, 12)
    figure = Figure(figsize=(WIDTH, 4.3))
    top, bottom = figure.subfigures(2, height_ratios=[3, 2], squeeze=False)[:, 0]
    left, right = top.subplots(1, 2, sharey=True)
    limit = np.quantile(np.abs(coefficients), 0.995)
    top.colorbar(left.imshow(scales.T, aspect="auto", cmap="magma", vmin=0))
    top.colorbar(right.imshow(coefficients.T, "RdBu_r", aspect="auto", vmin=-limit, vmax=limit))
    left.set(title="Scales λ", xlabel="Frame", ylabel="Unit, in row order")
    right.set(title="Coefficients x", xlabel="Frame")
    strips = {
        "λ on the map, in the first frames": (scales[shown].reshape(-1, side, side), "magma"),
        "The generated movie, in the same frames": (movie[shown], "gray"),
    }
    for axes, (title, (frames, colours)) in zip(bottom.subplots(2), strips.items(), strict=True):
        axes.imshow(create_mosaic(frames, len(frames)), cmap=colours)
        axes.set_title(title)
        axes.set_axis_off()
    return figure


@use_style
def plot_energies(measures: pd.DataFrame, frame_rate: float) -> Figure:
    """Energy correlations against lag and distance. ``frame_rate`` is NaN if it is not known."""
    figure = Figure(figsize=(WIDTH, 2.4))
    step, unit = _get_time_step(frame_rate)
    labels = {
        "lag": ("One filter at two times", f"Lag ({unit})"),
        "pixels": ("Two ICA filters", "Distance (pixels)"),
        "map": ("Two units of the map", "Distance (units)"),
    }
    for axes, (measure, (title, label)) in zip(figure.subplots(1, 3), labels.items(), strict=True):
        draw_curves(axes, measures[measures["measure"] == measure], step if measure == "lag" else 1)
        axes.set(title=title, xlabel=label)
    figure.axes[0].set_ylabel("Correlation of energies")
    figure.axes[0].legend()
    return figure


@use_style
def plot_recovery(regimes: Mapping[str, pd.DataFrame]) -> Figure:
    """The error in a planted basis against the frame count, in a panel for each regime."""
    figure = Figure(figsize=(WIDTH, 2.8))
    panels = figure.subplots(1, len(regimes), sharey=True)
    for axes, (title, rows) in zip(panels, regimes.items(), strict=True):
        draw_curves(axes, rows)
        axes.set(title=title, xscale="log", yscale="log", xlabel="Frames of training data")
        axes.set_xticks(counts := rows["x"].unique(), [f"{count:,.0f}" for count in counts])
        axes.tick_params(which="minor", bottom=False, labelbottom=False, labelleft=False)
        axes.yaxis.set(major_locator=LogLocator(subs=(1, 2, 5)), major_formatter="{x:g}")
    panels[0].set_ylabel("Amari error")
    panels[0].legend()
    return figure


@use_style
def plot_pools(measures: pd.DataFrame, pools: Mapping[str, Arrays], frame_rate: float) -> Figure:
    """For planted data and for video: each mean neighbourhood (side, side), and Φ."""
    figure = Figure(figsize=(WIDTH, 3.9))
    layout = figure.add_gridspec(2, 4, width_ratios=[1, 1, 1, 1.4])
    subjects = list(pools["planted"])
    for row, (data, maps) in enumerate(pools.items()):
        shares = {name: weights / weights.sum() for name, weights in maps.items()}
        norm = PowerNorm(0.5, 0, max(weights.max() for weights in shares.values()))
        for name, weights in shares.items():
            axes = figure.add_subplot(layout[row, subjects.index(name)])
            low, high = np.array([0, len(weights)]) - len(weights) // 2 - 0.5
            image = axes.imshow(weights, "magma", norm, extent=(low, high, high, low))
            axes.set_title(f"{capitalise(data)},\n{name}", fontsize="medium")
            axes.set(
                xlabel="Offset (units)", xticks=(ticks := [low + 0.5, 0, high - 0.5]), yticks=ticks
            )
        figure.colorbar(image, axes.inset_axes((1.06, 0, 0.07, 1)), label="Share of h")
        step, unit = _get_time_step(frame_rate if data == "video" else np.nan)
        axes = figure.add_subplot(layout[row, 3])
        selected = (measures["topic"] == f"pools, {data}") & (measures["measure"] == "Φ")
        draw_curves(axes, measures[selected], step, subjects)
        axes.set_title(f"{capitalise(data)}, Φ", fontsize="medium")
        axes.set(xlabel=f"Lag ({unit})", ylim=(-0.02, None))
        axes.locator_params("x", nbins=5, steps=[1, 2, 5])
        if row == 0:
            figure.legend(*axes.get_legend_handles_labels(), loc="outside lower right", ncols=3)
    return figure


@use_style
def plot_series(measures: pd.DataFrame) -> Figure:
    """Each time-series prior's held-out gain over the constant one, and their difference."""
    scores = measures.pivot(index="seed", columns="subject", values="value")
    rows = measures[measures["subject"] != "constant"]
    gains = rows.assign(value=rows["value"] - rows["seed"].map(scores["constant"]))
    differences = scores["autoregression"] - scores["moving average"]
    figure = Figure(figsize=(WIDTH, 1.5))
    left, right = figure.subplots(1, 2)
    draw_points(left, gains, "Bits a response")
    left.set_title("Gain over a constant scale")
    mean, low, high = compute_interval(differences)
    right.plot(differences, np.ones(len(differences)), "k.", markersize=3)
    right.plot([low, mean, high], [0, 0, 0], "o-", markevery=[1], markersize=4)
    right.axvline(0, color="black", linewidth=0.6)
    right.set(title="Autoregression less moving average", xlabel="Bits a response", ylim=(-1, 2))
    right.set_yticks([0, 1], ["Mean", "Seeds"])
    right.locator_params("x", nbins=4)
    return figure


@use_style
def plot_learning(measures: pd.DataFrame) -> Figure:
    """The held-out cost against steps."""
    figure = Figure(figsize=(0.7 * WIDTH, 2.8))
    axes = figure.subplots()
    draw_curves(axes, measures[measures["x"] > 0])
    axes.set(xlabel="Step", ylabel="Held-out cost")
    axes.legend()
    return figure


@use_style
def plot_cells(responses: Arrays, measures: pd.DataFrame) -> Figure:
    """Mean responses (orientations, phases) of each kind of cell, and their tuning."""
    figure = Figure(figsize=(WIDTH, 4.4))
    top, bottom = figure.subfigures(2, height_ratios=[3, 2], squeeze=False)[:, 0]
    phase, orientation = top.subplots(1, 2, sharey=True)
    for index, (kind, mean) in enumerate(responses.items()):
        tuning = mean.mean(axis=1)
        curves = {phase: mean[len(mean) // 2], orientation: tuning / tuning.max()}
        for (axes, curve), limits in zip(curves.items(), [(0, 360), (-90, 90)], strict=True):
            angles, style = np.linspace(*limits, len(curve) + 1), get_line_style(index)
            axes.plot(angles, [*curve, curve[0]], label=capitalise(kind), **style)
            axes.set_xticks(np.linspace(*limits, 5))
    phase.set(title="Phase", xlabel="Phase of the grating (degrees)", ylabel="Relative response")
    orientation.set(title="Orientation", xlabel="Angle from the preferred (degrees)")
    orientation.legend(loc="upper left", bbox_to_anchor=(1, 1))
    groups = measures.groupby("measure", sort=False)
    panels = bottom.subplots(1, len(groups), sharey=True)
    for axes, (measure, rows) in zip(panels, groups, strict=True):
        draw_points(axes, rows, "Median over cells")
        axes.set_title(capitalise(str(measure)))
    return figure


def _get_time_step(frame_rate: float) -> tuple[float, str]:
    return (1, "frames") if np.isnan(frame_rate) else (1 / frame_rate, "seconds")


def create_figures(run_directory: Path) -> dict[str, Figure]:
    """Draw the chapter's figures from the small outputs of a run."""
    directory = run_directory / "bubbles"
    measures, arrays = load_results([directory / "measures.csv.gz"], [directory / "examples.npz"])
    select = partial(select_by_prefix, arrays)
    topics, frame_rate = dict(iter(measures.groupby("topic"))), float(arrays["frame rate"])
    natural = select("joint/natural")
    mixtures = {"data": natural["ICA, closest pair"]}
    mixtures |= {f"{name} samples": counts for name, counts in select("joint/samples").items()}
    order = order_filters(basis := arrays["ica/basis"], basis.shape[-1])
    fields = {"projective fields": basis[order], "receptive fields": arrays["ica/fields"][order]}
    regimes = {"Sparse causes": topics["recovery"], "Denser causes": topics["recovery, denser"]}
    pools = {data: select(f"pools/{data}") for data in ("planted", "video")}
    video_figures = {
        "energy": plot_energies(topics["energy"], frame_rate),
        "sample": plot_sample(**select("sample")),
        "corners": plot_banks(select("basis"), 3),
        "map": plot_map(arrays["basis/bubbles"], select("map")),
        "pools": plot_pools(measures, pools, frame_rate),
        "series": plot_series(topics["series"]),
        "learning": plot_learning(topics["learning"]),
        "cells": plot_cells(select("cells"), topics["cells"]),
    }
    if arrays["simulated"]:
        for figure in video_figures.values():
            figure.suptitle("The video is simulated camera motion over photographs", fontsize=8)
    return video_figures | {
        "fields": plot_banks(fields, 2),
        "sparse": plot_sparse_codes(select("sparse coding")),
        "joint": plot_joint(dict(list(natural.items())[:5])),
        "bowties": plot_bow_ties(natural, select("joint/noise")),
        "mixtures": plot_mixtures(mixtures, topics["scale mixture"]),
        "recovery": plot_recovery(regimes),
    }
