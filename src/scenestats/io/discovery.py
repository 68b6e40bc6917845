"""Find the images and clips in directories, in a platform-independent order."""

import logging
import os
import unicodedata
from collections.abc import Iterable, Iterator
from itertools import groupby, islice
from pathlib import Path
from typing import cast

from natsort import natsort_keygen

from scenestats.errors import InputError
from scenestats.io.files import PathLike, as_path

STACK_SUFFIXES = {".tif", ".tiff", ".npy", ".mat", ".gif", ".apng"}
IMAGE_SUFFIXES = STACK_SUFFIXES | {
    *(".png", ".jpg", ".jpeg", ".jpe", ".jfif", ".jp2", ".j2k", ".bmp", ".webp", ".heic", ".heif"),
    *(".avif", ".pbm", ".pgm", ".ppm", ".pnm", ".iml", ".imc"),
}
VIDEO_SUFFIXES = {
    *(".mp4", ".m4v", ".mov", ".avi", ".mkv", ".webm", ".mpg", ".mpeg", ".wmv", ".flv"),
    *(".ogv", ".3gp", ".mts", ".m2ts", ".ts", ".y4m"),
}
# Directories of thumbnails and deleted files, created by archivers, NAS devices and Windows.
IGNORED_DIRECTORIES = {"__MACOSX", "@eaDir", "$RECYCLE.BIN"}

_get_natural_key = natsort_keygen()
logger = logging.getLogger(__name__)


def find_images(source: PathLike | Iterable[PathLike]) -> list[Path]:
    """List the image files under directories, recursively, with ``2.png`` before ``10.png``.

    A file that is given by name is always listed. Skipped files are logged in one line.
    """
    found = []
    for path in _validate_paths(source):
        if not path.is_dir():
            found.append(path)
            continue
        files = list(_iter_files(path))
        images = [file for file in files if _has_suffix(file, IMAGE_SUFFIXES)]
        _report_skipped(path, files, images, "images (such as PNG, JPEG, TIFF, HEIC, .npy or .mat)")
        found += images
    return found


def find_clips(source: PathLike | Iterable[PathLike]) -> list[Path]:
    """List the clips in directories: video files, stacks of frames, and directories of frames.

    Single images next to video files, or alone in a directory, are skipped as thumbnails.
    """
    found = []
    for path in _validate_paths(source):
        if not path.is_dir():
            found.append(path)
            continue
        files = list(_iter_files(path))
        used: list[Path] = []
        for directory, group in groupby(files, key=lambda file: file.parent):
            siblings = list(group)
            images = [file for file in siblings if _has_suffix(file, IMAGE_SUFFIXES)]
            clips = [file for file in siblings if _has_suffix(file, VIDEO_SUFFIXES)]
            stacks = [file for file in images if _has_suffix(file, STACK_SUFFIXES)]
            if stacks and any(map(_is_stack, {stacks[0], max(stacks, key=os.path.getsize)})):
                clips += filter(_is_stack, stacks)  # Skipped for frame directories.
            frames = images if len(images) > 1 and not clips else []
            found += [directory] if frames else clips
            used += frames or clips
        _report_skipped(path, files, used, "clips (video files, or directories of numbered frames)")
    return found


def list_clip_files(clip: PathLike) -> list[Path]:
    """List the files of one clip: the file itself, or a directory's frames in order."""
    (path,) = _validate_paths(clip)
    if not path.is_dir():
        return [path]
    return [file for file in _list_directory(path) if _has_suffix(file, IMAGE_SUFFIXES)]


def _validate_paths(source: PathLike | Iterable[PathLike]) -> list[Path]:
    is_collection = isinstance(source, Iterable) and getattr(source, "ndim", 1) > 0
    items = source if is_collection and not isinstance(source, str) else [source]
    names = list(cast(Iterable[PathLike], items))
    paths = [as_path(name) for name in names]
    for name, path in zip(names, paths, strict=True):
        if name == "" or not os.path.exists(path):  # noqa: PTH110  (never raises)
            raise InputError(f"{name or repr(name)} does not exist; give a file or a directory")
    return paths


def _list_directory(directory: Path) -> list[Path]:
    def get_sort_key(path: Path) -> tuple[object, str]:
        return _get_natural_key(unicodedata.normalize("NFC", path.stem).casefold()), path.name

    try:
        return sorted(directory.iterdir(), key=get_sort_key)
    except OSError as error:
        raise InputError(
            f"{directory} cannot be listed ({error.strerror}); make it readable or move it"
        ) from error


def _iter_files(directory: Path, visited: set[Path] | None = None) -> Iterator[Path]:
    """Yield a directory's files, then recurse. A symlinked directory is visited only once."""
    visited = set() if visited is None else visited
    visited.add(directory.resolve())
    subdirectories = []
    for path in _list_directory(directory):
        if path.is_dir() and not _is_hidden(path):
            subdirectories.append(path)
        else:
            yield path
    for path in subdirectories:
        if path.resolve() not in visited:
            yield from _iter_files(path, visited)


def _is_hidden(path: Path) -> bool:
    return path.name.startswith(".") or path.name in IGNORED_DIRECTORIES


def _has_suffix(path: Path, suffixes: set[str]) -> bool:
    return path.suffix.lower() in suffixes and not _is_hidden(path)


def _is_stack(path: Path) -> bool:
    from scenestats.io.decoding import read_stored_images

    return len(list(islice(read_stored_images(path), 2))) > 1


def _report_skipped(directory: Path, files: list[Path], used: list[Path], kind: str) -> None:
    used_files = set(used)
    skipped = [str(file.relative_to(directory)) for file in files if file not in used_files]
    names = ", ".join(map(repr, skipped[:5])) + (", ..." if len(skipped) > 5 else "")
    if not used:
        contents = f"only {names}" if skipped else "nothing"
        raise InputError(f"{directory} holds {contents}; give a directory of {kind}")
    if skipped:
        logger.warning("%s: skipped %d of %d files: %s", directory, len(skipped), len(files), names)
