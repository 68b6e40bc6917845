"""Publish chapters, and the verdicts and the report of all published chapters."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from shutil import copyfile
from tempfile import TemporaryDirectory
from typing import Any

import yaml

from scenestats.io.files import hash_file, write_text
from scenestats.plots.style import save_figures
from scenestats.studies.common.chapter import Chapter, read_chapters
from scenestats.studies.common.claims import write_verdicts
from scenestats.studies.common.drawing import create_chapter_figures
from scenestats.studies.common.publishing import publish_files
from scenestats.studies.common.report import render_report


def publish_chapter(
    chapter: Chapter, run_directory: Path, destination: Path, provenance: Mapping[str, Any]
) -> None:
    """Copy a chapter's published files. Its figures are redrawn without its ``private_files``."""
    record = {**provenance, "chapters": [chapter._replace(private_files=[])._asdict()]}
    record_path = destination / chapter.name / "provenance.yaml"
    with TemporaryDirectory() as temporary_directory:
        source = Path(temporary_directory) if chapter.private_files else run_directory
        if chapter.private_files:
            for file in chapter.outputs:
                (source / file).parent.mkdir(parents=True, exist_ok=True)
                copyfile(run_directory / file, source / file)
            figures = create_chapter_figures(chapter.name, source)
            save_figures(source / "figures" / chapter.name, figures)
        publish_files(source, chapter.published_files, destination, record_path, record)


def publish_report(destination: Path, chapter_order: Iterable[str], template: Path) -> None:
    """Write the verdicts, the report and its provenance, from the chapters in ``destination``."""
    directories = [destination / name for name in chapter_order if (destination / name).is_dir()]
    chapters = [chapter for directory in directories for chapter in read_chapters(directory)]
    evidence_paths = [destination / chapter.evidence for chapter in chapters]
    write_verdicts(evidence_paths, destination / "evidence.csv", destination / "verdicts.csv")
    record: dict[str, Any] = {"config": {}, "versions": {}}
    for directory in directories:
        provenance = yaml.safe_load((directory / "provenance.yaml").read_bytes())
        record = {key: merged | provenance[key] for key, merged in record.items()}
    record["chapters"] = [chapter._asdict() for chapter in chapters]
    record_path, page = destination / "provenance.yaml", destination / "report.html"
    write_text(record_path, yaml.safe_dump(record, sort_keys=False))
    write_text(page, render_report(template, destination, destination / "figures"))
    record["files"] = {page.name: hash_file(page)}
    write_text(record_path, yaml.safe_dump(record, sort_keys=False))
