"""Measures of the bubbles chapter over seeds, from its long table."""

from collections.abc import Sequence
from typing import Any

import pandas as pd
from matplotlib.axes import Axes

from scenestats.plots.style import PALETTE
from scenestats.studies.common.figures import capitalise

MARKERS = "ox+s^"
DASHES = ("-", (0, (3, 2)), (0, (1, 1.5)), "-", (0, (5, 1.5, 1, 1.5)))


def draw_curves(
    axes: Axes, rows: pd.DataFrame, scale: float = 1, subjects: Sequence[str] = ()
) -> None:
    """Draw value against ``scale`` × x for each subject: the mean over seeds, and their range.

    A subject's index in ``subjects`` selects its style; by default, its order in ``rows`` does.
    """
    subjects = subjects or list(rows["subject"].unique())
    for subject, group in rows.groupby("subject", sort=False):
        values = group.groupby("x")["value"].agg(["mean", "min", "max"])
        x, index = values.index * scale, subjects.index(str(subject))
        style: Any = get_line_style(index)
        style |= {"marker": MARKERS[index % len(MARKERS)], "markersize": 4}
        axes.plot(x, values["mean"], fillstyle="none", label=capitalise(str(subject)), **style)
        axes.fill_between(x, values["min"], values["max"], color=style["color"], alpha=0.2, lw=0)


def get_line_style(index: int) -> dict[str, Any]:
    """A colour and a dash pattern, so that a curve stays visible under a later, equal one."""
    return {"color": PALETTE[index % len(PALETTE)], "linestyle": DASHES[index % len(DASHES)]}


def draw_points(axes: Axes, rows: pd.DataFrame, label: str) -> None:
    """Draw a bar for each subject's mean value, the mean as text, and a dot for each seed."""
    subjects = rows["subject"].map(capitalise)
    means = rows["value"].groupby(subjects, sort=False).mean()
    axes.barh(means.index, means, color=PALETTE[: len(means)], alpha=0.45)
    for subject, mean in means.items():
        text = f"{mean:z.3f}".replace("-", "−")
        axes.text(1.02, subject, text, transform=axes.get_yaxis_transform(), va="center")
    axes.plot(rows["value"], subjects, "k.", markersize=2)
    axes.axvline(0, color="black", linewidth=0.6)
    axes.yaxis.set_inverted(True)
    axes.set_xlabel(label)
