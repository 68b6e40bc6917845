"""The results of one job of the bubbles chapter: table rows, and arrays for the figures."""

import warnings
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from PIL import Image

from scenestats.errors import ConvergenceWarning
from scenestats.io.files import PathLike, write_arrays, write_atomically, write_table

COLUMNS = ["topic", "subject", "measure", "x", "value"]


@dataclass
class ExperimentResults:
    seed: int
    rows: list[tuple[str, str, str, float, float]] = field(default_factory=list)
    arrays: dict[str, Any] = field(default_factory=dict)

    def add_measures(
        self, topic: str, subject: str, measures: Mapping[str, Any], x: float = np.nan
    ) -> None:
        """Record scalar ``measures`` at ``x``. A ``pd.Series`` is a curve, indexed by x."""
        for measure, value in measures.items():
            points = value.items() if isinstance(value, pd.Series) else [(x, value)]
            self.rows += [(topic, subject, measure, point, float(y)) for point, y in points]

    @contextmanager
    def record_convergence(self, subject: str) -> Iterator[None]:
        """Record whether all fits inside the block converge, and pass their warnings on."""
        with warnings.catch_warnings(record=True, action="always") as caught:
            yield
        assert caught is not None
        converged = not any(issubclass(w.category, ConvergenceWarning) for w in caught)
        self.add_measures("fits", subject, {"converged": converged})
        for warning in caught:
            warnings.warn(warning.message, stacklevel=3)

    def save(self, measures: PathLike, arrays: PathLike) -> None:
        write_table(measures, pd.DataFrame(self.rows, columns=COLUMNS).assign(seed=self.seed))
        write_arrays(arrays, **self.arrays)


def load_results(
    tables: Iterable[PathLike], examples: Iterable[PathLike]
) -> tuple[pd.DataFrame, dict[str, np.ndarray]]:
    """Concatenate saved results into one table and one set of arrays."""
    arrays: dict[str, np.ndarray] = {}
    for path in examples:
        with np.load(path) as file:
            arrays |= file
    return pd.concat(map(pd.read_csv, tables), ignore_index=True), arrays


def select_by_prefix(arrays: Mapping[str, np.ndarray], prefix: str) -> dict[str, np.ndarray]:
    """Return the arrays named ``<prefix>/<name>``, keyed by name."""
    start = f"{prefix}/"
    return {key.removeprefix(start): arrays[key] for key in arrays if key.startswith(start)}


def write_movie(path: PathLike, movie: np.ndarray) -> None:
    """Write signed frames (n, rows, columns) as a looping GIF, enlarged, with grey for zero."""
    levels = (movie / np.quantile(np.abs(movie), 0.995)).clip(-1, 1) * 127 + 128
    first, *rest = map(Image.fromarray, levels.astype(np.uint8).repeat(8, 1).repeat(8, 2))
    with write_atomically(path) as temporary_path:
        first.save(temporary_path, save_all=True, append_images=rest, duration=120, loop=0)
