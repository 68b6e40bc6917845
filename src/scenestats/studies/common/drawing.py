"""Draw a chapter's figures from the small outputs of a run."""

from importlib import import_module
from pathlib import Path

from matplotlib.figure import Figure

from scenestats.plots.panels import label_panels


def create_chapter_figures(chapter_name: str, run_directory: Path) -> dict[str, Figure]:
    """Call the chapter's ``create_figures``, and letter the panels of each figure."""
    module = import_module(f"scenestats.studies.{chapter_name}.figures")
    return {name: label_panels(f) for name, f in module.create_figures(run_directory).items()}
