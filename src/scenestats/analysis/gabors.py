"""Describe each filter of a bank by the Gabor function that fits it best.

    g = amplitude · exp(−½(u/width)² − ½(v/length)²) · cos(frequency · u + phase) + baseline
    u = (column − x) cos θ + (row − y) sin θ,    v = −(column − x) sin θ + (row − y) cos θ

The orientation θ is that of the wave: 0 is vertical bars, and it increases clockwise on screen.
"""

from typing import Any

import numpy as np
import pandas as pd

from scenestats.analysis.color import measure_color_tuning
from scenestats.analysis.gabor_solver import fit_unit_filters
from scenestats.analysis.inputs import View, get_filters, normalise_filters
from scenestats.analysis.motion import measure_motion_tuning
from scenestats.errors import InputError
from scenestats.io.filter_banks import ExtraAxis, Layout, Order
from scenestats.numerics.parallel import create_thread_pool, split_range

POOR_R2 = 0.5
BLOCK_PIXELS = 15_000
MIN_MEAN_ENERGY = 1e-3  # of the variance: a smaller squared mean counts as zero
# A baseline is retained if its F statistic is significant, and it also either raises R²
# materially or removes most of the error.
MIN_BASELINE_F, MIN_R2_GAIN, MIN_ERROR_RATIO = 16, 0.05, 10
ROUNDING_ERROR = 1e-4  # of R², in float32


def fit_gabors(
    filters: Any,
    *,
    view: View = "filters",
    fit_baseline: bool = True,
    layout: Layout | None = None,
    order: Order | None = None,
    extra_axis: ExtraAxis | None = None,
) -> pd.DataFrame:
    """Fit a Gabor function to each filter of a model or an array, by least squares.

    ``view`` selects a model's "filters", "receptive-fields" or "basis". An array is
    ``(n, rows, columns)``, ``(n, rows, columns, 3)``, ``(n, frames, rows, columns)``, one 2-D
    filter, or in another tool's layout. If its shape is ambiguous, ``InputError`` asks for
    ``layout`` ("first", "last", "single"), ``order`` ("row", "column") or ``extra_axis``
    ("color", "time").

    A colour filter is fitted along its principal colour direction, and a space-time filter at
    its frame of largest energy. The table then also has the columns of
    :func:`measure_color_tuning` or :func:`measure_motion_tuning`.

    Returns one row a filter:

    ========================== ==========================================================
    x, y                       the centre, as a column and a row
    length, width              the envelope's deviations along and across the bars, pixels
    frequency, cycles          radians and cycles a pixel, inside the sampled band
    orientation, phase         radians, in [0, π) and [−π, π]
    amplitude, r2              never negative; the share of variance explained
    octaves, degrees           bandwidths, full width at half amplitude; octaves is NaN
                               where the band reaches zero frequency
    nx, ny                     width and length in cycles of the carrier (Ringach's)
    baseline                   a constant offset; 0 unless it clearly improves the fit,
                               and always with ``fit_baseline=False``
    peak_frequency, peak_orientation   where the filter's own spectrum peaks
    status                     ``ok``; ``broad``, so short a carrier that the frequency is
                               held at 1/width; ``poor``, r2 under 0.5; ``blob``, low-pass,
                               so no carrier is given; ``empty``, constant or not finite
    ========================== ==========================================================
    """
    if not isinstance(fit_baseline, bool | np.bool_):
        raise InputError(f"fit_baseline={fit_baseline!r} must be True or False")
    bank = get_filters(filters, view, layout=layout, order=order, extra_axis=extra_axis)
    tuning = []
    if bank.shape[1] > 1:
        tuning.append(measure_motion_tuning(bank))
    if bank.shape[-1] > 1:
        tuning.append(colors := measure_color_tuning(bank))
        frames = np.einsum("ntyxc,nc->ntyx", bank, colors[["red", "green", "blue"]])
    else:
        frames = bank[..., 0]
    peak_frames = np.square(normalise_filters(frames)).sum((2, 3)).argmax(1)
    images = np.ascontiguousarray(frames[np.arange(len(frames)), peak_frames], np.float64)
    images[~np.isfinite(frames).all((1, 2, 3))] = 0
    usable = np.ptp(images, axis=(1, 2)) > 0
    images, fits = images[usable], np.full((len(bank), 12), np.nan)
    if usable.any():
        blocks = split_range(len(images), max(1, BLOCK_PIXELS // images[0].size))
        with create_thread_pool() as parallel_map:
            results = parallel_map(lambda block: _fit_block(images[block], fit_baseline), blocks)
            fits[usable] = np.concatenate(list(results))
    return pd.concat([_create_table(fits), *tuning], axis=1)


def render_gabor(
    shape: tuple[int, int],
    *,
    x: float,
    y: float,
    length: float,
    width: float,
    frequency: float,
    orientation: float,
    phase: float = 0,
    amplitude: float = 1,
    baseline: float = 0,
) -> np.ndarray:
    """Draw the Gabor function that a row of :func:`fit_gabors` describes."""
    row, column = np.indices(shape)
    u = (column - x) * np.cos(orientation) + (row - y) * np.sin(orientation)
    v = (row - y) * np.cos(orientation) - (column - x) * np.sin(orientation)
    envelope = np.exp(-((u / width) ** 2 + (v / length) ** 2) / 2)
    return amplitude * envelope * np.cos(frequency * u + phase) + baseline


def _fit_block(images: np.ndarray, fit_baseline: bool) -> np.ndarray:
    """Fit without a baseline, and substitute a fit with one where that is clearly better."""
    fits = _fit_images(images, with_baseline=False)
    means, dof = images.mean((1, 2)), images[0].size - 9
    scaled = normalise_filters(images)
    has_mean = scaled.mean((1, 2)) ** 2 > MIN_MEAN_ENERGY * scaled.var((1, 2))
    candidates = np.flatnonzero(has_mean | (fits[:, 9] == 0))  # or the spectrum peaks at zero
    if fit_baseline and dof > 0 and candidates.size:
        refits = _fit_images(images[candidates] - means[candidates, None, None], with_baseline=True)
        refits[:, -1] += means[candidates]
        error, new_error = 1 - fits[candidates, 8], 1 - refits[:, 8]
        gain = error - new_error
        is_better = gain * dof > MIN_BASELINE_F * new_error + ROUNDING_ERROR * dof
        is_better &= (gain > MIN_R2_GAIN) | (error > MIN_ERROR_RATIO * new_error)
        fits[candidates[is_better]] = refits[is_better]
    return fits


def _fit_images(images: np.ndarray, *, with_baseline: bool) -> np.ndarray:
    """:func:`fit_unit_filters` at any scale: the weights and baseline are in the images' units."""
    max_magnitudes = np.abs(images).max((1, 2))
    scaled = images / max_magnitudes[:, None, None]
    norms = np.linalg.norm(scaled, axis=(1, 2))
    fits = fit_unit_filters((scaled / norms[:, None, None]).astype(np.float32), with_baseline)
    fits[:, [6, 7, 11]] *= (max_magnitudes * norms)[:, None]
    return fits


def _create_table(fits: np.ndarray) -> pd.DataFrame:
    """Convert the solver's parameters into the table's columns."""
    x, y, log_width, log_length, log_frequency, angle, even, odd, r2, *peak, baseline = fits.T
    width, length, frequency = np.exp([log_width, log_length, log_frequency])
    # A rotation by π negates u, and so the odd part. Angles within 1e-5 of π are reported as 0.
    half_turns = np.floor(angle / np.pi + 1e-5)
    orientation, odd = np.maximum(angle - half_turns * np.pi, 0), odd * (1 - 2 * (half_turns % 2))
    half_band = np.sqrt(2 * np.log(2)) / frequency
    ratio = np.where(half_band < width, half_band / width, np.nan)
    is_blob = (peak[0] == 0) & (frequency * width < 1.5)
    table = pd.DataFrame(
        {
            "x": x,
            "y": y,
            "length": length,
            "width": width,
            "frequency": frequency,
            "orientation": orientation,
            "phase": np.arctan2(-odd, even),
            "amplitude": np.hypot(even, odd),
            "r2": r2,
            "cycles": frequency / (2 * np.pi),
            "octaves": np.log2((1 + ratio) / (1 - ratio)),
            "degrees": np.degrees(2 * np.arctan(half_band / length)),
            "peak_frequency": peak[0],
            "peak_orientation": peak[1] % np.pi,
            "status": np.select(
                [np.isnan(r2), r2 < POOR_R2, is_blob, frequency * width < 1.01],
                ["empty", "poor", "blob", "broad"],
                "ok",
            ),
            "nx": width * frequency / (2 * np.pi),
            "ny": length * frequency / (2 * np.pi),
            "baseline": baseline,
        }
    )
    carrier = ["frequency", "orientation", "phase", "cycles", "octaves", "degrees", "nx", "ny"]
    table.loc[table["status"] == "blob", carrier] = np.nan
    return table
