"""The default prior, its restorations, samples, and the two MRF estimators."""

from collections.abc import Mapping, Sequence
from itertools import cycle
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator

from scenestats.plots.filters import plot_filters
from scenestats.plots.style import BLACK, GREY, WIDTH, use_style
from scenestats.studies.common.figures import capitalise
from scenestats.studies.restoration.claims import LOG_COSH, compute_target_psnr


@use_style
def plot_prior(
    filters: np.ndarray, responses: np.ndarray, potentials: np.ndarray, levels: Sequence[int]
) -> Figure:
    """Filters ``(K, s, s)``, and their potentials ``(levels, K, responses)``."""
    figure = Figure(figsize=(WIDTH, 3.6))
    left, right = figure.subfigures(1, 2, width_ratios=(2, 1), squeeze=False)[0]
    plot_filters(filters, title="Filters", columns=12, ax=left.subplots())
    panels = right.subplots(len(levels), sharex=True)
    for axes, level, curves in zip(panels, levels, potentials, strict=True):
        axes.plot(responses, curves.T, color=GREY, linewidth=0.3, alpha=0.5)
        axes.plot(responses, np.median(curves, axis=0))
        axes.set(title=f"Potentials at σ = {level}", ylabel="Energy")
        low, high = np.quantile(curves[:, [0, -1]], [0.03, 0.97])
        axes.set_ylim(min(low, 0) - 0.1 * (high - low), high + 0.1 * (high - low))
    axes.set_xlabel("Response / σ")
    right.align_ylabels()
    return figure


@use_style
def plot_examples(images: Mapping[str, np.ndarray], psnr: Sequence[float]) -> Figure:
    """Six images on the scale 0..1. The first is the truth, and the others have a ``psnr``."""
    figure = Figure(figsize=(WIDTH, 5))
    suffixes = ["", *(f", {value:.1f} dB" for value in psnr)]
    for axes, title, suffix in zip(figure.subplots(2, 3).flat, images, suffixes, strict=True):
        axes.imshow(images[title].astype(float), vmin=0, vmax=1)
        axes.set_title(title + suffix)
        axes.set_axis_off()
    return figure


@use_style
def plot_scores(table: pd.DataFrame) -> Figure:
    """PSNR against time, for each method and noise level."""
    figure = Figure(figsize=(WIDTH, 2.8))
    panels = figure.subplots(1, table["sigma"].nunique(), sharex=True, squeeze=False)[0]
    for axes, (sigma, rows) in zip(panels, table.groupby("sigma"), strict=True):
        for row, marker in zip(rows.itertuples(), cycle("o+s^vD")):
            label = capitalise(str(row.method))
            axes.semilogx(row.seconds, row.psnr, marker, label=label, fillstyle="none", ms=7)
        axes.set(title=f"σ = {sigma}", xlabel="Processor seconds an image")
        axes.margins(0.1)
        axes.xaxis.set(major_locator=LogLocator(subs=(1, 3), numticks=9))
        axes.xaxis.set(major_formatter="{x:g}", minor_formatter="")
    panels[0].set_ylabel("Mean PSNR (dB)")
    figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=3)
    return figure


@use_style
def plot_samples(arrays: Mapping[str, np.ndarray]) -> Figure:
    """Samples and response densities; then a texture, its model's sample, and their spectra."""
    figure = Figure(figsize=(WIDTH, 4.5))
    top, bottom = figure.subfigures(2, height_ratios=(7, 6), squeeze=False)[:, 0]
    *upper, histograms = top.subplots(1, 3)
    *lower, texture_power, sample_power = bottom.subplots(1, 4)
    mrf, prior, bricks = arrays["samples"]
    images = {"The paper's MRF": mrf, "Default prior": prior}
    images |= {"Brick texture": arrays["texture"], "Its MRF's sample": bricks}
    for axes, (title, image) in zip([*upper, *lower], images.items(), strict=True):
        axes.imshow(image.astype(float), vmin=-3, vmax=3)
        axes.set(title=title, xlabel="Pixels", xticks=[0, len(image) // 2], yticks=[])
    edges, densities, spectra = arrays["edges"], arrays["densities"], arrays["spectra"]
    centres = (edges[1:] + edges[:-1]) / 2
    for label, density in zip(("Images", "Sample (a)"), densities, strict=True):
        histograms.semilogy(centres, np.where(density > 0, density, np.nan), label=label)
    gaussian = np.exp(-(centres**2) / 2 / np.average(centres**2, weights=densities[1]))
    gaussian /= gaussian @ np.diff(edges)
    histograms.semilogy(centres, gaussian, ":", color=BLACK, label="Gaussian")
    histograms.set(title="The MRF's responses", xlabel="Response", ylabel="Density")
    histograms.set_ylim(1e-5, 300)
    histograms.legend(loc="upper left", borderaxespad=0.1, labelspacing=0.2, handlelength=1.2)
    low, high = np.array([-0.5, 0.5]) - 0.5 / spectra.shape[-1]
    scale = {"vmin": spectra.min(), "vmax": spectra.max(), "extent": (low, high, high, low)}
    for axes, letter, spectrum in zip((texture_power, sample_power), "de", spectra, strict=True):
        power = axes.imshow(spectrum, cmap="magma", **scale)
        axes.set(title=f"Spectrum of ({letter})", xlabel="Cycles/pixel")
        axes.set(xticks=[-0.4, 0, 0.4], yticks=[-0.4, 0, 0.4])
    sample_power.tick_params(labelleft=False)
    bottom.colorbar(power, sample_power.inset_axes((1.06, 0, 0.07, 1)), label="log₁₀ power")
    return figure


@use_style
def plot_estimators(curves: pd.DataFrame, banks: Mapping[str, np.ndarray], random: float) -> Figure:
    """Each estimator's filters, and its test PSNR against the work that the verdict counts."""
    figure = Figure(figsize=(WIDTH, 2.7))
    *mosaics, quality = figure.subplots(1, 3)
    for axes, (name, filters) in zip(mosaics, banks.items(), strict=True):
        plot_filters(filters, title=name.capitalize(), ax=axes)
    for name, runs in curves.groupby("estimator", sort=False):
        (line,) = quality.semilogx(
            runs.groupby("products")["psnr"].mean(), label=capitalise(str(name))
        )
        quality.plot(runs["products"], runs["psnr"], ".", color=line.get_color(), markersize=3)
    compared = curves[curves["estimator"].isin(list(banks))].groupby("seed")
    target = np.mean([compute_target_psnr(runs, random) for _, runs in compared])
    quality.axhline(target, color=GREY, linestyle="--", label="Target")
    quality.axhline(random, color=GREY, linestyle=":", label="Random filters")
    quality.set(xlabel="Products of filters and a batch", ylabel="Test PSNR (dB)")
    quality.tick_params(axis="x", which="minor", labelbottom=False)
    figure.legend(loc="outside lower center", ncols=5, columnspacing=1, fontsize=7)
    return figure


def create_figures(run_directory: Path) -> dict[str, Figure]:
    """Draw the chapter's figures from the small outputs of a run."""
    directory = run_directory / "restoration"
    arrays = np.load(directory / "pictures.npz")
    denoising = pd.read_csv(directory / "denoising.csv")
    prior = (arrays[name] for name in ("prior_filters", "responses", "potentials", "levels"))
    examples = ["Original", "Noisy", "The paper's MRF", "Default prior", "Damaged", "Inpainted"]
    figures = {
        "prior": plot_prior(*prior),
        "examples": plot_examples(
            dict(zip(examples, arrays["examples"], strict=True)), arrays["example_psnr"]
        ),
        "scores": plot_scores(denoising),
        "samples": plot_samples(arrays),
    }
    if (path := directory / "learners.npz").exists():
        curves, scores = (pd.read_csv(directory / f"{name}.csv") for name in ("curves", "banks"))
        random = scores.set_index(["potential", "bank"])["psnr"][LOG_COSH, "random"]
        figures["learners"] = plot_estimators(curves, np.load(path), random)
    return figures
