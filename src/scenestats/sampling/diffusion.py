"""Sampling from the prior that a denoiser implies, by reverse diffusion."""

import math
from collections.abc import Callable
from itertools import pairwise

import numpy as np

from scenestats.numerics.parallel import create_thread_pool
from scenestats.numerics.spectra import (
    LAPLACIAN,
    apply_frequency_response,
    compute_frequency_response,
)
from scenestats.preprocessing.images import standardise_image
from scenestats.sampling.fields import get_padded_shape


def sample_denoiser(
    denoise: Callable[..., np.ndarray], shape: tuple[int, int], rng: np.random.Generator
) -> np.ndarray:
    """Run reverse diffusion from σ = 75 / 255 with ``denoise(image, sigma, parallel_map=...)``.

    The denoiser's receptive field is too small to generate coarse structure, so the initial image
    is Gaussian noise with a photograph's contrast and 1/f amplitude spectrum.
    """
    padded_shape = get_padded_shape(shape)
    laplacian = compute_frequency_response(LAPLACIAN, padded_shape)
    coarse = apply_frequency_response(
        rng.standard_normal(padded_shape, np.float32), 1 / np.sqrt(laplacian + 1e-3)
    )
    sigmas = (np.geomspace(75, 2, 30) / 255).tolist()
    image = (
        0.5
        + 0.2 * standardise_image(coarse)
        + sigmas[0] * rng.standard_normal(padded_shape, np.float32)
    )
    with create_thread_pool() as parallel_map:
        for sigma, next_sigma in pairwise([*sigmas, 0]):
            denoised = denoise(image, sigma, parallel_map=parallel_map)
            ratio = (next_sigma / sigma) ** 2
            noise = (
                next_sigma * math.sqrt(1 - ratio) * rng.standard_normal(padded_shape, np.float32)
            )
            image = denoised + ratio * (image - denoised) + noise
    return image[: shape[0], : shape[1]]
