"""Copy the small outputs of a chapter or an experiment to the published results."""

import shutil
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import yaml

from scenestats.io.files import hash_file, write_atomically, write_text


def publish_files(
    source: Path,
    files: Iterable[str],
    destination: Path,
    provenance_path: Path,
    provenance: Mapping[str, Any],
) -> None:
    """Copy ``files`` from ``source`` to ``destination``, and record them with their provenance.

    Files that the previous record at ``provenance_path`` lists, and ``files`` does not, are
    removed. No other file changes.
    """
    checksums = {file: hash_file(source / file) for file in files}
    if provenance_path.exists():
        previous = yaml.safe_load(provenance_path.read_bytes())["files"]
        for path in list(destination.rglob("*.*")):
            if path.relative_to(destination).as_posix() in previous.keys() - checksums:
                path.unlink()
    for file in checksums:
        (destination / file).parent.mkdir(parents=True, exist_ok=True)
        with write_atomically(destination / file) as temporary_path:
            shutil.copyfile(source / file, temporary_path)
    record = {**provenance, "files": checksums}
    write_text(provenance_path, yaml.safe_dump(record, sort_keys=False))
