"""Hashes of the code, the library versions and the data files that a job depends on."""

import ast
import hashlib
import json
import sys
import time
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cache
from importlib import metadata
from importlib.util import resolve_name
from pathlib import Path
from typing import Any, NamedTuple

from scenestats.errors import InputError
from scenestats.io.files import hash_file, write_text

PACKAGE_DIRECTORY = Path(__file__).parents[2]
# Import names that differ from the name of their distribution.
DISTRIBUTIONS = {
    "PIL": "pillow",
    "skimage": "scikit-image",
    "sklearn": "scikit-learn",
    "yaml": "pyyaml",
}
# File systems round timestamps by up to this much, so a more recent change time is not cached.
TIMESTAMP_RESOLUTION_NS = 2_000_000_000


class ParsedModule(NamedTuple):
    code: str  # the hash of its syntax tree, without comments, docstrings and layout
    imports: list[str]  # absolute dotted names
    data_files: list[str]  # files in the module's directory that a string literal names


def fingerprint_code(script: Path, modules: Iterable[str], cache_directory: Path) -> dict[str, Any]:
    """Hash ``script``, ``modules`` and all they import, and list third-party versions.

    Comments, docstrings and layout do not affect the hash. Package data files do.
    """
    parsed = {script: _parse_cached(script, cache_directory)}
    pending, visited = [*parsed[script].imports, *modules], set()
    while pending:
        if (name := pending.pop()) not in visited:
            visited.add(name)
            if path := _find_module(name):
                parsed[path] = _parse_cached(path, cache_directory)
                pending += parsed[path].imports
    contents = [module.code for module in parsed.values()]
    contents += [hash_file(path.with_name(n)) for path in parsed for n in parsed[path].data_files]
    packages = {name.partition(".")[0] for name in visited}
    packages -= {"scenestats", *sys.stdlib_module_names}
    versions = {package: _get_version(package) for package in sorted(packages)}
    return {"code": hash_json(sorted(contents)), "versions": versions}


def fingerprint_package() -> str:
    """Hash all modules of scenestats, without comments, docstrings and layout."""
    return hash_json(sorted(parse_module(path).code for path in PACKAGE_DIRECTORY.rglob("*.py")))


@cache
def parse_module(path: Path) -> ParsedModule:
    tree, imports, literals = ast.parse(path.read_bytes()), [], set()
    package = ".".join(path.parent.parts[len(PACKAGE_DIRECTORY.parent.parts) :])
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            imports += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            imports += [module, *(f"{module}.{alias.name}" for alias in node.names)]
        elif isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef):
            node.body = node.body[1:] if ast.get_docstring(node) else node.body
        elif isinstance(node, ast.Constant):
            literals.add(node.value)
    data_files = [name for name in _list_data_files(path.parent) if name in literals]
    return ParsedModule(hash_json(ast.dump(tree)), imports, data_files)


def hash_files(paths: Sequence[Path], cache_path: Path) -> list[str]:
    """Return the SHA-256 of each file, reading only those that changed since the last call.

    The cache key includes the inode's change time, which a program cannot restore, so a
    replacement with the same size and modification time is detected.
    """
    cached: dict[str, str] = {}
    with suppress(OSError, ValueError):
        cached = json.loads(cache_path.read_bytes())
    checksums, updated, now = [], {}, time.time_ns()
    for path in paths:
        try:
            status = path.stat()
            key = f"{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}:{path}"
            checksums.append(cached.get(key) or hash_file(path))
        except OSError as error:
            raise InputError(f"{path} cannot be read: {error.strerror}.") from error
        if now - status.st_ctime_ns > TIMESTAMP_RESOLUTION_NS:
            updated[key] = checksums[-1]
    if updated != cached:
        cache_path.parent.mkdir(parents=True, exist_ok=True)
        write_text(cache_path, json.dumps(updated))
    return checksums


def hash_json(value: Any) -> str:
    """Return a 16-digit hash of a JSON-serialisable value."""
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:16]


@cache
def _parse_cached(path: Path, cache_directory: Path) -> ParsedModule:
    """Cache :func:`parse_module` on disk, since it takes half the time of planning a run."""
    key = [hash_file(path), hash_file(Path(__file__)), sys.version, str(path)]
    cache_path = cache_directory / f"{hash_json([*key, _list_data_files(path.parent)])}.json"
    if not cache_path.exists():
        cache_directory.mkdir(parents=True, exist_ok=True)
        write_text(cache_path, json.dumps(parse_module(path)))
    return ParsedModule(*json.loads(cache_path.read_bytes()))


@cache
def _list_data_files(directory: Path) -> list[str]:
    return sorted(path.name for path in directory.iterdir() if path.is_file())


@cache
def _find_module(name: str) -> Path | None:
    """Return the source file of a dotted name inside scenestats, or None if it is no module."""
    package, *parts = name.split(".")
    stem = PACKAGE_DIRECTORY.joinpath(*parts)
    candidates = (stem.with_suffix(".py"), stem / "__init__.py") if package == "scenestats" else ()
    return next(filter(Path.is_file, candidates), None)


@cache
def _get_version(package: str) -> str | None:
    try:
        return metadata.version(DISTRIBUTIONS.get(package, package))
    except metadata.PackageNotFoundError:  # an optional dependency
        return None
