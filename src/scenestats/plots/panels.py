"""Letters for the panels of a figure."""

from collections.abc import Iterable
from string import ascii_lowercase

from matplotlib.axes import Axes
from matplotlib.figure import Figure

_PREFIX = r"$\mathbf{"


def label_panels(figure: Figure, panels: Iterable[Axes] | None = None) -> Figure:
    """Put a bold letter before the title of each of ``panels``, and align all titles left.

    The default is every visible axes except colour bars, in the order of creation. A figure
    that has one panel, or has letters already, is unchanged.
    """
    candidates = [ax for ax in figure.axes if ax.get_visible() and ax.get_label() != "<colorbar>"]
    panels = candidates if panels is None else list(panels)
    if len(panels) < 2 or any(axes.get_title().startswith(_PREFIX) for axes in candidates):
        return figure
    for axes in candidates:
        axes.title.set(x=0, horizontalalignment="left")
    for index, axes in enumerate(panels):
        repeats, letter = divmod(index, len(ascii_lowercase))
        label = ascii_lowercase[letter] * (repeats + 1)
        axes.title.set_text(f"{_PREFIX}{label}}}$  {axes.get_title()}")
    return figure
