"""Atomic writes, and path checks that raise ``InputError`` with the file's name."""

import hashlib
import os
import secrets
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from scenestats.errors import InputError

if TYPE_CHECKING:
    import pandas as pd
    from numpy.typing import ArrayLike

PathLike = str | os.PathLike[str]


def as_path(path: PathLike) -> Path:
    """Expand ``~``, except in a name such as ``~1.png``, where pathlib would raise."""
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"expected a path, but got {type(path).__name__}; give a str or a Path")
    return Path(os.path.expanduser(path))  # noqa: PTH111


@contextmanager
def open_input(path: PathLike, kind: str) -> Iterator[Path]:
    """Yield the path of an input, and convert a decoder's exception to ``InputError``."""
    path = as_path(path)
    if not path.is_file():
        problem = "is not a file" if path.exists() else "does not exist"
        raise InputError(f"{path} {problem}; give the path of {kind}")
    if path.stat().st_size == 0:
        raise InputError(f"{path} is empty (0 bytes); replace or remove it")
    try:
        yield path
    except (InputError, MemoryError):
        raise
    except Exception as error:  # On a damaged file, decoders raise errors of every class.
        cause = " ".join(str(getattr(error, "strerror", None) or error).split())[:200]
        raise InputError(
            f"{path} cannot be read as {kind} ({cause or type(error).__name__}); "
            "replace or remove it"
        ) from error


def check_output(path: PathLike, inputs: Iterable[PathLike] = ()) -> Path:
    """Raise ``InputError`` if ``path`` is one of ``inputs`` or is not writable."""
    path = as_path(path)
    try:
        if path.exists():
            if not path.is_file():
                raise InputError(f"the output {path} is not a regular file; give a file name")
            if any(Path(other).exists() and path.samefile(other) for other in inputs):
                raise InputError(f"the output {path} is also an input; give another name")
            path.open("r+b").close()
        tempfile.TemporaryFile(dir=path.resolve().parent).close()
    except OSError as error:
        raise InputError(
            f"the output {path} cannot be written ({error.strerror}); "
            "give a path in a directory that exists and is writable"
        ) from error
    return path


@contextmanager
def write_atomically(path: PathLike) -> Iterator[Path]:
    """Yield a temporary path with the same suffix, which is renamed to ``path`` only on success."""
    path = check_output(path).resolve()
    temporary_path = path.with_name(f".partial-{secrets.token_hex(4)}{path.suffix}")
    try:
        yield temporary_path
        with temporary_path.open("r+b") as file:
            os.fsync(file.fileno())
        if path.exists():
            shutil.copymode(path, temporary_path)
        temporary_path.replace(path)
    except OSError as error:
        if error.filename is None:
            raise OSError(f"{path} could not be written ({error.strerror or error})") from error
        raise
    finally:
        temporary_path.unlink(missing_ok=True)


def write_text(path: PathLike, text: str) -> None:
    """Write UTF-8 text."""
    with write_atomically(path) as temporary_path:
        temporary_path.write_text(text, encoding="utf-8", errors="backslashreplace")


def write_array(path: PathLike, array: "ArrayLike") -> None:
    """Write one array as a ``.npy`` file without pickles."""
    import numpy as np

    with write_atomically(path) as temporary_path, temporary_path.open("wb") as file:
        np.save(file, array, allow_pickle=False)


def write_arrays(path: PathLike, /, **arrays: "ArrayLike") -> None:
    """Write named arrays as one ``.npz`` file without pickles."""
    import numpy as np

    with write_atomically(path) as temporary_path, temporary_path.open("wb") as file:
        np.savez(file, allow_pickle=False, **arrays)


def write_table(path: PathLike, table: "pd.DataFrame") -> None:
    """Write a CSV file (``.csv.gz`` too) in which no text can run as a spreadsheet formula."""
    text_columns = table.select_dtypes(exclude=["number", "bool"]).columns
    table = table.astype(dict.fromkeys(text_columns, object))
    table = table.replace(dict.fromkeys(text_columns, r"^([=+\-@\t\r])"), r"'\1", regex=True)
    with write_atomically(path) as temporary_path, temporary_path.open("wb") as file:
        gzip_options = {"method": "gzip", "mtime": 0, "filename": ""}
        compression = gzip_options if temporary_path.suffix == ".gz" else None
        table.to_csv(file, index=False, float_format="%.6g", compression=compression)


def hash_file(path: Path) -> str:
    """Return the SHA-256 of a file."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
