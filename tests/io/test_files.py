"""Writes are whole or absent, and other tools' filter banks are never misread."""

import signal
import subprocess
import sys

import pandas as pd
import pytest

from scenestats.errors import InputError
from scenestats.io import files
from scenestats.io.discovery import find_images


@pytest.mark.parametrize("error", [KeyboardInterrupt(), OSError(28, "No space left on device")])
def test_failed_write_keeps_existing_file(tmp_path, error):
    path = tmp_path / "a.txt"
    path.write_text("old")
    with pytest.raises(type(error)), files.write_atomically(path) as temporary_path:
        temporary_path.write_text("ne")
        raise error
    assert list(tmp_path.iterdir()) == [path] and path.read_text() == "old"


def test_temporary_file_after_sigkill_is_not_listed(tmp_path):
    (tmp_path / "a.png").write_text("old")
    script = (
        "import os, sys; from scenestats.io.files import write_atomically\n"
        "with write_atomically(sys.argv[1]) as p: p.write_text('ne'); os.kill(os.getpid(), 9)"
    )
    run = subprocess.run([sys.executable, "-c", script, tmp_path / "a.png"])
    assert run.returncode == -signal.SIGKILL
    assert [path.read_text() for path in find_images(tmp_path)] == ["old"]


def test_overwriting_preserves_file_mode(tmp_path):
    (tmp_path / "a.txt").touch(mode=0o600)
    files.write_text(tmp_path / "a.txt", "é")
    assert (tmp_path / "a.txt").stat().st_mode & 0o777 == 0o600


def test_outputs_are_checked(tmp_path):
    (tmp_path / "a.png").touch()
    (tmp_path / "link.png").symlink_to("a.png")
    for path, problem in [
        (tmp_path / "link.png", "also an input"),
        (tmp_path, "not a regular file"),
        (tmp_path / "typo" / "b.png", "cannot be written"),
        (tmp_path / "a.png" / "b.png", "cannot be written"),
        (tmp_path / ("b" * 300), "cannot be written"),
    ]:
        with pytest.raises(InputError, match=problem):
            files.check_output(path, [tmp_path / "a.png"])


def test_tables_escape_formulas_and_are_reproducible(tmp_path):
    table = pd.DataFrame({"name": ["=1+1", 'a,"b"'], "value": [-1.5, 2]})
    table["kind"] = table["name"].astype("category")
    for name in ("a.csv.gz", "b.csv.gz"):
        files.write_table(tmp_path / name, table)
    assert (tmp_path / "a.csv.gz").read_bytes() == (tmp_path / "b.csv.gz").read_bytes()
    rows = pd.read_csv(tmp_path / "a.csv.gz").to_numpy().tolist()
    assert rows == [["'=1+1", -1.5, "'=1+1"], ['a,"b"', 2, 'a,"b"']]
