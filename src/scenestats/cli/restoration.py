"""The commands that restore images: ``denoise`` and ``inpaint``."""

import re
from collections.abc import Callable
from functools import cache, partial
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

import scenestats as ss
from scenestats.cli.batch import ProgressCallback, process_files
from scenestats.cli.console import Quiet, logger
from scenestats.errors import InputError, check_range

if TYPE_CHECKING:
    from scenestats.io.pixels import StoredImage
    from scenestats.io.rewriting import FileRewriter

MAX_LOGGED_ESTIMATES = 6  # for each file

Inputs = Annotated[
    list[Path],
    Argument(help="Images, stacks or directories. Depth, alpha, axes and calibration are kept."),
]
FileOrDirectory = Annotated[
    str, Option("--output", "-o", help="The file to write, or a directory for several files.")
]
Suffix = Annotated[
    str | None,
    Option(help="The format in an output directory, such as .tif; by default, each input's."),
]
Prior = Annotated[
    Path | None, Option(help="A file from `fit prior` or `fit mrf`, to replace the built-in prior.")
]
ImageRestorer = Callable[["StoredImage", ProgressCallback | None], "StoredImage"]


def denoise(
    images: Inputs,
    output: FileOrDirectory,
    sigma: Annotated[
        float | None,
        Option(help="The standard deviation of white noise in 0..255 levels; default: estimated."),
    ] = None,
    model: Prior = None,
    suffix: Suffix = None,
    quiet: Quiet = False,
) -> None:
    """Remove noise from images and stacks.

    For floats that far exceed 0..1, sigma is in the file's own units.

    \b
    Examples:
      scenestats denoise noisy.png -o clean.png
      scenestats denoise stack.tif -o clean.tif --sigma 25
      scenestats denoise noisy/ -o clean/
    """
    from scenestats.restoration.denoising import get_max_sigma

    prior = load_prior(model) if model else None

    def create_restorer(rewriter: "FileRewriter") -> ImageRestorer:
        scaled_sigma = None if sigma is None else _scale_sigma(sigma, rewriter)
        image_indices = count()

        def denoise_image(image: "StoredImage", progress: ProgressCallback | None) -> "StoredImage":
            denoise = partial(ss.denoise, image.color_pixels, model=prior, progress=progress)
            if scaled_sigma is not None:  # A blank plane of a stack cannot hold that much noise.
                return image.with_color_pixels(denoise(min(scaled_sigma, get_max_sigma(image))))
            noise = _estimate_noise(image, next(image_indices), rewriter.image_count)
            return image.with_color_pixels(denoise(noise=noise))

        return denoise_image

    _restore_files(create_restorer, images, output, suffix, "Denoising", [model])


def inpaint(
    images: Inputs,
    mask: Annotated[Path, Option(help="An image of the same size: painted where to fill in.")],
    output: FileOrDirectory,
    model: Prior = None,
    suffix: Suffix = None,
    quiet: Quiet = False,
) -> None:
    """Fill in scratches, text or missing pixels. One mask applies to every image.

    \b
    Example:
      scenestats inpaint photo.png --mask mask.png -o filled.png
    """
    from scenestats.io.masks import read_mask

    prior = load_prior(model) if model else None
    read_cached_mask = cache(read_mask)

    def inpaint_image(image: "StoredImage", progress: ProgressCallback | None) -> "StoredImage":
        missing = read_cached_mask(mask, image.pixels.shape[:2])
        filled = ss.inpaint(image.color_pixels, missing, model=prior, progress=progress)
        return image.with_color_pixels(filled).with_opaque(missing)

    _restore_files(lambda _: inpaint_image, images, output, suffix, "Inpainting", [mask, model])


def _restore_files(
    create_restorer: Callable[["FileRewriter"], ImageRestorer],
    inputs: list[Path],
    output: str,
    suffix: str | None,
    label: str,
    other_inputs: list[Path | None],
) -> None:
    from scenestats.io.rewriting import FileRewriter

    def restore_file(source: Path, destination: Path, progress: ProgressCallback | None) -> None:
        rewriter = FileRewriter(source, destination)
        restore, completed_counts = create_restorer(rewriter), count(1)

        def restore_image(image: "StoredImage") -> "StoredImage":
            is_stack = rewriter.image_count > 1  # Progress counts planes, or one image's tiles.
            try:
                restored = restore(image, None if is_stack else progress)
            except InputError as error:  # The library knows only an unnamed array.
                raise InputError(re.sub("^the image", lambda _: image.name, str(error))) from error
            if is_stack and progress:
                progress(next(completed_counts), rewriter.image_count)
            return restored

        rewriter.write(restore_image)

    other_paths = [path for path in other_inputs if path]
    process_files(
        restore_file, inputs, output, suffix=suffix, label=label, other_inputs=other_paths
    )


def _estimate_noise(image: "StoredImage", index: int, image_count: int) -> "ss.NoiseModel":
    """Estimate the noise of one image of a file, and log the first estimates."""
    noise = ss.estimate_noise(image.color_pixels)
    if index < MAX_LOGGED_ESTIMATES:
        logger.info("Estimated noise in %s: %s", image.name, noise)
    elif index == MAX_LOGGED_ESTIMATES:
        logger.info("The noise of the other %d planes is estimated likewise", image_count - index)
    return noise


def _scale_sigma(sigma: float, rewriter: "FileRewriter") -> float:
    """Convert --sigma to the scale of ``ss.denoise``, which all planes of a file share."""
    from scenestats.restoration.denoising import get_max_sigma

    limits = [(_get_sigma_scale(image), get_max_sigma(image)) for image in rewriter.iter_images()]
    scales, max_sigmas = zip(*limits, strict=True)
    check_range("--sigma", sigma, 0.0, min(scales) * max(max_sigmas))
    return sigma / min(scales)


def _get_sigma_scale(image: "StoredImage") -> int:
    """Return 255, or 1 for floats whose root mean square exceeds 2."""
    import numpy as np

    pixels = image.color_pixels
    if pixels.dtype.kind != "f":
        return 255
    values = pixels[np.isfinite(pixels)].astype(float)
    return 1 if values @ values > 4 * values.size else 255


def load_prior(path: Path) -> "ss.MRF | ss.DenoisingMRF":
    model = ss.load(path)
    if (kind := type(model).__name__) not in ("MRF", "DenoisingMRF"):
        raise InputError(
            f"{path} is a model of kind {kind}; give one from `fit prior` or `fit mrf`"
        )
    return model
