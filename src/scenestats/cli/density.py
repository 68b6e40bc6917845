"""The commands that use a model as a density: ``sample`` and ``evaluate``."""

import re
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import scenestats as ss
from scenestats.cli.batch import create_directory
from scenestats.cli.console import Quiet, Seed, logger, show_progress
from scenestats.cli.restoration import Prior, load_prior
from scenestats.errors import InputError
from scenestats.io.files import as_path, check_output, write_table


def sample(
    output: Annotated[
        Path, Option("--output", "-o", help="The file to write; a directory with --count.")
    ],
    size: Annotated[
        str, Option(metavar="SIDE|WIDTHxHEIGHT", help="The size in pixels, such as 320x240.")
    ] = "256",
    count: Annotated[
        int | None, Option(min=1, max=100_000, help="Write this many numbered images.")
    ] = None,
    model: Prior = None,
    seed: Seed = 0,
    quiet: Quiet = False,
) -> None:
    """Draw random images from an MRF.

    Each has a mean of mid grey, and black and white are three standard deviations away. With
    --count, -o stimuli/ writes stimuli/sample_1.png and so on, and -o noise.tif writes noise_1.tif.

    \b
    Examples:
      scenestats sample -o stimulus.png --size 256 --seed 1
      scenestats sample -o stimuli/ --size 320x240 --count 20 --model pooled.npz
    """
    import numpy as np

    from scenestats.io.encoding import check_output_format, write_image
    from scenestats.io.pixels import as_stored_image
    from scenestats.preprocessing.images import standardise_image
    from scenestats.sampling.fields import get_padded_shape

    get_padded_shape(shape := _parse_size(size))
    prior, rng = load_prior(model) if model else ss.default_prior(), np.random.default_rng(seed)
    paths = [check_output(path, filter(None, [model])) for path in _list_outputs(output, count)]
    check_output_format(paths[0], as_stored_image([[0.5]]))
    with show_progress("Sampling") as progress:
        for number, path in enumerate(paths, start=1):
            image = prior.sample(shape, random_state=rng)
            write_image(path, as_stored_image(0.5 + standardise_image(image) / 6))
            if len(paths) > 1:
                progress(number, len(paths))
    logger.info("Wrote %s", f"{paths[0]} to {paths[-1].name}" if paths[1:] else paths[0])


def evaluate(
    models: Annotated[list[Path], Argument(help="Models from `fit` mrf, ica, fastica or mixture.")],
    images: Annotated[
        list[Path], Option(help="A test image or directory that no model saw; may be repeated.")
    ],
    output: Annotated[
        Path | None, Option("--output", "-o", help="Also write the table to this CSV file.")
    ] = None,
    tol: Annotated[float, Option(help="The largest gap between the bounds, in bits.")] = 0.02,
    max_temperatures: Annotated[int, Option(help="The longest annealing run.")] = 4000,
    seed: Seed = 0,
    quiet: Quiet = False,
) -> None:
    """Compare models by their log-likelihood on test images.

    The unit is bits for each pixel of the standardised image, and higher is better. The estimate
    is empty if its lower and upper bounds did not meet.

    \b
    Example:
      scenestats evaluate pooled.npz ica.npz --images test/ -o likelihood.csv
    """
    import pandas as pd

    from scenestats.io.discovery import find_images
    from scenestats.models.density import DensityModel

    paths, fitted = find_images(images), {path: ss.load(path) for path in models}
    output = output and check_output(output, [*models, *paths])
    for path, model in fitted.items():
        if not isinstance(model, DensityModel):
            raise InputError(
                f"{path} is a {type(model).__name__}, which has no likelihood of images; give a "
                "model from `scenestats fit` mrf, ica, fastica or mixture"
            )
    if len({(model.color, model.get_pipeline().downscale or 1) for model in fitted.values()}) > 1:
        raise InputError(
            "the models differ in --color or --downscale, so they are densities of different "
            "pixels; evaluate them separately"
        )
    rows = []
    for path, model in fitted.items():
        with show_progress(f"Annealing {path.name}") as progress:
            result = model.estimate_log_likelihood(
                paths,
                tol=tol,
                max_temperatures=max_temperatures,
                random_state=seed,
                progress=progress,
            )
        names = {
            "model": str(path),
            "kind": type(model).__name__,
            "potential": model.potential_name,
        }
        rows.append(names | result._asdict())
    table = pd.DataFrame(rows)
    print(table.to_string(index=False, float_format="%.3f", na_rep=""))
    if output:
        write_table(output, table)
        logger.info("Wrote %s", output)


def _parse_size(text: str) -> tuple[int, int]:
    """Parse ``SIDE`` or ``WIDTHxHEIGHT`` as (rows, columns)."""
    if not (match := re.fullmatch(r"(\d{1,9})(?:[xX×](\d{1,9}))?", text)):
        raise InputError(f"--size {text} must be a side or WIDTHxHEIGHT, such as 256 or 320x240")
    return int(match[2] or match[1]), int(match[1])


def _list_outputs(output: Path, count: int | None) -> list[Path]:
    """Return ``output``, or ``count`` numbered paths in an existing or new directory."""
    if count is None:
        return [output]
    output = as_path(output)
    template = output / "sample.png" if output.is_dir() or not output.suffix else output
    create_directory(template.parent)
    numbers = (str(number).zfill(len(str(count))) for number in range(1, count + 1))
    return [template.with_stem(f"{template.stem}_{number}") for number in numbers]
