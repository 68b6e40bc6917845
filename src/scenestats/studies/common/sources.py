"""A verified list of input files, which the workflow's jobs receive instead of the files."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain, islice
from pathlib import Path
from typing import Any, Self

import numpy as np

from scenestats.io.files import PathLike
from scenestats.io.images import iter_images
from scenestats.io.video import iter_frames
from scenestats.studies.common.listing import ROOT_SUFFIX, SourceConfig

FRAME_STRIDE = 10  # adjacent frames are nearly the same still image


@dataclass(frozen=True)
class Source:
    name: str  # a public data set, or bundled, own_images, own_video or own_sound
    paths: list[str]  # the image or sound files, or the clips
    checksums: dict[str, str]  # by each file's path inside the data set
    downscale: float = 1
    log: bool = False

    @classmethod
    def from_config(cls, config: SourceConfig, cache_path: Path) -> Self:
        """List the source's files. ``cache_path`` is the cache of their checksums."""
        return cls._from_listing(*config.list_files(cache_path))

    @classmethod
    def load(cls, path: PathLike) -> Self:
        """Read a listing that :meth:`SourceConfig.record_listing` wrote."""
        files = Path(path).with_suffix(ROOT_SUFFIX), Path(path)
        return cls._from_listing(*(json.loads(file.read_bytes()) for file in files))

    @classmethod
    def _from_listing(cls, base: PathLike, listing: dict[str, Any]) -> Self:
        source = cls(**listing)
        return replace(source, paths=[str(Path(base, path)) for path in source.paths])

    def iter_images(
        self, min_size: int = 1, *, mask_transparent: bool = False
    ) -> Iterator[np.ndarray]:
        """Yield the still images; for video, every ``FRAME_STRIDE``-th frame."""
        options: dict[str, Any] = {"downscale": self.downscale, "log": self.log}
        options["mask_transparent"] = mask_transparent
        if self.name != "own_video":
            return iter_images(self.paths, min_size=min_size, **options)
        clips = (iter_frames(clip, min_size=min_size, **options) for clip in self.paths)
        return chain.from_iterable(islice(frames, 0, None, FRAME_STRIDE) for frames in clips)
