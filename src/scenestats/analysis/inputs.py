"""Convert the inputs that the analyses and plots accept: models, arrays and groups of runs."""

from collections.abc import Hashable, Iterator, Mapping, ValuesView
from typing import Any, Literal, get_args

import numpy as np
import pandas as pd

from scenestats.errors import InputError
from scenestats.io.filter_banks import arrange_filters
from scenestats.models.registry import find_entry

View = Literal["filters", "receptive-fields", "basis"]
MAX_SIDE, MAX_FILTERS, MAX_VALUES = 256, 1_000_000, 250_000_000


def is_model(source: Any) -> bool:
    """Whether ``source`` is an estimator."""
    return hasattr(source, "check_fitted")


def get_filters(source: Any, view: View = "filters", **axis_options: Any) -> np.ndarray:
    """The filters of a model or an array, as ``(n, frames, rows, columns, channels)``.

    ``view`` selects a model's attribute. ``axis_options`` are the ``layout``, ``order`` and
    ``extra_axis`` of :func:`~scenestats.io.filter_banks.arrange_filters`, for an array.
    """
    if view not in get_args(View):
        raise InputError(f"view={view!r} must be one of {', '.join(get_args(View))}")
    if is_model(source):
        source.check_fitted()
        attribute = f"{view.replace('-', '_')}_"
        if not hasattr(source, attribute):
            raise InputError(f"a model of kind {type(source).__name__} has no {view}")
        array = getattr(source, attribute)
        if array.ndim == 4:
            array = array[:, None] if source.get_params().get("color") else array[..., None]
        filters = arrange_filters(array, layout="first")
    elif view != "filters":
        raise InputError(f"view={view!r} needs a model; an array of filters has only one view")
    else:
        filters = arrange_filters(source, **axis_options)
    if len(filters) > MAX_FILTERS or max(filters.shape[1:]) > MAX_SIDE or filters.size > MAX_VALUES:
        raise InputError(
            f"the filters have shape {filters.squeeze().shape}; give at most {MAX_FILTERS:,} "
            f"filters with sides of at most {MAX_SIDE}, and {MAX_VALUES:,} values in all"
        )
    return filters


def normalise_filters(filters: np.ndarray) -> np.ndarray:
    """Scale each filter to a largest magnitude of 1. A filter that is not finite becomes zero."""
    axes = tuple(range(1, filters.ndim))
    filters = np.where(np.isfinite(filters).all(axes, keepdims=True), filters, 0).astype(float)
    max_magnitudes = np.abs(filters).max(axes, keepdims=True)
    return filters / np.where(max_magnitudes > 0, max_magnitudes, 1)


def group_runs(groups: Any) -> dict[Hashable, list[Any]]:
    """Convert ``groups`` to a list of runs for each label.

    A run is a model, an array or a table. A table with a ``run`` or ``seed`` column holds one
    run for each value. Models without labels are grouped by kind; other input that is not a
    mapping is one group with an empty label.
    """
    if not isinstance(groups, Mapping):
        items, groups = _as_list(groups), {}
        for item in items:
            entry = find_entry(type(item))
            groups.setdefault(entry.label if entry else "", []).append(item)
    result = {}
    for label, group in groups.items():
        result[label] = [run for item in _as_list(group) for run in _split_runs(item)]
        if not result[label]:
            raise InputError(f"group {label!r} is empty; give at least one model or table")
    if not result:
        raise InputError("groups is empty; give a mapping from labels to models or tables")
    return result


def check_columns(table: pd.DataFrame, *names: str) -> None:
    """Raise ``InputError`` unless ``table`` has a numeric column for each of ``names``."""
    columns = table.select_dtypes(["number", "bool"]).columns
    for name in names:
        if name not in columns:
            available = ", ".join(map(str, columns))
            raise InputError(f"the table has no numeric column {name!r}; it has {available}")


def _as_list(group: Any) -> list[Any]:
    return list(group) if isinstance(group, list | tuple | Iterator | ValuesView) else [group]


def _split_runs(item: Any) -> list[Any]:
    if isinstance(item, pd.DataFrame) and (keys := [k for k in ("run", "seed") if k in item]):
        return [rows for _, rows in item.groupby(keys, dropna=False)]
    return [item]
