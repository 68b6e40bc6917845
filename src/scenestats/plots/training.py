"""Training curves."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from scenestats.analysis.inputs import check_columns, group_runs, is_model
from scenestats.errors import InputError
from scenestats.plots.axes import (
    Colors,
    add_legend,
    assign_colors,
    escape_label,
    get_figure,
    prepare_axes,
)
from scenestats.plots.style import WIDTH


def plot_training(groups: Any, *, colors: Colors = None, ax: Axes | None = None) -> Figure:
    """The held-out objective against the step; a run that did not converge is dotted.

    ``groups`` is a model, a list of models, or a mapping from labels to these. A table with
    ``step`` and ``objective`` columns can replace a model. The value before training is omitted.
    """
    runs = group_runs(groups)
    palette = assign_colors(runs, colors)
    with prepare_axes(ax, (0.6 * WIDTH, 2.6)) as ((axes,),):
        for label, group in runs.items():
            for index, (curve, converged) in enumerate(map(_get_curve, group)):
                axes.plot(
                    *curve[curve[:, 0] > 0].T,
                    "-" if converged else ":",
                    color=palette[label],
                    linewidth=0.8,
                    label="" if index else escape_label(label),
                )
        axes.set(xlabel="Step", ylabel="Held-out objective")
        add_legend(axes)
    return get_figure(axes)


def _get_curve(run: Any) -> tuple[np.ndarray, bool]:
    if isinstance(run, pd.DataFrame):
        check_columns(run, "step", "objective")
        return run[["step", "objective"]].to_numpy(), bool(np.all(run.get("converged", True)))
    if not is_model(run):
        raise InputError(f"a {type(run).__name__} has no training curve; give a fitted model")
    run.check_fitted()
    return run.training_curve_, getattr(run, "converged_", True)
