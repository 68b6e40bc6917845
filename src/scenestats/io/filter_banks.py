"""Interpret the axes of an array of filters, from Python or from another tool's file.

An axis order is spelled with ``n`` for filters, ``t`` for frames, ``y`` for rows, ``x`` for
columns, ``c`` for colour channels and ``p`` for flattened pixels.
"""

import math
from typing import Any, Literal, get_args

import numpy as np

from scenestats.errors import InputError
from scenestats.io.arrays import read_array
from scenestats.io.files import PathLike

Layout = Literal["first", "last", "single"]
Order = Literal["row", "column"]
ExtraAxis = Literal["color", "time"]

AXIS_ORDERS = ("yx", "np", "pn", "nyx", "yxn", "nyxc", "ncyx", "ntyx", "yxcn", "yxtn", "ntyxc")
NATIVE_ORDERS = ("nyx", "nyxc", "ntyx", "ntyxc")  # those of the estimators' attributes
MIN_FLATTENED_PIXELS = 25  # in Python, a smaller 2-D array is one filter
MAX_ASPECT_RATIO = 2  # a more elongated filter is never assumed


def arrange_filters(
    filters: Any,
    *,
    layout: Layout | None = None,
    order: Order | None = None,
    extra_axis: ExtraAxis | None = None,
    path: PathLike | None = None,
) -> np.ndarray:
    """Return ``filters`` as ``(n, frames, rows, columns, channels)``.

    ``layout`` is the axis that indexes the filters, or "single" for one 2-D filter. ``order``
    is how filters were flattened: by "row" (NumPy) or by "column" (MATLAB). ``extra_axis`` is
    the meaning of the fourth axis. ``InputError`` asks for each of them that the shape leaves
    ambiguous. An array that was not read from a ``path`` is in the estimators' axis order if
    that fits at least as well as any other.
    """
    subject = "the array of filters" if path is None else str(path)
    for name, value, choices in (
        ("layout", layout, get_args(Layout)),
        ("order", order, get_args(Order)),
        ("extra_axis", extra_axis, get_args(ExtraAxis)),
    ):
        if not (value is None or (isinstance(value, str) and value in choices)):
            raise InputError(f"{name}={value!r} must be one of {', '.join(choices)}")
    try:
        array = np.asarray(filters)
    except ValueError as error:
        raise InputError("the filters have different shapes; give one shape for all") from error
    if array.dtype.kind not in "iuf":
        raise InputError(f"{subject} holds {array.dtype} values; give real numbers")

    candidates = [
        axes
        for axes in AXIS_ORDERS
        if _is_valid_order(axes, array.shape)
        and layout in (None, _get_layout(axes))
        and (order is None or array.ndim != 2 or "p" in axes)
        and (extra_axis is None or array.ndim != 4 or ("t" in axes) == (extra_axis == "time"))
    ]
    if not candidates:
        given = {"layout": layout, "order": order, "extra_axis": extra_axis}
        options = "".join(f", with {name}={value}" for name, value in given.items() if value)
        raise InputError(
            f"{subject} has shape {array.shape}{options}; give filters of at least 2×2 as "
            "(n, rows, columns), (n, size²), (n, rows, columns, 3) or (n, frames, rows, columns)"
        )
    candidates = _select_plausible_orders(candidates, array.shape, prefer_native=path is None)
    if questions := _list_questions(candidates, order, as_flags=path is not None):
        raise InputError(
            f"{subject} has shape {array.shape}, which is ambiguous; say {' and '.join(questions)}"
        )
    return _transpose_to_canonical(array, candidates[0], order)


def read_filter_bank(path: PathLike, *, variable: str | None = None, **options: Any) -> np.ndarray:
    """Read a ``.npy`` or ``.mat`` file, and apply :func:`arrange_filters` with ``options``."""
    return arrange_filters(read_array(path, variable), path=path, **options)


def _get_layout(axes: str) -> str:
    return "first" if axes[0] == "n" else "last" if axes[-1] == "n" else "single"


def _is_valid_order(axes: str, shape: tuple[int, ...]) -> bool:
    if len(axes) != len(shape):
        return False
    sizes = {"y": 2, "x": 2, "p": 4, "c": 1} | dict(zip(axes, shape, strict=True))
    return (
        min(sizes["y"], sizes["x"], sizes["p"]) >= 2
        and math.isqrt(sizes["p"]) ** 2 == sizes["p"]
        and sizes["c"] in (1, 3)
        and 0 not in shape
        and not (len(axes) == 4 and sizes.get("t") == 1)  # the same array as with one channel
    )


def _select_plausible_orders(
    candidates: list[str], shape: tuple[int, ...], *, prefer_native: bool
) -> list[str]:
    """Prefer square filters, then the estimators' own axis order if ``prefer_native``."""
    if len(shape) == 2:
        is_single = prefer_native and "yx" in candidates and max(shape) < MIN_FLATTENED_PIXELS
        return ["yx"] if is_single else candidates
    sides = {axes: sorted(shape[axes.index(axis)] for axis in "yx") for axes in candidates}
    square = [axes for axes, (short, long) in sides.items() if short == long]
    if not prefer_native:
        return square or candidates
    if square:
        return [axes for axes in square if axes in NATIVE_ORDERS] or square
    compact = [axes for axes, (short, long) in sides.items() if long <= MAX_ASPECT_RATIO * short]
    return compact if len(compact) == 1 and compact[0] in NATIVE_ORDERS else candidates


def _list_questions(candidates: list[str], order: Order | None, *, as_flags: bool) -> list[str]:
    def format_option(name: str) -> str:
        return f"--{name.replace('_', '-')} " if as_flags else f"{name}="

    layouts = list(dict.fromkeys(map(_get_layout, candidates)))
    questions = []
    if len(layouts) > 1:
        choices = " or ".join(sorted(layouts))
        questions.append(f"which axis indexes the filters ({format_option('layout')}{choices})")
    if order is None and any("p" in axes for axes in candidates):
        condition = ", unless it is a single filter" if "yx" in candidates else ""
        choices = f"{format_option('order')}row for NumPy, column for MATLAB"
        questions.append(f"how each was flattened{condition} ({choices})")
    if len({"t" in axes for axes in candidates}) > 1:
        questions.append(f"what the fourth axis is ({format_option('extra_axis')}color or time)")
    if len(candidates) > 1 and not questions:
        questions.append("which axis is colour, by giving shape (n, 1, rows, columns, 3)")
    return questions


def _transpose_to_canonical(array: np.ndarray, axes: str, order: Order | None) -> np.ndarray:
    if "p" in axes:
        array = np.moveaxis(array, axes.index("n"), 0)
        array = array.reshape(len(array), math.isqrt(array.shape[1]), -1)
        axes = "nxy" if order == "column" else "nyx"
    axes += "".join(axis for axis in "ntyxc" if axis not in axes)
    array = array.reshape(array.shape + (1,) * (5 - array.ndim))
    return array.transpose([axes.index(axis) for axis in "ntyxc"])
