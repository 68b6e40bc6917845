"""Denoising, with a noise model that is given or is estimated from the image."""

import math
import warnings
from numbers import Real

import numpy as np
from numpy.typing import ArrayLike

from scenestats.errors import InputError, unwrap_scalar
from scenestats.io.pixels import StoredImage, as_stored_image, get_dtype_max, is_wide_integer
from scenestats.optimization.training import ProgressCallback
from scenestats.preprocessing.opponent import OPPONENT
from scenestats.restoration.multiscale import denoise_multiscale
from scenestats.restoration.noise_estimation import (
    SIZE,
    estimate_white_level,
    find_clip_range,
    fit_noise_model,
)
from scenestats.restoration.noise_model import NoiseModel
from scenestats.restoration.planes import (
    get_output_range,
    join_channels,
    match_array,
    mix_channels,
    replace_no_data,
    split_channels,
)
from scenestats.restoration.priors import PriorSource, as_prior
from scenestats.restoration.stabilization import declip_channels, stabilize_variance

MAX_SIGMA_RATIO = 4  # between a given sigma and the estimate, without a warning


def denoise(
    image: ArrayLike,
    sigma: float | None = None,
    *,
    noise: NoiseModel | None = None,
    model: PriorSource = None,
    progress: ProgressCallback | None = None,
) -> np.ndarray:
    """Return the denoised image, with the same shape and dtype, and any alpha unchanged.

    Parameters
    ----------
    image : (rows, columns) or (rows, columns, 1 to 4 channels)
        Integers are read as a fraction of their dtype's maximum, and floats as they are.
    sigma
        The standard deviation of white Gaussian noise on that scale, such as ``25 / 255``.
    noise
        A model of any other noise. Without ``sigma`` or ``noise``, :func:`estimate_noise` is used.
    model
        A fitted ``MRF`` or ``DenoisingMRF``, or an ``ImagePrior``, to replace the default prior.
    progress
        Called with the number of completed tiles and their total.
    """
    prior, stored = as_prior(model), as_stored_image(image)
    channels, unit = split_channels(stored), get_dtype_max(stored.pixels.dtype)
    output_range, no_data = get_output_range(channels), replace_no_data(channels)
    if sigma is not None and noise is not None:
        raise InputError("both sigma and noise were given; give only one")
    if sigma is not None:
        noise = _create_white_noise(channels, _validate_sigma(sigma, stored), unit)
    noise = fit_noise_model(channels, unit) if noise is None else _validate_noise(noise, channels)
    # The unit of 32- and 64-bit integers depends on their range, so it can differ between images.
    if noise.unit not in (1, unit) and is_wide_integer(np.asarray(image).dtype):
        noise = noise.convert_unit(unit)
    clip_range = _get_applicable_clip_range(noise, channels)
    with stabilize_variance(channels, noise) as levels:
        variances = levels[:, None] ** 2
        spectra = np.hstack([variances * noise.spectra[:, :2], noise.spectra[:, 2:]])
        if noise.is_opponent:
            mix_channels(channels, OPPONENT)
        denoise_multiscale(channels, noise.is_opponent, prior, spectra, progress)
        if noise.is_opponent:
            mix_channels(channels, OPPONENT.T)
    declip_channels(channels, noise, clip_range)
    pixels = join_channels(channels.clip(*output_range, out=channels), stored)
    if no_data is not None:
        color = np.s_[..., : stored.n_color_channels]
        np.copyto(pixels[color], stored.pixels[color], where=np.moveaxis(no_data, 0, 2))
    return match_array(pixels, image)


def estimate_noise(image: ArrayLike) -> NoiseModel:
    """Estimate each channel's noise level at each intensity, the noise's spectrum and clipping."""
    stored = as_stored_image(image)
    channels = split_channels(stored)
    replace_no_data(channels)
    return fit_noise_model(channels, get_dtype_max(stored.pixels.dtype))


def estimate_sigma(image: ArrayLike) -> float:
    """Return the standard deviation of the noisiest channel, on the scale of ``denoise``."""
    return float(estimate_noise(image).sigma.max())


def get_max_sigma(image: StoredImage) -> float:
    """Return the largest valid ``sigma`` for ``image``, on the scale of :func:`denoise`.

    Wide integers often use little of their dtype's range, and a sigma for 8 bits would erase them.
    """
    pixels, dtype = image.color_pixels, image.pixels.dtype
    span = (float(pixels.max()) - float(pixels.min())) / get_dtype_max(dtype)
    if dtype.kind == "f":
        return max(1, span)
    return span if span and dtype.itemsize > 1 else 1


def _validate_sigma(sigma: object, image: StoredImage) -> float:
    sigma, limit = unwrap_scalar(sigma), get_max_sigma(image)
    if isinstance(sigma, Real) and 0 <= float(sigma) <= limit:
        return float(sigma)
    raise InputError(
        f"sigma={sigma!r} must be between 0 and {limit:.3g}, such as "
        f"25 / {max(255, get_dtype_max(image.pixels.dtype)):.0f} for 25 of this image's levels"
    )


def _validate_noise(noise: object, channels: np.ndarray) -> NoiseModel:
    if not isinstance(noise, NoiseModel):
        raise InputError(
            f"noise has type {type(noise).__name__}; give the result of estimate_noise, or sigma"
        )
    if len(noise.sigma) != len(channels):
        raise InputError(
            f"noise describes {len(noise.sigma)} channels and the image has {len(channels)} "
            "distinct ones; estimate it from an image of the same kind"
        )
    return noise


def _create_white_noise(channels: np.ndarray, sigma: float, unit: float) -> NoiseModel:
    """Return the model for a given ``sigma``, and warn if that is far from the estimate."""

    def is_far(estimate: float) -> bool:
        return estimate > 0 and abs(math.log(sigma / estimate)) > math.log(MAX_SIGMA_RATIO)

    # The full estimate is computed only if a much cheaper one disagrees.
    if sigma and min(channels.shape[1:]) >= 2 * SIZE and is_far(estimate_white_level(channels[0])):
        levels = fit_noise_model(channels).sigma
        if is_far(estimate := float(np.clip(sigma, levels.min(), levels.max()))):
            warnings.warn(
                f"sigma is {unit * sigma:.3g} in the image's stored units, but the estimated noise "
                f"is {unit * estimate:.3g}; check the unit of sigma, or omit it",
                stacklevel=3,
            )
    clip_range = find_clip_range(channels, lambda _: sigma)
    return NoiseModel.create_white(sigma, len(channels), clip_range, unit)


def _get_applicable_clip_range(noise: NoiseModel, channels: np.ndarray) -> tuple[float, float]:
    """Drop a bound that the image exceeds, as it can if ``noise`` comes from another image."""
    low, high = noise.clip_range
    return low if channels.min() >= low else -np.inf, high if channels.max() <= high else np.inf
