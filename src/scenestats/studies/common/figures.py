"""Mosaics of filters that several chapters draw."""

import math
from collections.abc import Mapping

import numpy as np
from matplotlib.figure import Figure

from scenestats.plots.filters import plot_filters
from scenestats.plots.style import WIDTH, use_style

SPECTRUM_SIDE = 64  # filters are zero-padded to at least this side


def order_filters(filters: np.ndarray, columns: int, rows: int | None = None) -> np.ndarray:
    """Return indices that fill a mosaic with orientation across and frequency rising downwards.

    Both are means over the power spectrum of ``filters`` ``(n, size, size)``. Each column holds
    an equal share of the bank; with ``rows``, it holds that many evenly spaced quantiles of it.
    """
    side = max(SPECTRUM_SIDE, filters.shape[-1])
    power = np.abs(np.fft.fft2(filters.astype(np.float32), (side, side))) ** 2
    wave = np.add.outer(1j * np.fft.fftfreq(side), np.fft.fftfreq(side))
    frequency = np.tensordot(power, np.abs(wave)) / np.maximum(power.sum(axis=(1, 2)), 1e-30)
    doubled_angle = np.angle(np.tensordot(power, np.exp(2j * np.angle(wave))))
    by_orientation = np.argsort((doubled_angle + np.pi / columns) % (2 * np.pi), kind="stable")
    groups = [g[np.argsort(frequency[g])] for g in np.array_split(by_orientation, columns)]
    if rows and rows * columns < len(filters):
        groups = [g[((np.arange(rows) + 0.5) * len(g) / rows).astype(int)] for g in groups]
    return np.array([g[row] for row in range(len(groups[0])) for g in groups if row < len(g)])


def sort_filters(filters: np.ndarray, rows: int | None = None) -> np.ndarray:
    """Apply :func:`order_filters` for a square mosaic, of ``rows`` rows if that is given."""
    return filters[order_filters(filters, rows or math.ceil(math.sqrt(len(filters))), rows)]


def capitalise(label: str) -> str:
    """Convert an initial ASCII letter to upper case, and leave symbols and acronyms unchanged."""
    return label[:1].upper() + label[1:] if label[:1].isascii() else label


@use_style
def plot_banks(banks: Mapping[str, np.ndarray], columns: int) -> Figure:
    """Titled banks on a grid of ``columns`` panels a row."""
    rows = math.ceil(len(banks) / columns)
    figure = Figure(figsize=(WIDTH, rows * (WIDTH / columns + 0.2)))
    for index, (title, filters) in enumerate(banks.items(), 1):
        plot_filters(filters, title=capitalise(title), ax=figure.add_subplot(rows, columns, index))
    return figure
