"""The label and colour of each of the chapter's models."""

from collections.abc import Iterator

import pandas as pd

from scenestats.models.registry import COMMANDS
from scenestats.plots.style import GREEN, GREY
from scenestats.studies.mrf.config import MODELS

LABELS = {model: COMMANDS[command].label for model, command in MODELS.items()}
LABELS |= {"overcomplete": "Overcomplete ICA", "random": "Random filters"}
COLOURS = {model: COMMANDS[command].colour for model, command in MODELS.items()}
COLOURS |= {"overcomplete": GREEN, "random": GREY}
COLOURS_BY_LABEL = {LABELS[model]: colour for model, colour in COLOURS.items()}


def group_by_model(table: pd.DataFrame) -> Iterator[tuple[str, str, pd.DataFrame]]:
    """Yield the label, colour and rows of each model in ``table``, in the order of ``LABELS``."""
    for model, label in LABELS.items():
        if (rows := table["model"] == model).any():
            yield label, COLOURS[model], table[rows]
