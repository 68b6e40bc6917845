"""The model file: one ``.npz`` without pickles, which ``docs/model-format.md`` specifies."""

import json
from typing import TYPE_CHECKING, Any
from zipfile import ZipFile

import numpy as np
from numpy.lib.npyio import NpzFile

import scenestats
from scenestats.errors import InputError
from scenestats.io.files import PathLike, open_input, write_arrays
from scenestats.models.options import validate_option
from scenestats.models.registry import ESTIMATORS, find_entry
from scenestats.potentials.base import PROBE_RESPONSES, Potential

if TYPE_CHECKING:
    from scenestats.models.base import Estimator

FORMAT_VERSION = 2
MAX_BYTES = 2**32


def save_model(model: "Estimator", path: PathLike) -> None:
    """Write the options of ``model``, and every attribute that ends in an underscore."""
    if (entry := find_entry(type(model))) is None:
        raise InputError(f"{type(model).__name__} cannot be saved without an entry in ESTIMATORS")
    options, learned = model.get_params(), model.get_learned_attributes()
    if not isinstance(options.get("random_state"), int):
        options["random_state"] = None
    if isinstance(potential := options.get("potential"), Potential):  # code is never stored
        del options["potential"]
        learned["potential_values"] = potential.compute_value(PROBE_RESPONSES)
    for name, value in options.items():
        validate_option(type(model), name, value)
        if not isinstance(value, str | int | float | None):
            raise InputError(f"{name}={value!r} is an object, which a model file cannot store")
    header = {
        "format_version": FORMAT_VERSION,
        "package_version": scenestats.__version__,
        "kind": entry.kind,
        "options": options,
        "potential": model.potential_name,
        "learned": sorted(model.get_learned_attributes()),
    }
    write_arrays(path, header=json.dumps(header), **learned)


def load(path: PathLike, *, potential: Potential | None = None) -> Any:
    """Read an estimator that ``save`` wrote. The file cannot execute code.

    A model with a user's own ``potential`` needs that object again, and checks its values.
    """
    with open_input(path, "a scenestats model") as path, path.open("rb") as stream:
        if sum(member.file_size for member in ZipFile(stream).infolist()) > MAX_BYTES:
            raise InputError(f"{path} decompresses to over 4 GB, the limit for a model; replace it")
        file = NpzFile(stream, allow_pickle=False)
        if "header" not in file:
            raise InputError(f"{path} is not a scenestats model; give a file that `fit` wrote")
        header = json.loads(file["header"].item())
        if header["format_version"] > FORMAT_VERSION:
            raise InputError(
                f"{path} has model format {header['format_version']} and this scenestats "
                f"reads up to {FORMAT_VERSION}; upgrade scenestats"
            )
        if "potential_values" in file:
            values = (
                potential.compute_value(PROBE_RESPONSES)
                if isinstance(potential, Potential)
                else np.nan
            )
            if not np.allclose(values, file["potential_values"]):
                raise InputError(
                    f"{path} was fitted with the potential {header['potential']!r}, whose code it "
                    "does not store; pass an equal object to scenestats.load(path, potential=...)"
                )
            header["options"]["potential"] = potential
        elif potential is not None:
            raise InputError(f"{path} has a built-in potential; omit potential=")
        try:
            return _create_model(header, file)
        except InputError as error:
            raise InputError(f"{path} is a damaged model file: {error}") from error


def _create_model(header: dict[str, Any], file: NpzFile) -> "Estimator":
    model = ESTIMATORS[header["kind"]].get_class()()
    options = header["options"]
    if header["format_version"] == 1:
        options = _migrate_format_1(options, header["kind"])
    for name in header["learned"]:
        if not name.endswith("_") or name.startswith("_"):
            raise InputError(f"{name} is not the name of a learned attribute")
        setattr(model, name, np.asarray(file[name]))
    for name, value in model.set_params(**options).get_params().items():
        validate_option(type(model), name, value)
    model.validate_learned_attributes()
    return model


def _migrate_format_1(options: dict[str, Any], kind: str) -> dict[str, Any]:
    """Format 1 stored any value as a flag or a seed; flags meant their truth value."""
    migrated = dict(options)
    for name in options.keys() & {"whiten", "log", "keep_flat", "unit_norm", "learn_weights"}:
        if (kind, name, options[name]) != ("MRF", "whiten", "within"):
            migrated[name] = bool(options[name])
    if type(options.get("random_state")) is not int:
        migrated["random_state"] = None
    return migrated
