"""List a data source, before any job runs, in a file that depends only on its contents.

A listing has the relative paths and checksums of the files. Their location is in a separate file
that is no job's input, so moving or touching the data reruns nothing.
"""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from scenestats.datasets import registry as datasets
from scenestats.errors import InputError
from scenestats.io.discovery import find_clips, find_images, list_clip_files
from scenestats.io.files import write_text
from scenestats.studies.common.fingerprints import hash_files
from scenestats.studies.common.job import record_specification

DOWNLOAD_DIRECTORY = Path("downloads")
VIDEO_SOURCES = ("davis", "own_video")
ROOT_SUFFIX = ".root"


class SourceConfig(NamedTuple):
    """Where the files of a source are, and how they are to be read."""

    name: str  # a public data set, or bundled, own_images, own_video or own_sound
    root: str | None = None  # for a public data set, the data directory; None downloads it
    downscale: float = 1
    log: bool = False
    subdirectory: str = ""  # restricts a public data set

    @property
    def download_marker(self) -> Path | None:
        """The file that marks a complete download, if this source is downloaded."""
        is_downloaded = self.name in datasets.BASE_URLS and self.root is None
        return DOWNLOAD_DIRECTORY / self.name / ".complete" if is_downloaded else None

    def list_files(self, cache_path: Path) -> tuple[Path, dict[str, Any]]:
        """Return the base directory and the listing. ``cache_path`` caches the checksums."""
        list_source = self._list_public if self.name in datasets.BASE_URLS else self._list_local
        base, paths, checksums = list_source(cache_path)
        relative_paths = [path.relative_to(base).as_posix() for path in paths]
        listing = {"name": self.name, "paths": relative_paths, "checksums": checksums}
        return base, listing | {"downscale": self.downscale, "log": self.log}

    def record_listing(self, directory: Path) -> str:
        """Write the listing and its location into ``directory``, and return the listing's path."""
        base, listing = self.list_files(directory / "checksums.cache")
        path = record_specification(directory, listing)
        location_path, location = Path(path).with_suffix(ROOT_SUFFIX), json.dumps(str(base))
        if not location_path.exists() or location_path.read_text() != location:
            write_text(location_path, location)
        return path

    def _list_public(self, cache_path: Path) -> tuple[Path, list[Path], dict[str, str]]:
        """Verify the files against the manifest; an invalid download is marked as incomplete."""
        base = Path(self.root or DOWNLOAD_DIRECTORY, self.name).absolute()
        checksums = datasets.get_checksums(self.name)
        files, is_valid = [base / name for name in checksums], False
        with suppress(InputError):
            is_valid = hash_files(files, cache_path) == list(checksums.values())
        if not is_valid and self.download_marker:
            self.download_marker.unlink(missing_ok=True)
        elif not is_valid:
            datasets.verify_dataset(self.name, base)  # raises, naming the file
        checksums = {
            k: v for k, v in checksums.items() if Path(k).is_relative_to(self.subdirectory)
        }
        files = [base / name for name in checksums]
        paths = sorted({file.parent for file in files}) if self.name in VIDEO_SOURCES else files
        return base, paths, checksums

    def _list_local(self, cache_path: Path) -> tuple[Path, list[Path], dict[str, str]]:
        if self.root is None:
            paths = files = datasets.list_bundled_paths()
        elif self.name == "own_video":
            paths = find_clips(self.root)
            files = [file for clip in paths for file in list_clip_files(clip)]
        else:
            paths = files = (
                find_images(self.root) if self.name == "own_images" else [Path(self.root)]
            )
        root = Path(self.root or paths[0])
        base = root if root.is_dir() else root.parent
        names = [file.relative_to(base).as_posix() for file in files]
        return base, paths, dict(zip(names, hash_files(files, cache_path), strict=True))
