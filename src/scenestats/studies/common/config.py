"""The base class and the value types shared by the sections of ``config.yaml``."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, TypeVar

import yaml
from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, field_validator

from scenestats.errors import InputError

T = TypeVar("T")


def _resolve_existing_path(path: Path) -> Path:
    path = path.expanduser().absolute()
    if not path.exists():
        raise ValueError("give a path that exists")
    return path


def _convert_to_text(value: Any) -> Any:
    """Undo YAML's parsing of a name such as 2024 as an integer."""
    return str(value) if type(value) is int else value


UserPath = Annotated[
    Path, AfterValidator(_resolve_existing_path), BeforeValidator(_convert_to_text)
]
Name = Annotated[str, Field(pattern=r"^\w[\w.-]{0,63}$"), BeforeValidator(_convert_to_text)]
Seeds = Annotated[int, Field(ge=1, le=1000)]


def reject_duplicates(values: list[Any]) -> list[Any]:
    for index, value in enumerate(values):
        if value in values[:index]:
            raise ValueError(f"remove the duplicate value {value!r}")
    return values


def reject_duplicate_keys(path: Path) -> None:
    """Raise ``InputError`` if a mapping in a YAML file repeats a key; parsers keep the last."""
    pending, visited = [yaml.compose(path.read_bytes(), yaml.SafeLoader)], set()
    while pending:
        if not isinstance(node := pending.pop(), yaml.MappingNode) or node in visited:
            continue
        visited.add(node)  # an alias repeats a node
        names = set()
        for key, value in node.value:
            if str(key.value) in names:
                line = key.start_mark.line + 1
                raise InputError(f"{path}, line {line}: remove the duplicate key {key.value!r}")
            names.add(str(key.value))
            pending.append(value)


UniqueList = Annotated[list[T], Field(min_length=1), AfterValidator(reject_duplicates)]


class Settings(BaseModel):
    """An immutable config section that rejects unknown keys."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    @field_validator("*", mode="wrap")
    @classmethod
    def _reject_boolean_numbers(cls, value: Any, handler: Callable[[Any], Any]) -> Any:
        """YAML parses ``yes`` and ``on`` as true, which pydantic would convert to 1."""
        result = handler(value)
        if _count_booleans(result) < _count_booleans(value):
            raise ValueError("give a number instead of a boolean")
        return result


def _count_booleans(value: Any) -> int:
    return sum(isinstance(item, bool) for item in (value if isinstance(value, list) else [value]))
