"""The dependence between two filters' responses."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from scenestats.analysis.dependencies import (
    BIN_COUNT,
    HISTOGRAM_LIMIT,
    compute_joint_histogram,
    select_most_dependent,
)
from scenestats.analysis.inputs import is_model
from scenestats.errors import InputError
from scenestats.plots.axes import get_figure, prepare_axes

HISTOGRAM_EXTENT = (-HISTOGRAM_LIMIT, HISTOGRAM_LIMIT) * 2
SELECTION_SAMPLES = 20_000  # responses used to select the most dependent pair


def plot_bow_tie(
    source: Any, image: Any = None, *, pair: tuple[int, int] | None = None, ax: Axes | None = None
) -> Figure:
    """The histogram of one response given another, after removing their linear correlation.

    ``source`` is a model, whose responses to ``image`` are drawn, or responses
    ``(samples, filters)``. ``pair`` holds the indices of two filters; by default, the two whose
    magnitudes correlate most. Each column is scaled to its own maximum.
    """
    if is_model(source) != (image is not None):
        raise InputError("give a model and an image, or an array of responses and no image")
    if is_model(source):
        maps = source.transform(image)
        source = np.moveaxis(maps, -3, 0).reshape(maps.shape[-3], -1).T
    responses = np.asarray(source)
    is_matrix = responses.dtype.kind in "iuf" and responses.ndim == 2
    if not is_matrix or len(responses) < BIN_COUNT or responses.shape[1] < 2:
        raise InputError(
            f"the responses have shape {responses.shape}; give at least {BIN_COUNT} samples of "
            "two or more filters, as (samples, filters)"
        )
    if pair is None:
        subset = responses[:: 1 + len(responses) // SELECTION_SAMPLES]
        varying = np.flatnonzero(np.abs(subset).std(axis=0) > 0)
        if len(varying) < 2:
            raise InputError("fewer than two responses vary; give an image with more contrast")
        pair = tuple(varying[select_most_dependent(subset[:, varying], 2)])
    if len(pair) != 2 or len(set(pair) & set(range(responses.shape[1]))) != 2:
        raise InputError(f"pair={pair!r} must be two different indices below {responses.shape[1]}")
    with np.errstate(divide="ignore", invalid="ignore"):
        counts = compute_joint_histogram(responses[:, list(map(int, pair))])
    if not counts.any():
        raise InputError(
            f"the responses of filters {pair[0]} and {pair[1]} are mostly constant, identical or "
            "not finite; give another pair"
        )
    with prepare_axes(ax, (3, 3)) as ((axes,),):
        draw_conditional_histogram(axes, counts)
        axes.set(xlabel=f"Response {pair[0]} (SDs)", ylabel=f"Response {pair[1]} (SDs)")
    return get_figure(axes)


def draw_conditional_histogram(axes: Axes, counts: np.ndarray, title: str = "") -> None:
    """Draw the ``counts`` of :func:`compute_joint_histogram`, each column scaled to its maximum."""
    scaled = counts / np.maximum(counts.max(axis=0), 1)
    axes.imshow(scaled, cmap="gray", interpolation="none", origin="lower", extent=HISTOGRAM_EXTENT)
    axes.set(title=title, xticks=[-2, 0, 2], yticks=[-2, 0, 2])
