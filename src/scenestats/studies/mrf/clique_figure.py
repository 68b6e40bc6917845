"""A sketch of a Markov random field."""

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import FancyBboxPatch

from scenestats.plots.style import BLUE, GREY, VERMILION, WIDTH, use_style


@use_style
def plot_cliques() -> Figure:
    """A lattice with 2×2 maximal cliques, and the filter that gives one of them its energy."""
    figure = Figure(figsize=(WIDTH, 2.5))
    axes = figure.subplots()
    for x, y in np.ndindex(5, 3):
        corners = np.array([(0, 0), (1, 0), (1, 1), (0, 1), (0, 0), (1, 1), (0, 1), (1, 0)])
        axes.plot(*(corners + np.array([x, y])).T, color="0.75", linewidth=0.7, zorder=1)
    columns, rows = np.indices((6, 4))
    axes.scatter(columns, rows, s=110, color="white", edgecolor=GREY, zorder=3)
    axes.add_patch(FancyBboxPatch((3, 1), 1, 1, "round,pad=0.3", color=VERMILION, alpha=0.2))
    axes.scatter([3, 4, 3, 4], [1, 1, 2, 2], s=110, color=VERMILION, zorder=4)
    axes.imshow([[1, -0.2], [0.2, -1]], extent=(6.8, 8.2, 0.8, 2.2), vmin=-1.4, vmax=1.4)
    for start, end in ((4.35, 6.7), (8.3, 9.2)):
        axes.annotate("", (end, 1.5), (start, 1.5), arrowprops={"arrowstyle": "->", "color": BLUE})
    axes.text(2.5, 3.4, "Image: one node for each pixel", ha="center")
    axes.text(5.9, 1.65, r"Clique $\mathbf{x}_i$", ha="center", color=VERMILION)
    axes.text(7.5, 2.4, r"Filter $\mathbf{w}$", ha="center")
    axes.text(9.3, 1.5, r"$\phi(\mathbf{w}^\top\mathbf{x}_i)$", va="center", size=11)
    axes.text(8.6, 0, r"$V=\sum_{k,i}\, \phi(\mathbf{w}_k^\top\mathbf{x}_i)$", ha="center", size=11)
    axes.set(xlim=(-0.4, 11), ylim=(-0.5, 3.8), aspect="equal")
    axes.set_axis_off()
    return figure
