"""Banks of filters as mosaics, frame strips and animations."""

import math
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from PIL import Image

from scenestats.analysis.inputs import View, get_filters, normalise_filters
from scenestats.errors import InputError, check_range
from scenestats.io.files import PathLike, write_atomically
from scenestats.plots.axes import escape_label, get_figure, prepare_axes
from scenestats.plots.style import WIDTH

ANIMATION_SIDE = 600  # pixels; smaller mosaics are enlarged by a whole factor towards it


def create_mosaic(filters: np.ndarray, columns: int | None = None) -> np.ndarray:
    """Tile ``(n, rows, columns)`` in row order, each scaled to ±1, with NaN between them."""
    return _tile_images(normalise_filters(filters), columns)


def plot_filters(
    filters: Any,
    *,
    view: View = "filters",
    columns: int | None = None,
    title: str = "",
    ax: Axes | None = None,
) -> Figure:
    """Draw the filters of a model or an array, ``columns`` to a row, with mid grey for zero.

    Each filter is scaled to its own largest magnitude. A space-time filter is a strip of its
    frames, with time running to the right.
    """
    bank = normalise_filters(get_filters(filters, view))
    count, frame_count, height, width, _ = bank.shape
    strips = np.stack([_tile_images(frames, frame_count) for frames in bank])
    if columns is None:
        columns = math.ceil(math.sqrt(count * height / (frame_count * width)))
    mosaic = _tile_images(strips, columns, gap=1 if frame_count == 1 else 3)
    # A new figure is large enough to show every pixel.
    scale = max(WIDTH / max(mosaic.shape), 0.01)
    size = max(scale * mosaic.shape[1], 1), max(scale * mosaic.shape[0], 1) + 0.2 * bool(title)
    with prepare_axes(ax, size) as ((axes,),):
        axes.imshow(_convert_to_rgba(mosaic), interpolation="none")
        if title:
            axes.set_title(escape_label(title))
        axes.set_axis_off()
    return get_figure(axes)


def save_animation(
    filters: Any, path: PathLike, *, view: View = "filters", frame_rate: float = 5.0
) -> None:
    """Write space-time filters as a looping GIF of their mosaic, at ``frame_rate`` a second."""
    check_range("frame_rate", frame_rate, 0.1, 50.0)
    bank = normalise_filters(get_filters(filters, view))
    if bank.shape[1] < 2:
        raise InputError(
            f"{path} would have one frame; give a model fitted with n_frames above 1, or write "
            "a .png file"
        )
    images = []
    for frames in bank.swapaxes(0, 1):
        pixels = _convert_to_rgba(np.nan_to_num(_tile_images(frames, None), nan=1))[..., :3]
        zoom = max(1, ANIMATION_SIDE // max(pixels.shape))
        images.append(Image.fromarray(pixels.repeat(zoom, 0).repeat(zoom, 1)))
    options = {"save_all": True, "append_images": images[1:], "duration": 1000 / frame_rate}
    with write_atomically(path) as temporary_path:
        images[0].save(temporary_path, "GIF", loop=0, **options)


def _tile_images(images: np.ndarray, columns: int | None, gap: int = 1) -> np.ndarray:
    """Tile ``(n, height, width, ...)`` in row order, with ``gap`` pixels of NaN between them."""
    count, height, width, *channels = images.shape
    if columns is not None:
        check_range("columns", columns, 1, 1_000_000)
    columns = min(columns or math.ceil(math.sqrt(count)), count)
    rows = math.ceil(count / columns)
    cells = np.full((rows * columns, height + gap, width + gap, *channels), np.nan, np.float32)
    cells[:count, :height, :width] = images
    cells = cells.reshape(rows, columns, *cells.shape[1:]).swapaxes(1, 2)
    return cells.reshape(rows * (height + gap), -1, *channels)[:-gap, :-gap]


def _convert_to_rgba(mosaic: np.ndarray) -> np.ndarray:
    """Map ``(height, width, 1 or 3)`` from ±1 to 8-bit RGBA, in which NaN is transparent."""
    rgba = np.empty((*mosaic.shape[:2], 4), np.uint8)
    rgba[..., :3] = np.rint(127.5 * (np.nan_to_num(mosaic, nan=1) + 1))
    rgba[..., 3] = 255 * np.isfinite(mosaic[..., 0])
    return rgba
