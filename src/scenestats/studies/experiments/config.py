"""The ``experiments`` section of the config, and the fits that it specifies."""

import math
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Self, cast

from pydantic import ConfigDict, Field, field_validator, model_validator

from scenestats.datasets.registry import BASE_URLS, get_checksums
from scenestats.models.options import Downscale, validate_option
from scenestats.models.registry import COMMANDS
from scenestats.studies.common.config import Name, Seeds, Settings, UserPath, reject_duplicates
from scenestats.studies.common.fingerprints import hash_json
from scenestats.studies.common.fits import Condition, Fit, expand_fits, expand_sweep
from scenestats.studies.common.listing import VIDEO_SOURCES, SourceConfig

if TYPE_CHECKING:
    from scenestats.models.filter_model import FilterModel

MAX_GROUPS, MAX_FITS = 100, 2000  # in one experiment; planning takes a few milliseconds a fit
MAX_NAME_LENGTH = 150  # of the options in a file name; longer ones are hashed
LIKELIHOOD_SOURCE = "likelihood+test"  # no valid label can equal it
IMAGE_DATASETS = [name for name in ("bundled", *BASE_URLS) if name not in ("foe", "sound")]


class DataSettings(Settings):
    """A set of images or clips. Plain text in the config is short for ``{path: ...}``."""

    path: UserPath | None = None
    dataset: str | None = None  # "bundled", or a public data set or one of its subdirectories
    downscale: Downscale | None = None
    log: bool | None = None
    shuffle_frames: bool = False

    @model_validator(mode="before")
    @classmethod
    def _expand_shorthand(cls, value: Any) -> Any:
        return value if isinstance(value, dict) else {"path": value}

    @model_validator(mode="after")
    def _check_location(self) -> Self:
        if (self.path is None) == (self.dataset is None):
            raise ValueError("give either path or dataset")
        if self.dataset is not None:
            name, _, subdirectory = self.dataset.partition("/")
            if name not in IMAGE_DATASETS:
                raise ValueError(f"dataset={name!r} must be one of {', '.join(IMAGE_DATASETS)}")
            files = get_checksums(name) if name in BASE_URLS else {}
            if subdirectory and not any(file.startswith(f"{subdirectory}/") for file in files):
                raise ValueError(f"the data set {name} has no subdirectory {subdirectory!r}")
        return self

    def get_source(self, data_directory: Path | None, *, is_video: bool) -> SourceConfig:
        if self.dataset is None:
            return SourceConfig("own_video" if is_video else "own_images", str(self.path))
        name, _, subdirectory = self.dataset.partition("/")
        root = str(data_directory) if data_directory and name in BASE_URLS else None
        return SourceConfig(name, root, subdirectory=subdirectory)


class ModelSettings(Settings):
    """An estimator's command name and its options. An option that is a list is a sweep."""

    model_config = ConfigDict(extra="allow")
    kind: str

    @model_validator(mode="before")
    @classmethod
    def _validate_options(cls, values: Any) -> Any:
        if not isinstance(values, dict):
            raise ValueError("give a mapping, such as {kind: ica, filter_size: 12}")
        entry = COMMANDS.get(str(values.get("kind")))
        if entry is None or not hasattr(entry.get_class(), "planar_filters"):
            kinds = (k for k, e in COMMANDS.items() if hasattr(e.get_class(), "planar_filters"))
            raise ValueError(f"kind={values.get('kind')!r} must be one of {', '.join(kinds)}")
        estimator_class, result = entry.get_class(), {"kind": entry.command}
        names = [name for name in estimator_class().get_params() if name != "random_state"]
        for name in [name for name in values if name != "kind"]:
            if name not in names:
                raise ValueError(f"unknown option {name}; give any of {', '.join(names)}")
            result[name] = _convert_option(estimator_class, name, values[name])
        return result

    @property
    def options(self) -> dict[str, Any]:
        return dict(self.model_extra or {})


def _convert_option(estimator_class: type, name: str, value: Any) -> Any:
    """Validate a value or a sweep. Text is converted, because YAML parses 1e-3 as text."""
    items = value if isinstance(value, list) else [value]
    if not items:
        raise ValueError(f"{name}=[] must have at least one value")
    items = [validate_option(estimator_class, name, v, strict=type(v) is not str) for v in items]
    try:
        return reject_duplicates(items) if isinstance(value, list) else items[0]
    except ValueError as error:
        raise ValueError(f"{name}={value}: {error}") from None


class ExperimentSettings(Settings):
    images: dict[Name, DataSettings] = Field(default_factory=dict)
    video: dict[Name, DataSettings] = Field(default_factory=dict)
    models: dict[Name, ModelSettings] = Field(min_length=1)
    seeds: Seeds = 5
    split: bool | None = None  # each seed gets a disjoint part of a set; default: if several sets
    view: Literal["filters", "receptive-fields", "basis"] = "filters"
    min_r2: float = Field(0.7, ge=0, lt=1)
    likelihood: DataSettings | None = None  # held-out images

    @field_validator("images", "video", mode="before")
    @classmethod
    def _label_single_path(cls, value: Any) -> Any:
        return {"data": value} if isinstance(value, str | int) else value

    @model_validator(mode="after")
    def _check_consistency(self) -> Self:
        if bool(self.images) == bool(self.video):
            raise ValueError("give either images or video")
        sweeps = [model.options.values() for model in self.models.values()]
        counts = (math.prod(len(v) for v in values if isinstance(v, list)) for values in sweeps)
        group_count = len(self.datasets) * sum(counts)
        if group_count > MAX_GROUPS or group_count * self.seeds > MAX_FITS:
            raise ValueError(
                f"{group_count:,} groups × {self.seeds} seeds exceed the limit of {MAX_GROUPS} "
                f"groups and {MAX_FITS:,} fits; shorten the sweeps or split the experiment"
            )
        for label, data in self.datasets.items():
            if data.dataset and (data.dataset.split("/")[0] in VIDEO_SOURCES) != bool(self.video):
                raise ValueError(f"move {label} to {'images' if self.video else 'video'}")
            if data.shuffle_frames and not self.video:
                raise ValueError(f"{label} has shuffle_frames, which is for video")
        if self.likelihood and self.likelihood.model_fields_set - {"path", "dataset"}:
            raise ValueError(
                "likelihood takes only path or dataset; each model reads it as trained"
            )
        units = set()
        for label, data in self.datasets.items():
            for condition in self._iter_conditions(data, {}):
                self._check_condition(condition, label)
                options = dict(condition.options)
                units.add((options.get("color", False), options.get("downscale") or 1))
        if self.likelihood and len(units) > 1:
            raise ValueError("likelihood requires the same color and downscale in every model")
        return self

    @property
    def datasets(self) -> dict[str, DataSettings]:
        return self.images or self.video

    @property
    def part_count(self) -> int:
        """The number of disjoint parts into which each set is split."""
        is_split = len(self.datasets) > 1 if self.split is None else self.split
        return self.seeds if is_split else 1

    def list_fits(self, defaults: Mapping[str, Any]) -> dict[str, Fit]:
        """Return every fit, keyed by ``<set>/<model>_<options>_seed<seed>``.

        Each of ``defaults`` applies to the models that have that option and do not set it. A key
        has all the options, swept or not, so that turning one into a sweep renames no file.
        """
        fits = {}
        for label, data in self.datasets.items():
            conditions = self._iter_conditions(data, defaults)
            for fit in expand_fits({label: {"set": label}}, conditions, self.seeds):
                names = sorted(self.models[fit.labels["model"]].options)
                text = "".join(f"_{name}-{fit.options[name]}" for name in names)
                text = text if len(text) <= MAX_NAME_LENGTH else f"_{hash_json(text)}"
                key = f"{label}/{fit.labels['model']}{text}_seed{fit.labels['seed']}"
                fits[key] = fit._replace(labels={"group": self._format_group(fit)} | fit.labels)
        return fits

    def get_source(self, label: str, data_directory: Path | None) -> SourceConfig:
        data = self.likelihood if label == LIKELIHOOD_SOURCE else self.datasets[label]
        assert data is not None
        return data.get_source(data_directory, is_video=bool(self.video))

    def dump_resolved(self) -> dict[str, Any]:
        """Return the settings, with each path reduced to its base name for privacy."""
        values = self.model_dump(mode="json", exclude_none=True)
        for data in (
            *values["images"].values(),
            *values["video"].values(),
            values.get("likelihood"),
        ):
            if data and "path" in data:
                data["path"] = Path(data["path"]).name
        return values | {"split": self.part_count > 1}

    def _iter_conditions(
        self, data: DataSettings, defaults: Mapping[str, Any]
    ) -> Iterator[Condition]:
        overrides = data.model_dump(include={"downscale", "log"}, exclude_none=True)
        for label, model in self.models.items():
            if names := sorted(overrides.keys() & model.options):
                raise ValueError(f"{names[0]} is set for both a data set and {label}; remove one")
            accepted = COMMANDS[model.kind].get_class()().get_params()
            options = {name: value for name, value in defaults.items() if name in accepted}
            options |= overrides | model.options
            yield from expand_sweep(model.kind, dict(sorted(options.items())), {"model": label})

    def _check_condition(self, condition: Condition, dataset_label: str) -> None:
        model = cast("FilterModel", COMMANDS[condition.kind].get_class()(**condition.options))
        label = condition.labels["model"]
        try:
            model.validate_options()
        except ValueError as error:
            raise ValueError(f"in {label}, {error}") from None
        if model.requires_clips and not self.video:
            raise ValueError(f"{label} learns from clips; list {dataset_label} under video")
        if self.video and not model.requires_clips:
            raise ValueError(f"{label} learns from still images; set n_frames, or use images")
        if self.likelihood and (self.video or not hasattr(model, "estimate_log_likelihood")):
            raise ValueError(f"{label} has no likelihood of images; remove it or likelihood")
        if self.likelihood and getattr(model, "is_dimension_reduced", False):
            raise ValueError(
                f"{label} has no likelihood, since PCA discards dimensions; set "
                f"n_components={math.prod(model.filter_shape)}, or remove likelihood"
            )
        has_basis = hasattr(type(model), "basis_") or "basis_" in model.__dataclass_fields__
        if self.view == "basis" and not has_basis:
            raise ValueError(f"{label} has no basis; remove it, or set view to filters")

    def _format_group(self, fit: Fit) -> str:
        """Name the runs that differ only in their seed, by the factors that vary."""
        labels = fit.labels
        parts = [labels["set"]] * (len(self.datasets) > 1)
        swept = [f"{k}={v}" for k, v in labels.items() if k not in ("set", "model", "seed")]
        parts += [labels["model"]] * (len(self.models) > 1 or not (parts or swept))
        return ", ".join(parts + swept)
