"""Captions: reStructuredText templates that quote the tables of a run.

A caption's text says how to read its figure or table, and its macro ``finding()`` says what the
run found. Snakemake's own report shows the text alone, so only the macro may call the functions
of :class:`Captions`. ``{% set claims = [...] %}`` lists the claims that the figure bears on.
"""

import re
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import docutils.core
import jinja2
import numpy as np
import pandas as pd
from markupsafe import Markup

from scenestats.studies.common.claims import compute_interval

MISSING = "–"
DOCUTILS_SETTINGS = {
    "doctitle_xform": False,
    "initial_header_level": 4,
    "halt_level": 2,
    "raw_enabled": False,
    "file_insertion_enabled": False,
}


class Caption(NamedTuple):
    title: Markup  # the bold text that opens the caption, if any
    finding: Markup
    description: Markup
    claims: Sequence[str]


def format_number(value: Any) -> str:
    """Format a float with four significant digits, and a missing value as a dash."""
    if pd.isna(value):
        return MISSING
    return f"{value:.4g}".replace("-", "−", value < 0) if isinstance(value, float) else str(value)


def format_mean(values: Any, decimals: int = 2) -> str:
    """Format a number, or the mean of several, with fixed ``decimals``."""
    mean = pd.Series(np.ravel(values), dtype=float).mean()
    return f"{mean:z,.{decimals}f}".replace("-", "−") if np.isfinite(mean) else MISSING


def format_percent(values: Any) -> str:
    """Format a fraction, or the mean of several, as a whole percentage."""
    text = format_mean(100 * np.asarray(values, float), 0)
    return text if text == MISSING else f"{text}%"


def format_range(values: Any, decimals: int = 2) -> str:
    """Format the smallest and the largest of ``values``, once if they round alike."""
    series = pd.Series(np.ravel(values), dtype=float)
    limits = (format_mean(limit, decimals) for limit in (series.min(), series.max()))
    return " to ".join(dict.fromkeys(limits))


def format_interval(values: Any, decimals: int = 2) -> str:
    """Format a mean and its 95% interval.

    ``values`` holds one value for each seed, or is a table whose first row has ``low``, ``high``
    and one of ``estimate``, ``effect`` and ``mean``.
    """
    if isinstance(values, pd.DataFrame):
        column = next(name for name in ("estimate", "effect", "mean") if name in values)
        numbers = [values[name].head(1) for name in (column, "low", "high")]
    else:
        numbers = list(compute_interval(values))
    estimate, low, high = (format_mean(number, decimals) for number in numbers)
    return estimate if low == MISSING else f"{estimate} [{low}, {high}]"


def escape_rst(value: Any) -> str:
    """Convert ``value`` to text in which reStructuredText finds no markup and no link."""
    return re.sub(r"([\\`*_|:@])", r"\\\1", re.sub(r"\s+", " ", str(value)))


class Captions:
    """Renders ``template_directory/<name>.rst`` with the tables of ``run_directory``."""

    def __init__(
        self, run_directory: Path, template_directory: Path, context: Mapping[str, Any]
    ) -> None:
        self.read_table = cache(lambda path: pd.read_csv(run_directory / path))
        self.read_arrays = cache(lambda path: dict(np.load(run_directory / path)))
        self.render = cache(self._render)
        self._environment = jinja2.Environment(
            loader=jinja2.FileSystemLoader(template_directory),
            undefined=jinja2.StrictUndefined,
            finalize=escape_rst,
        )
        formatters = (format_mean, format_percent, format_range, format_interval)
        self._environment.globals |= {f.__name__: f for f in (*formatters, self.select_rows)}
        self._environment.globals |= {"read_arrays": self.read_arrays, **context}

    def select_rows(self, path: str, **conditions: Any) -> pd.DataFrame:
        """Return the rows of a table in which each named column has the given value or values."""
        table = self.read_table(path)
        for column, value in conditions.items():
            table = table[table[column].isin(value if isinstance(value, list) else [value])]
        return table

    def _render(self, name: str) -> Caption:
        module: Any = self._environment.get_template(f"{name}.rst").make_module()
        title, description = "", str(module)
        if match := re.match(r"\s*\*\*(.+?)\*\*\s*", description, re.DOTALL):
            title, description = match[1], description[match.end() :]
        finding = " ".join(module.finding().split()) if hasattr(module, "finding") else ""
        title_html, finding_html, description_html = (
            _convert_to_html(text, name) for text in (title, finding, description)
        )
        return Caption(
            _remove_paragraph_tags(title_html),
            _remove_paragraph_tags(finding_html),
            description_html,
            getattr(module, "claims", ()),
        )


def _convert_to_html(text: str, name: str) -> Markup:
    # The empty escape keeps a leading "(a)" or "1." from starting a list.
    parts = docutils.core.publish_parts(
        "\\ " * bool(re.match(r"\(|\w+[.)] ", text)) + text,
        source_path=f"{name}.rst",
        writer="html5",
        settings_overrides=DOCUTILS_SETTINGS,
    )
    return Markup(parts["body"].strip())


def _remove_paragraph_tags(html: Markup) -> Markup:
    return Markup(str(html).removeprefix("<p>").removesuffix("</p>"))
