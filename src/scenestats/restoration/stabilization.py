"""Variance stabilisation with an unbiased inverse, and the correction of clipping bias."""

import math
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
from scipy.ndimage import uniform_filter
from scipy.special import ndtr

from scenestats.numerics.parallel import split_range
from scenestats.preprocessing.scaling import subsample_pixels
from scenestats.restoration.noise_model import NoiseModel
from scenestats.restoration.planes import BAND_ROWS

BIN_COUNT = 16
SAMPLE_SIZE = 200_000
Table = tuple[np.ndarray, np.ndarray]  # the knots of a piecewise linear function: inputs, outputs


@contextmanager
def stabilize_variance(channels: np.ndarray, noise: NoiseModel) -> Iterator[np.ndarray]:
    """Make the noise level constant, in place, and yield it; on exit, invert the transform.

    Channels that are restored together get one level.
    """
    levels = noise.sigma
    if noise.is_opponent and np.ptp(levels):
        levels = np.full(3, math.sqrt(np.mean(levels**2)))
    transformed = []
    for index, (plane, level) in enumerate(zip(channels, levels, strict=True)):
        if level and np.ptp(plane) and not np.allclose(noise.variances[index], level**2, atol=0):
            table = _create_stabilizer(noise, index, plane, level)
            transformed.append((plane, table, subsample_pixels(plane, SAMPLE_SIZE).copy()))
            _apply_table(plane, table)
    yield levels
    for plane, table, noisy in transformed:
        _apply_table(plane, _create_inverse(table, noisy, plane))


def declip_channels(
    channels: np.ndarray, noise: NoiseModel, clip_range: tuple[float, float]
) -> None:
    """Map denoised values, which estimate E[clip(x + n)], to x, in place."""
    for index, plane in enumerate(channels):
        for bound, sign in zip(clip_range, (1, -1), strict=True):
            if np.isfinite(bound) and (sigma := math.sqrt(noise.get_variance(index, bound))):
                distances = np.linspace(0, 4, 33)  # from the bound, in units of sigma
                densities = np.exp(-(distances**2) / 2) / math.sqrt(2 * math.pi)
                expected = distances * ndtr(distances) + densities
                observed = (plane - np.float32(bound)) * np.float32(sign / sigma)
                near = observed < expected[-1]
                plane[near] = bound + sign * sigma * np.interp(observed[near], expected, distances)


def _create_stabilizer(noise: NoiseModel, channel: int, plane: np.ndarray, level: float) -> Table:
    """Return f(y) = ∫ level / σ_c(y) dy; for photon noise, the generalised Anscombe transform."""
    knots, variances = noise.intensities[channel], noise.variances[channel]
    subdivided = np.linspace(knots[:-1], knots[1:], 8, endpoint=False).ravel()
    inputs = np.unique([plane.min(), *subdivided, knots[-1], plane.max()])
    gain = max(variances[-1] - variances[0], 0) / max(knots[-1] - knots[0], 1e-30)
    variance = noise.get_variance(channel, (inputs[1:] + inputs[:-1]) / 2)
    slopes = level / np.sqrt(np.maximum(variance, 3 / 8 * gain**2))
    outputs = np.append(0, np.cumsum(slopes * np.diff(inputs)))
    return inputs, outputs - np.interp(knots[0], inputs, outputs)


def _create_inverse(stabilizer: Table, noisy: np.ndarray, denoised: np.ndarray) -> Table:
    """Return the map from E[f(y)] to E[y], given the denoised f(y) and a subsample of y.

    The algebraic inverse is biased, because f is not linear. Its bias is measured in bins of the
    local mean, which one pixel's noise hardly affects, so no distribution of the noise is assumed.
    """
    inputs, outputs = stabilizer
    local_means, values = (
        subsample_pixels(each, SAMPLE_SIZE).ravel()
        for each in (uniform_filter(denoised, 9), denoised)
    )
    residuals = noisy.ravel() - np.interp(values, outputs, inputs)
    bins = np.array_split(np.argsort(local_means), min(BIN_COUNT, 1 + noisy.size // 2000))
    centers, biases = (
        [each[indices].mean() for indices in bins] for each in (local_means, residuals)
    )
    grid = np.union1d(outputs, centers)
    return grid, np.interp(grid, outputs, inputs) + np.interp(grid, centers, biases)


def _apply_table(plane: np.ndarray, table: Table) -> None:
    for band in split_range(len(plane), BAND_ROWS):
        plane[band] = np.interp(plane[band], *table)
