"""The outputs that a chapter contributes to the report and to the published results."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import yaml

from scenestats.errors import InputError


class Chapter(NamedTuple):
    """Figures and tables are named after their captions, ``workflow/report/<name>/*.rst``."""

    name: str
    title: str
    figures: list[str]  # written as figures/<name>/<figure>.png and .pdf
    tables: list[str]  # <name>/<table>.csv, shown in the report
    files: list[str]  # the other small outputs; the figures are drawn from these and the tables
    sources: list[str]  # the names of the data sources that the chapter reads
    skipped_claims: dict[str, str]  # claim id: the input that this configuration lacks
    private_files: Sequence[str] = ()  # outputs that figures show if present; never published

    @property
    def evidence(self) -> str:
        return f"{self.name}/evidence.csv"

    @property
    def outputs(self) -> list[str]:
        """Every small output except the figures, relative to the run directory."""
        return [self.evidence, *(f"{self.name}/{table}.csv" for table in self.tables), *self.files]

    @property
    def published_files(self) -> list[str]:
        return [*self.outputs, *self.list_figure_files("png")]

    def list_figure_files(self, suffix: str) -> list[str]:
        return [f"figures/{self.name}/{figure}.{suffix}" for figure in self.figures]


def read_chapters(directory: Path) -> list[Chapter]:
    """Return the chapters that ``directory/provenance.yaml`` lists."""
    path = directory / "provenance.yaml"
    provenance = yaml.safe_load(path.read_bytes()) if path.exists() else {}
    if "chapters" not in provenance:
        raise InputError(f"{path} is missing or lists no chapters; run that study to its end first")
    return [Chapter(**fields) for fields in provenance["chapters"]]
