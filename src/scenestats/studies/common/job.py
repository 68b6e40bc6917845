"""Job specifications, which decide what reruns, and the start-up that all scripts share.

A specification is a JSON file of a job's options and of the hashes of its code and data. It is
an input of the job, so a change reruns the job even if Snakemake's own metadata has been lost.
"""

import json
import logging
import os
import sys
from collections.abc import Mapping
from pathlib import Path
from types import TracebackType
from typing import Any

from scenestats.errors import InputError
from scenestats.io.files import write_text
from scenestats.studies.common.fingerprints import hash_json


def record_specification(directory: Path, specification: Mapping[str, Any]) -> str:
    """Make ``specification`` the newest file in one job's ``directory``, and return its path.

    Files are named by their hash and never change, so a dry run cannot disturb a running study.
    """
    path = directory / f"{hash_json(specification)}.json"
    if path != max(directory.glob("[!.]*.json"), key=os.path.getmtime, default=None):
        directory.mkdir(parents=True, exist_ok=True)
        write_text(path, json.dumps(specification, indent=1))
    return str(path)


def start_job(snakemake: Any) -> dict[str, Any]:
    """Return the job's options, send warnings to its log, and print input errors as one line."""
    log_path = snakemake.log[0]
    logging.basicConfig(filename=log_path, filemode="w", format="%(message)s")
    logging.captureWarnings(True)
    sys.excepthook = _report_exception
    path = snakemake.input.get("specification")
    return json.loads(Path(path).read_bytes())["options"] if path else {}


def _report_exception(
    kind: type[BaseException], error: BaseException, traceback: TracebackType | None
) -> None:
    logging.error("%s", error, exc_info=error)
    if isinstance(error, InputError | OSError):
        print(f"error: {error}", file=sys.stderr)
    elif not isinstance(error, KeyboardInterrupt):
        sys.__excepthook__(kind, error, traceback)
