"""Options common to the commands, and logging and progress bars on standard error."""

import logging
import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer

logger = logging.getLogger("scenestats")


def _configure_logging(quiet: bool) -> bool:
    logger.handlers = [logging.StreamHandler()]
    logger.setLevel(logging.WARNING if quiet else logging.INFO)
    logging.getLogger("tifffile").disabled = True  # A damaged file is reported once, by its reader.
    warnings.formatwarning = lambda message, *_, **__: f"Warning: {message}\n"
    return quiet


Output = Annotated[Path, typer.Option("--output", "-o", help="The file to write.")]
Seed = Annotated[int, typer.Option(min=0, help="The same seed gives the same result.")]
Quiet = Annotated[
    bool,
    typer.Option(
        "--quiet", "-q", callback=_configure_logging, help="Print only warnings and errors."
    ),
]


@contextmanager
def show_progress(label: str) -> Iterator[Callable[[int, int], None]]:
    """Yield a ``progress(completed, total)`` callback. Its bar appears at the first call."""
    from tqdm import tqdm

    bar = None

    def report_progress(completed: int, total: int) -> None:
        nonlocal bar
        if bar is None:
            bar = tqdm(
                desc=label,
                initial=completed,
                total=total,
                bar_format="{l_bar}{bar}| {n}/{total}, {elapsed} elapsed, {remaining} remaining",
                mininterval=0.1 if sys.stderr.isatty() else 5,
                disable=not logger.isEnabledFor(logging.INFO),
            )
        bar.total = total
        bar.update(completed - bar.n)
        if completed == total:
            bar.close()

    try:
        yield report_progress
    finally:
        if bar is not None:
            bar.close()
