"""Validation of estimator options against the types and bounds in their annotations."""

from functools import cache
from typing import Annotated, Any, get_type_hints

import numpy as np
from pydantic import Field, InstanceOf, TypeAdapter, ValidationError

from scenestats.errors import InputError

BatchSize = Annotated[int, Field(ge=1, le=100_000)]
Downscale = Annotated[float, Field(ge=1, le=1000)]
FilterCount = Annotated[int, Field(ge=1, le=20_000)]
LearningRate = Annotated[float, Field(ge=1e-9, le=10)]
SampleCount = Annotated[int, Field(ge=10, le=10_000_000)]
Seed = Annotated[int, Field(ge=0, le=2**63)]
StepCount = Annotated[int, Field(ge=1, le=10_000_000)]
Tolerance = Annotated[float, Field(ge=0, le=1)]
RandomState = Seed | InstanceOf[np.random.Generator] | InstanceOf[np.random.RandomState] | None


def get_option_type(estimator_class: type, name: str) -> Any:
    """Return the annotation of an option, with its bounds, for reuse in a pydantic model."""
    return _get_annotations(estimator_class)[name]


def validate_option(estimator_class: type, name: str, value: object, *, strict: bool = True) -> Any:
    """Return ``value`` if it is valid, or raise ``InputError``.

    With ``strict=False``, text is converted to the option's type.
    """
    adapter = _create_adapter(get_option_type(estimator_class, name))
    try:
        return adapter.validate_python(value, strict=strict)
    except ValidationError as error:
        conditions = (e["msg"].removeprefix("Input should be ") for e in error.errors())
        shown = " ".join(repr(value).split())[:80]
        raise InputError(f"{name}={shown} must be {' or '.join(conditions)}") from None


@cache
def _get_annotations(estimator_class: type) -> dict[str, Any]:
    return get_type_hints(estimator_class, include_extras=True)


@cache
def _create_adapter(annotation: Any) -> TypeAdapter:
    return TypeAdapter(annotation, config={"arbitrary_types_allowed": True})
