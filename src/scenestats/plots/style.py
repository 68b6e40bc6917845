"""The style of every figure, and writing figures to files."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import matplotlib as mpl
from cycler import cycler
from matplotlib.figure import Figure

from scenestats.io.files import PathLike, write_atomically

WIDTH = 7.0  # inches: the text width of a journal page
# Okabe and Ito's palette, which stays distinct under the common kinds of colour blindness
BLUE, ORANGE, GREEN, VERMILION = "#0072B2", "#E69F00", "#009E73", "#D55E00"
SKY, PURPLE, GREY, BLACK = "#56B4E9", "#CC79A7", "#808080", "#000000"
PALETTE = (BLUE, VERMILION, GREEN, ORANGE, SKY, PURPLE, GREY)
RC: Any = {
    "font.size": 8,
    "axes.titlesize": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.prop_cycle": cycler(color=PALETTE),
    "legend.frameon": False,
    "lines.linewidth": 1.2,
    "image.cmap": "gray",
    "image.interpolation": "none",
    "figure.constrained_layout.use": True,
    "savefig.dpi": 200,
    "pdf.fonttype": 42,
}

use_style = mpl.rc_context(RC)  # decorates each function that builds a figure


@use_style
def save_figure(figure: Figure, *paths: PathLike) -> None:
    """Write a figure in each format that the paths' suffixes name, without timestamps."""
    for path in paths:
        with write_atomically(path) as temporary_path:
            metadata = {".pdf": {"CreationDate": None}, ".svg": {"Date": None}}
            figure.savefig(temporary_path, metadata=metadata.get(temporary_path.suffix))
        figure.set_layout_engine("none")  # laid out once, for all the formats


def save_figures(output_directory: PathLike, figures: Mapping[str, Figure]) -> None:
    """Write each figure as ``<name>.png`` and ``<name>.pdf``."""
    Path(output_directory).mkdir(parents=True, exist_ok=True)
    for name, figure in figures.items():
        save_figure(
            figure, Path(output_directory, f"{name}.png"), Path(output_directory, f"{name}.pdf")
        )
