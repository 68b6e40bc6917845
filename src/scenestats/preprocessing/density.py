"""The change of variables from a standardised image to the patches that a model evaluates."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from scenestats.errors import InputError
from scenestats.io.conversion import Conversion
from scenestats.io.images import Images, iter_stored_images
from scenestats.io.pixels import StoredImage
from scenestats.numerics.parallel import create_thread_pool, split_range
from scenestats.numerics.spectra import compute_frequency_response
from scenestats.preprocessing.pipeline import Pipeline

BORDER = 16  # patch centres are this far from the edge, so that all models score the same region
BLOCK_VALUES = 250_000


def dequantise_image(image: StoredImage, rng: np.random.Generator) -> StoredImage:
    """Add uniform noise as wide as the smallest difference between two levels of ``image``.

    The noise is negligible for a continuous image. A density can otherwise put unbounded mass on
    the flat regions of a quantised one.
    """
    values = image.to_color()
    step = np.diff(np.unique(values)).min(initial=np.inf)
    if not np.isfinite(step):
        raise InputError(f"{image.name} is constant, so it cannot be standardised; remove it")
    values = np.atleast_3d(values + step * rng.random(values.shape, np.float32))
    return replace(
        image, pixels=values if image.alpha is None else np.dstack([values, image.alpha])
    )


def compute_whitening_jacobian(kernel: np.ndarray) -> float:
    """Return the log determinant for each value, which is the mean of log |Q| over frequency."""
    gains = compute_frequency_response(kernel, (256, 256)).astype(float)
    matrices = np.atleast_3d(gains.T[:, None] if kernel.ndim == 2 else np.moveaxis(gains, -1, 0))
    return float(np.linalg.slogdet(matrices)[1].mean() / matrices.shape[-1])


def iter_whitened_images(
    pipeline: Pipeline, images: Images, size: int
) -> Iterator[tuple[np.ndarray, float]]:
    """Yield each dequantised, whitened image, cropped to its scored ``size`` × ``size`` patches.

    The second item is the log Jacobian for each value, in nats, of the map from the standardised
    image of linear intensities.
    """
    side = size + pipeline.kernel.shape[-1] - 1
    conversion = Conversion(pipeline.downscale or 1, pipeline.log, side, pipeline.color, True)
    rng, whitening_jacobian = np.random.default_rng(0), compute_whitening_jacobian(pipeline.kernel)
    for stored in iter_stored_images(images):
        image = conversion.apply(dequantise_image(stored, rng))
        image = np.moveaxis(image, -1, 0) if pipeline.color else image
        if np.isnan(image).all():
            continue
        jacobian = whitening_jacobian + math.log(
            np.nanstd(np.exp(image) if pipeline.log else image)
        )
        if pipeline.standardise:
            jacobian -= math.log(np.nanstd(image))
        whitened = pipeline.whiten_image(image, size)
        crop = min(max(0, BORDER - side // 2), (min(whitened.shape[-2:]) - size) // 2)
        if pipeline.log:
            jacobian -= float(np.nanmean(_crop_border(image, crop + (side - 1) // 2)))
        yield _crop_border(whitened, crop), jacobian


def compute_mean_log_density(
    compute_log_densities: Callable[[np.ndarray], np.ndarray],
    pipeline: Pipeline,
    images: Images,
    size: int,
    stride: int = 1,
) -> float:
    """Return the mean log density for each value of the standardised ``images``, in nats.

    ``compute_log_densities`` maps whitened patches ``(entries, n)`` to their log density for each
    value. It is applied every ``stride`` pixels, except where a patch has a transparent pixel.
    """
    total, count = 0.0, 0

    def compute_sum(windows: np.ndarray) -> tuple[float, int]:
        patches = np.moveaxis(windows, (-4, -3), (-2, -1)).reshape(
            -1, math.prod(windows.shape[-4:-2])
        )
        patches = patches[:, np.isfinite(patches).all(axis=0)]
        values = compute_log_densities(patches) if patches.size else np.zeros(0)
        return float(values.sum(dtype=float)), len(values)

    with create_thread_pool() as parallel_map:
        for image, jacobian in iter_whitened_images(pipeline, images, size):
            windows = sliding_window_view(image, (size, size), axis=(-2, -1))
            windows = windows[..., ::stride, ::stride, :, :]
            row_count = windows.shape[-4]
            bands = split_range(row_count, max(1, BLOCK_VALUES * row_count // windows.size))
            for value, n in parallel_map(compute_sum, [windows[..., b, :, :, :] for b in bands]):
                total, count = total + value + n * jacobian, count + n
    if not count:
        raise InputError("the input has no opaque image region to evaluate; give other images")
    return total / count


def _crop_border(image: np.ndarray, width: int) -> np.ndarray:
    return image[..., width : image.shape[-2] - width, width : image.shape[-1] - width]
