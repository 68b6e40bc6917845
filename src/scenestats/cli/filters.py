"""The commands that analyse filters: ``gabors``, ``show`` and ``responses``."""

from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument, Option

import scenestats as ss
from scenestats.cli.console import Output, Quiet, logger
from scenestats.errors import InputError
from scenestats.io.files import check_output, write_array, write_table

FIGURE_SUFFIXES = (".png", ".pdf", ".svg")

Bank = Annotated[Path, Argument(help="A model, or another tool's filters as .npy or .mat.")]
View = Annotated[
    Literal["filters", "receptive-fields", "basis"],
    Option(help="Filters act on the whitened image, and receptive fields on pixels."),
]
Layout = Annotated[
    Literal["first", "last", "single"] | None,
    Option(help=".npy, .mat: the axis that indexes the filters; single for one 2-D filter."),
]
ExtraAxis = Annotated[
    Literal["color", "time"] | None, Option(help=".npy, .mat: the meaning of a fourth axis.")
]
Order = Annotated[
    Literal["row", "column"] | None,
    Option(help=".npy, .mat: how filters were flattened; NumPy is row, MATLAB is column."),
]
Variable = Annotated[str | None, Option(help=".mat: the variable that holds the filters.")]


def gabors(
    bank: Bank,
    output: Output,
    view: View = "filters",
    layout: Layout = None,
    order: Order = None,
    extra_axis: ExtraAxis = None,
    variable: Variable = None,
    baseline: Annotated[bool, Option(help="Fit a constant offset where there is one.")] = True,
    quiet: Quiet = False,
) -> None:
    """Fit a Gabor function to each filter, and write a CSV table.

    The table of colour or space-time filters also has their colour or motion tuning.

    \b
    Examples:
      scenestats gabors model.npz -o gabors.csv
      scenestats gabors A.mat -o gabors.csv --layout last --order column
    """
    output = check_output(output, [bank])
    options = {"layout": layout, "order": order, "extra_axis": extra_axis, "variable": variable}
    source = read_filters(bank, view, **options)
    from scenestats.analysis.banks import tabulate_filters

    table = tabulate_filters(source, view, fit_baseline=baseline)
    write_table(output, table)
    counts = ", ".join(f"{n} {status}" for status, n in table["status"].value_counts().items())
    logger.info("Wrote %d fits to %s: %s", len(table), output, counts)


def show(
    bank: Bank,
    output: Output,
    view: View = "filters",
    layout: Layout = None,
    order: Order = None,
    extra_axis: ExtraAxis = None,
    variable: Variable = None,
    quiet: Quiet = False,
) -> None:
    """Draw the filters as a mosaic, in PNG, PDF or SVG.

    Space-time filters are drawn as strips of frames, or animated in a .gif file.

    \b
    Examples:
      scenestats show model.npz -o filters.png
      scenestats show model.npz -o basis.pdf --view basis
      scenestats show motion.npz -o filters.gif
    """
    output = check_figure_output(output, [bank], (*FIGURE_SUFFIXES, ".gif"))
    options = {"layout": layout, "order": order, "extra_axis": extra_axis, "variable": variable}
    source = read_filters(bank, view, **options)
    if output.suffix.lower() == ".gif":
        ss.plots.save_animation(source, output, view=view)
    else:
        ss.plots.save_figure(ss.plots.plot_filters(source, view=view), output)
    logger.info("Drew %d filters in %s", len(getattr(source, "filters_", source)), output)


def responses(
    model: Annotated[Path, Argument(help="A model written by fit.")],
    stimulus: Annotated[Path, Argument(help="An image, or a clip for a model of clips.")],
    output: Output,
    standardise: Annotated[
        bool, Option(help="Give the image zero mean and unit variance, as in training.")
    ] = True,
    downscale: Annotated[
        float | None,
        Option(help="Divide the stimulus's sides by this; by default, as in training."),
    ] = None,
    quiet: Quiet = False,
) -> None:
    """Write each filter's responses to an image as a .npy array.

    The array is (filters, rows, columns), over the positions where a receptive field fits.
    A clip adds a first axis for its frames. The stimulus is preprocessed as the training
    input was; give --downscale 1 for one that is drawn at the model's scale.

    \b
    Examples:
      scenestats responses model.npz stimulus.png -o responses.npy
      scenestats responses model.npz grating.png -o responses.npy --no-standardise --downscale 1
    """
    from scenestats.io.discovery import list_clip_files

    output = check_output(output, [model, *list_clip_files(stimulus)])
    fitted = _load_model(model, "filters_")
    try:
        array = fitted.transform(stimulus, standardise=standardise, downscale=downscale)
    except InputError as error:
        raise InputError(f"no responses to {stimulus}: {error}") from error
    write_array(output, array)
    logger.info("Wrote responses of shape %s to %s", array.shape, output)


def _load_model(path: Path, attribute: str) -> Any:
    """Load a model, and raise ``InputError`` if it lacks ``attribute``."""
    model = ss.load(path)
    if not hasattr(model, attribute):
        raise InputError(
            f"{path} is a model of kind {type(model).__name__}, which has no "
            f"{attribute.rstrip('_')}; give one from `scenestats fit ica`"
        )
    return model


def read_filters(path: Path, view: str, **options: Any) -> Any:
    """Load a model that has ``view``, or read another tool's array with the axis ``options``."""
    if path.suffix.lower() not in (".npy", ".mat"):
        return _load_model(path, f"{view.replace('-', '_')}_")
    from scenestats.io.filter_banks import read_filter_bank

    return read_filter_bank(path, **options)


def check_figure_output(
    path: Path, inputs: Iterable[Path], suffixes: tuple[str, ...] = FIGURE_SUFFIXES
) -> Path:
    """:func:`check_output`, which also requires one of ``suffixes``."""
    path = check_output(path, inputs)
    if path.suffix.lower() not in suffixes:
        raise InputError(f"{path} is not the name of a figure; end it with {' or '.join(suffixes)}")
    return path
