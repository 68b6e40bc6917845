"""Axes, labels, colours and legends that the plots share."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from scenestats.errors import InputError
from scenestats.models.registry import ESTIMATORS
from scenestats.plots.style import PALETTE, RC

Colors = Mapping[Any, Any] | None
MODEL_COLORS = {entry.label: entry.colour for entry in ESTIMATORS.values()}
MEASURE_LABELS = {
    "x": "Column (pixels)",
    "y": "Row (pixels)",
    "length": "Length (pixels)",
    "width": "Width (pixels)",
    "frequency": "Frequency (rad/pixel)",
    "cycles": "Frequency (cycles/pixel)",
    "peak_frequency": "Peak frequency (rad/pixel)",
    "nx": "$n_x$: width (cycles)",
    "ny": "$n_y$: length (cycles)",
    "r2": "R² of the Gabor fit",
    "red_green_share": "Red–green share of energy",
    "blue_yellow_share": "Blue–yellow share of energy",
    "speed": "Speed (pixels/frame)",
}
# The period, in degrees, of each angle. A filter's sign is arbitrary, which halves the phase's.
PERIODS = {"orientation": 180, "peak_orientation": 180, "phase": 180, "hue": 180, "direction": 360}


@contextmanager
def prepare_axes(
    ax: Any, size: tuple[float, float], shape: tuple[int, int] = (1, 1), **options: Any
) -> Iterator[np.ndarray]:
    """Yield an array of axes of ``shape``: the caller's ``ax``, or those of a new styled figure.

    ``options`` go to ``Figure.subplots``.
    """
    if ax is None:
        with mpl.rc_context(RC):
            yield Figure(figsize=size).subplots(*shape, squeeze=False, **options)
        return
    grid = np.array(ax, dtype=object)
    if grid.size != shape[0] * shape[1] or not all(isinstance(axes, Axes) for axes in grid.flat):
        expected = "one Axes" if shape == (1, 1) else f"an array of {shape[0]}×{shape[1]} Axes"
        raise InputError(f"ax must be {expected}, or None for a new figure")
    yield grid.reshape(shape)


def get_figure(axes: Axes) -> Figure:
    """The figure that holds ``axes``, through any subfigures."""
    figure = axes.get_figure(root=True)
    assert figure is not None
    return figure


def escape_label(label: Any) -> str:
    """Convert ``label`` to text that matplotlib does not parse as mathematics."""
    return str(label).replace("$", r"\$")


def format_measure(measure: str) -> str:
    """The axis label of a table's column; angles are drawn in degrees."""
    name = escape_label(measure).replace("_", " ").capitalize()
    return MEASURE_LABELS.get(measure, f"{name} (degrees)" if measure in PERIODS else name)


def assign_colors(labels: Iterable[Any], colors: Colors) -> dict[Any, Any]:
    """A distinct colour for each label, unless ``colors`` gives its own."""
    labels = list(labels)
    palette: Any = PALETTE
    if all(label in MODEL_COLORS for label in labels):
        palette = map(MODEL_COLORS.get, labels)
    elif len(labels) > len(PALETTE):
        palette = map(tuple, mpl.colormaps["turbo"](np.linspace(0.05, 0.95, len(labels))))
    return dict(zip(labels, palette, strict=False)) | dict(colors or {})


def add_legend(axes: Axes, **options: Any) -> None:
    """Add a legend if any line has a label. Labels that start with an underscore are kept."""
    lines = [line for line in axes.lines if not str(line.get_label()).startswith("_child")]
    if lines:
        axes.legend(lines, [str(line.get_label()) for line in lines], **options)
