"""``scenestats fit``."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument, Option

import scenestats as ss
from scenestats.cli.console import Output, Quiet, logger, show_progress
from scenestats.errors import InputError
from scenestats.io.files import check_output
from scenestats.models.registry import COMMANDS

Kind = Literal[tuple(COMMANDS)]  # type: ignore[valid-type]


def fit(
    kind: Annotated[Kind, Argument(help="The model.")],  # type: ignore[valid-type]
    inputs: Annotated[
        list[Path], Argument(help="Images or directories; for bubbles or --n-frames, clips.")
    ],
    output: Output,
    n_filters: Annotated[int | None, Option(help="How many filters to learn.")] = None,
    filter_size: Annotated[int | None, Option(help="A filter's side in pixels.")] = None,
    n_components: Annotated[
        int | None, Option(help="Reduce the patches to this many principal components first.")
    ] = None,
    n_frames: Annotated[
        int | None, Option(help="Learn space-time filters of this many frames, from clips.")
    ] = None,
    color: Annotated[bool, Option("--color", help="Learn colour filters.")] = False,
    potential: Annotated[
        Literal["logcosh", "student", "pooled"] | None,
        Option(help="The potential of mrf or ica; by default logcosh."),
    ] = None,
    objective: Annotated[
        Literal["score_matching", "likelihood"] | None,
        Option(help="How mrf or ica is estimated; by default score_matching."),
    ] = None,
    max_steps: Annotated[int | None, Option(help="The maximum number of steps.")] = None,
    downscale: Annotated[float | None, Option(help="Divide the images' sides by this.")] = None,
    log: Annotated[bool, Option("--log", help="Take the logarithm of linear intensities.")] = False,
    device: Annotated[
        Literal["cpu", "cuda"], Option(help="cuda trains mrf, ica or prior on an NVIDIA GPU.")
    ] = "cpu",
    assignments: Annotated[
        list[str] | None, Option("--set", metavar="NAME=VALUE", help="Any other estimator option.")
    ] = None,
    init: Annotated[
        str | None,
        Option(
            metavar="FILE|random",
            help="For prior: the weights to start from. By default it fine-tunes the built-in "
            "prior, unless an option sets a size.",
        ),
    ] = None,
    subset: Annotated[
        str | None,
        Option(metavar="K/N", help="Use the Kth of N disjoint parts of the inputs, for `compare`."),
    ] = None,
    seed: Annotated[
        int | None, Option(min=0, help="The random seed: by default 0, or K − 1 with --subset.")
    ] = None,
    quiet: Quiet = False,
) -> None:
    """Learn filters from images or video.

    \b
    Examples:
      scenestats fit mrf photos/ -o model.npz --downscale 4
      scenestats fit mrf photos/ -o pooled.npz --potential pooled --objective likelihood
      scenestats fit ica *.iml -o model.npz --log --n-filters 576 --set batch_size=200
      scenestats fit ica photos/ -o run2.npz --subset 2/5
      scenestats fit fastica photos/ -o color.npz --color --n-components 160
      scenestats fit fastica clips/ -o motion.npz --n-frames 8
      scenestats fit bubbles clips/ -o model.npz
      scenestats fit prior clean/ -o prior.npz
    """
    from scenestats.io.discovery import find_clips, find_images, list_clip_files

    index, subset_count = _parse_subset(subset) if subset else (0, 1)
    options = {
        "n_filters": n_filters,
        "filter_size": filter_size,
        "n_components": n_components,
        "n_frames": n_frames,
        "color": color or None,
        "potential": potential,
        "objective": objective,
        "max_steps": max_steps,
        "downscale": downscale,
        "log": log or None,
        "device": None if device == "cpu" else device,
        "random_state": index if seed is None else seed,
    }
    model = _create_estimator(kind, options, assignments or [], init)
    paths = (find_clips if getattr(model, "requires_clips", False) else find_images)(inputs)
    output = check_output(output, (file for path in paths for file in list_clip_files(path)))
    paths = ss.split_images(paths, subset_count)[index]
    with show_progress("Reading") as report_reading, show_progress("Training") as report_training:

        def iter_paths() -> Iterator[Path]:
            for count, path in enumerate(paths, start=1):
                yield path
                report_reading(count, len(paths))

        model.fit(iter_paths(), progress=report_training)
    model.save(output)
    logger.info("Wrote %d filters to %s", len(model.filters_), output)


def _parse_subset(text: str) -> tuple[int, int]:
    """Parse ``K/N`` as the zero-based index K − 1 and the count N."""
    match = re.fullmatch(r"(\d{1,9})/(\d{1,9})", text)
    if not (match and 1 <= int(match[1]) <= int(match[2])):
        raise InputError(f"--subset {text} must have the form K/N, with K from 1 to N")
    return int(match[1]) - 1, int(match[2])


def _create_estimator(
    kind: str, options: dict[str, Any], assignments: list[str], init: str | None
) -> Any:
    """Create and validate an estimator. Options that are None keep the estimator's defaults."""
    from scenestats.models.options import validate_option

    model = COMMANDS[kind].get_class()()
    names = model.get_params()
    options = {name: value for name, value in options.items() if value is not None}
    for name in options.keys() - names:
        kinds = (key for key, entry in COMMANDS.items() if name in entry.get_class()().get_params())
        raise InputError(
            f"--{name.replace('_', '-')} does not apply to {kind}; leave it out, or fit one of "
            f"{', '.join(kinds)}"
        )
    for assignment in assignments:
        name, _, text = assignment.partition("=")
        if (name := name.replace("-", "_")) not in names:
            raise InputError(f"--set {assignment}: unknown option; give one of {', '.join(names)}")
        options[name] = validate_option(type(model), name, text, strict=False)
    if init and kind != "prior":
        raise InputError(f"--init does not apply to {kind}; leave it out, or fit prior")
    initial = _load_initial_prior(init, options) if kind == "prior" else None
    # Some defaults depend on the other options that the constructor receives.
    model = initial.set_params(**options) if initial else type(model)(**options)
    model.validate_options()
    return model


def _load_initial_prior(init: str | None, options: dict[str, Any]) -> "ss.DenoisingMRF | None":
    """Return the prior to fine-tune, or ``None`` to train from random weights."""
    from scenestats.models.denoising_mrf import SIZE_OPTIONS, prepare_fine_tuning

    sizes = options.keys() & SIZE_OPTIONS
    if init == "random" or (sizes and not init):
        logger.info("Training a prior from random weights")
        return None
    if sizes:
        raise InputError(f"--init {init} fixes {min(sizes)}; leave out one of them")
    model = ss.load(init) if init else ss.default_prior()
    if not isinstance(model, ss.DenoisingMRF):
        raise InputError(f"{init} has kind {type(model).__name__}; give a file from `fit prior`")
    logger.info("Fine-tuning %s", init or "the built-in prior")
    return prepare_fine_tuning(model)
