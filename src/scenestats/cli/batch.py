"""Run a command over several image files: output paths, progress, and errors for each file."""

import os
from collections.abc import Callable
from pathlib import Path

import typer

from scenestats.cli.console import logger, show_progress
from scenestats.errors import InputError
from scenestats.io.files import as_path, check_output

ProgressCallback = Callable[[int, int], None]
FileProcessor = Callable[[Path, Path, ProgressCallback | None], None]


def process_files(
    process_file: FileProcessor,
    inputs: list[Path],
    output: str,
    *,
    suffix: str | None,
    label: str,
    other_inputs: list[Path],
) -> None:
    """Call ``process_file(input_path, output_path, progress)`` for each file in ``inputs``.

    ``output`` is a directory unless one file is written to a file name. In a directory, a file
    that fails is reported and the others continue; the exit code is then 2, or 1 for memory.
    """
    from tqdm.contrib.logging import logging_redirect_tqdm

    inputs, output_path = [as_path(path) for path in inputs], as_path(output)
    is_batch = len(inputs) > 1 or inputs[0].is_dir()
    with logging_redirect_tqdm([logger]), show_progress(label) as progress:
        if is_batch or output_path.is_dir() or output.endswith(("/", os.sep)):
            paths = _map_output_paths(inputs, output_path, suffix, other_inputs)
            exit_codes = _process_batch(process_file, paths, progress)
        elif suffix is not None:
            raise InputError(f"--suffix requires an output directory, but {output} is a file name")
        else:
            process_file(inputs[0], check_output(output_path, other_inputs), progress)
            exit_codes = [0]
    if failure_count := len(exit_codes) - exit_codes.count(0):
        logger.error("Error: %d of %d files failed", failure_count, len(exit_codes))
        raise typer.Exit(max(exit_codes))
    logger.info("Wrote %s", f"{len(exit_codes)} files in {output}" if exit_codes[1:] else output)


def _process_batch(
    process_file: FileProcessor, paths: dict[Path, Path], progress: ProgressCallback
) -> list[int]:
    """Return an exit code for each item of ``paths``, which maps an output to its input."""
    exit_codes: list[int] = []
    progress(0, len(paths))
    for output_path, input_path in paths.items():
        try:
            create_directory(output_path.parent)
            process_file(input_path, output_path, None)
            exit_codes.append(0)
        except (InputError, MemoryError) as error:
            message = str(error) if isinstance(error, InputError) else "out of memory"
            message = message if str(input_path) in message else f"{input_path}: {message}"
            logger.error("Error: %s", message.replace("\n", r"\n"))
            exit_codes.append(2 if isinstance(error, InputError) else 1)
        progress(len(exit_codes), len(paths))
    return exit_codes


def _map_output_paths(
    inputs: list[Path], output_directory: Path, suffix: str | None, other_inputs: list[Path]
) -> dict[Path, Path]:
    """Map each output path to its input. Paths relative to an input directory are kept."""
    from scenestats.io.discovery import find_images
    from scenestats.io.encoding import OUTPUT_FORMATS

    if not output_directory.is_dir() and output_directory.suffix.lower() in OUTPUT_FORMATS:
        raise InputError(f"the output {output_directory} is a file name; give a directory")
    if suffix is not None:
        suffix = "." + suffix.removeprefix(".")
        if suffix.lower() not in OUTPUT_FORMATS:
            raise InputError(f"--suffix {suffix} must be one of {', '.join(OUTPUT_FORMATS)}")
    other_files = {path.resolve() for path in other_inputs}
    paths: dict[str, tuple[Path, Path]] = {}
    for source in inputs:
        root = source if source.is_dir() else source.parent
        is_nested = source.resolve() in output_directory.resolve().parents
        for path in find_images(source) if source.is_dir() else [source]:
            is_earlier_output = is_nested and output_directory.resolve() in path.resolve().parents
            if is_earlier_output or (path != source and path.resolve() in other_files):
                continue
            output_path = output_directory / path.relative_to(root)
            if suffix or path.suffix.lower() not in OUTPUT_FORMATS:
                output_path = output_path.with_suffix(suffix or ".tif")
            # Names that differ only in case are one file on macOS and Windows.
            _, first = paths.setdefault(str(output_path).casefold(), (output_path, path))
            if first.resolve() != path.resolve():
                raise InputError(
                    f"{first} and {path} would both be written to {output_path}; rename one, or "
                    "process them separately"
                )
    if not paths:
        raise InputError(f"{inputs[0]} holds no images other than the mask and earlier outputs")
    input_files = other_files | {path.resolve() for _, path in paths.values()}
    for output_path, _ in paths.values():
        if output_path.resolve() in input_files:
            raise InputError(f"the output {output_path} is also an input; give another directory")
    create_directory(output_directory)
    return dict(paths.values())


def create_directory(path: Path) -> None:
    try:
        path.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(
            f"the output directory {path} cannot be created ({error.strerror}); give another"
        ) from error
