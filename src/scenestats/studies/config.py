"""The workflow's configuration, validated as a whole before any job runs."""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import (
    Field,
    ValidationError,
    ValidationInfo,
    field_validator,
    model_validator,
)

from scenestats.errors import InputError
from scenestats.models.options import Downscale
from scenestats.studies.bubbles.config import BubblesSettings
from scenestats.studies.common.chapter import Chapter
from scenestats.studies.common.config import Name, Seeds, Settings, UniqueList, UserPath
from scenestats.studies.common.listing import SourceConfig
from scenestats.studies.density.config import DensitySettings
from scenestats.studies.experiments.config import ExperimentSettings
from scenestats.studies.mrf.config import MRFSettings
from scenestats.studies.restoration.config import PriorSettings, RestorationSettings

TEXT_KEYS = ("study", "name", "chapters", "data_dir", "images", "video", "sound")
RESERVED_NAMES = ("published", "redrawn", "prior")  # directories of results/ that hold no run


class Study(Settings):
    data: Literal["bundled", "public"]
    seeds: Seeds
    mrf: MRFSettings
    bubbles: BubblesSettings
    restoration: RestorationSettings
    density: DensitySettings = DensitySettings()


class Config(Settings):
    study: Name
    name: Name | None
    seeds: Seeds | None
    chapters: UniqueList[str] | None = None
    data_dir: UserPath | None
    images: UserPath | None
    video: UserPath | None
    sound: UserPath | None
    downscale: Downscale
    log: bool
    keep_flat: bool
    device: Literal["cpu", "cuda"]
    prior: PriorSettings = PriorSettings()
    studies: dict[Name, Study]
    experiments: dict[Name, ExperimentSettings] = Field(default_factory=dict)

    @field_validator(*TEXT_KEYS, mode="before")
    @classmethod
    def _convert_blank_to_none(cls, value: Any) -> Any:
        return None if value in ("", "null") else value

    @field_validator("chapters", mode="before")
    @classmethod
    def _split_names(cls, value: Any) -> Any:
        is_text = isinstance(value, str) and value not in ("", "null")
        return re.findall(r"[^][,\s]+", value) if is_text else value

    @field_validator("experiments", mode="before")
    @classmethod
    def _apply_seed_override(cls, value: Any, info: ValidationInfo) -> Any:
        if not (info.data.get("seeds") and isinstance(value, dict)):
            return {} if value is None else value
        override = {"seeds": info.data["seeds"]}
        return {k: v | override if isinstance(v, dict) else v for k, v in value.items()}

    @model_validator(mode="after")
    def _check_consistency(self) -> Self:
        if self.study not in self.studies or self.study.casefold() in RESERVED_NAMES:
            raise ValueError(f"study is {self.study!r}; give one of {', '.join(self.studies)}")
        reserved = {name.casefold() for name in (*RESERVED_NAMES, *self.studies)}
        if self.name and self.name.casefold() in reserved:
            raise ValueError(f"name is {self.name!r}, which is reserved; choose another")
        for name in self.experiments:
            if name.casefold() in {*reserved, "own", self.run_name.casefold()}:
                raise ValueError(f"the experiment name {name!r} is reserved or in use; rename it")
            reserved.add(name.casefold())
        if self.data != "own" and (self.downscale != 1 or self.log):
            raise ValueError("downscale and log are for your own data; add images= or video=")
        if self.data == "public" and self.sound:
            raise ValueError(f"the {self.study} study has its own sounds; leave out sound=")
        return self

    @classmethod
    def parse(cls, values: Mapping[str, Any], arguments: Iterable[str] = ()) -> "Config":
        """Validate ``values``, and raise the first error as a one-line ``InputError``.

        Names and paths are read verbatim from the ``key=value`` command-line ``arguments``,
        because Snakemake parses ``2024.10`` as a number and truncates ``trip #2``.
        """
        verbatim = dict(argument.split("=", 1) for argument in arguments)
        texts = {key: verbatim[key] for key in TEXT_KEYS if key in verbatim}
        try:
            return cls.model_validate({**values, **texts})
        except ValidationError as error:
            detail = min(error.errors(), key=lambda detail: detail["type"] != "extra_forbidden")
            key, message = ".".join(map(str, detail["loc"])), detail["msg"]
            remedy = {
                "extra_forbidden": "there is no such key, so check its spelling",
                "string_pattern_mismatch": "use up to 64 letters, digits, '_', '.' or '-'",
            }.get(detail["type"], message.removeprefix("Value error, "))
            value = "" if isinstance(detail["input"], dict) else f" is {detail['input']!r}"
            raise InputError(f"config: {key}{value}; {remedy}" if key else remedy) from None

    @property
    def selected_study(self) -> Study:
        """The study to run, with the top-level ``seeds`` if it is set."""
        study = self.studies[self.study]
        return study.model_copy(update={"seeds": self.seeds or study.seeds})

    @property
    def data(self) -> Literal["bundled", "public", "own"]:
        return "own" if self.images or self.video else self.selected_study.data

    @property
    def run_name(self) -> str:
        return self.name or ("own" if self.data == "own" else self.study)

    def dump_resolved(self, chapter: str | None = None) -> dict[str, Any]:
        """Return the values in effect, with each path reduced to its base name for privacy.

        With ``chapter``, omit the settings of the other chapters except for those of the MRF
        chapter, whose data sets and models all chapters use.
        """
        values = self.model_dump(
            exclude={"studies", "seeds", "chapters", "data_dir", "experiments", "prior"}
        )
        values = {k: v.name if isinstance(v, Path) else v for k, v in values.items()}
        sections = {"seeds", "mrf", chapter} if chapter else None
        values |= self.selected_study.model_dump(include=sections)
        return values | {"name": self.run_name, "data": self.data}

    def select_chapters(self, available: list[Chapter]) -> list[Chapter]:
        """Return the ``available`` chapters that the key ``chapters`` names; all if it is unset."""
        names = [chapter.name for chapter in available]
        if unknown := [name for name in self.chapters or () if name not in names]:
            raise InputError(f"config: chapters has {unknown[0]!r}; give any of {', '.join(names)}")
        return [chapter for chapter in available if chapter.name in (self.chapters or names)]

    def select_image_source(self, public_name: str) -> str:
        """Return the source of still images; ``public_name`` is that of a study of public data."""
        own_name = "own_images" if self.images else "own_video"
        return {"own": own_name, "bundled": "bundled", "public": public_name}[self.data]

    def get_source(self, run: str, name: str) -> SourceConfig:
        """Return the location and the read options of the source ``name`` in ``results/<run>``."""
        if run in self.experiments:
            return self.experiments[run].get_source(name, self.data_dir)
        if self.name and self.data != "own":
            raise InputError(f"name={self.name} is for your own data; add images=DIR or video=PATH")
        own_roots = {"own_images": self.images, "own_video": self.video, "own_sound": self.sound}
        root = (own_roots | {"bundled": None}).get(name, self.data_dir)
        source = SourceConfig(name, str(root) if root else None)
        if name.startswith("own_") and name == self.select_image_source(name):
            return source._replace(downscale=self.downscale, log=self.log)
        return source
