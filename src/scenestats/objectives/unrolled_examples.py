"""Training examples for a ``DenoisingMRF``: random crops with noise or missing pixels."""

import math
from collections.abc import Sequence
from types import ModuleType
from typing import NamedTuple

import numpy as np

from scenestats.numerics.noise_spectra import correlate_noise
from scenestats.objectives.unrolled_solver import REFERENCE_SIGMA
from scenestats.preprocessing.masks import interpolate_missing
from scenestats.preprocessing.opponent import OPPONENT

LOG_SIGMAS = np.log(np.array([1.2, 30, 90]) / 255)  # a triangular distribution: min, mode, max
CORRELATED_FRACTION = 0.35
SCRATCH_FRACTION = 0.4
LUMA = np.array([[0.299, 0.587, 0.114]], np.float32)
NORMAL_COUNT = 2**22


class Batch(NamedTuple):
    clean: np.ndarray  # (channels, images, size, size)
    initial: np.ndarray  # noisy, or interpolated where pixels are missing
    spectra: np.ndarray  # (channels, images, 4)
    missing: np.ndarray | None  # (images, size, size)
    error_floors: np.ndarray  # (images,): added to the squared error before the logarithm


class ExampleSampler:
    """Draws batches on the device of ``xp``, where it holds the images.

    Random numbers come from the host, and noise from windows of one fixed normal sequence, so
    that every device sees the same examples.
    """

    def __init__(self, images: Sequence[np.ndarray], crop_size: int, xp: ModuleType) -> None:
        """``images`` are all ``(rows, columns, 1)``, or all ``(rows, columns, 3)``."""
        self.xp, self.crop_size = xp, crop_size
        self.shapes = np.array([image.shape[:2] for image in images])
        self.starts = np.cumsum([0, *self.shapes.prod(axis=1)])
        self.pixels = xp.asarray(
            np.concatenate([each.reshape(-1, each.shape[2]) for each in images])
        )
        self.normals = xp.asarray(
            np.random.default_rng(0).standard_normal(NORMAL_COUNT, np.float32)
        )

    def draw_noisy(self, channel_count: int, count: int, rng: np.random.Generator) -> Batch:
        """Return crops with white noise, or with noise of a random spectrum in each plane."""
        clean = self._draw_crops(channel_count, count, rng)
        spectra = draw_spectra(channel_count, count, rng)
        # A floor near the typical error keeps the easiest crops from dominating the logarithm.
        floors = 0.03 * REFERENCE_SIGMA * np.sqrt(spectra[..., :2].sum(axis=2).mean(axis=0))
        spectra = self.xp.asarray(spectra)
        return Batch(
            clean, clean + self._draw_noise(spectra, rng), spectra, None, self.xp.asarray(floors)
        )

    def draw_masked(self, channel_count: int, count: int, rng: np.random.Generator) -> Batch:
        """Return crops with scratches, or with independently missing pixels."""
        xp, clean = self.xp, self._draw_crops(channel_count, count, rng)
        is_scratched = rng.random(count) < SCRATCH_FRACTION
        fields = np.zeros((count, 4), np.float32)
        fields[:, 1], fields[:, 2:] = 1, (is_scratched * rng.uniform(3, 7, count))[:, None]
        # |z| < 0.25 covers 20% of a normal field, and |z| < 1.3 covers 80%.
        limits = np.where(
            is_scratched, rng.uniform(0.1, 0.35, count), rng.uniform(0.25, 1.3, count)
        )
        missing = abs(self._draw_noise(xp.asarray(fields), rng)) < xp.asarray(limits)[:, None, None]
        mosaic = clean.reshape(channel_count, -1, self.crop_size)
        initial = interpolate_missing(mosaic, missing.reshape(mosaic.shape[1:])).reshape(
            clean.shape
        )
        spectra = xp.zeros((channel_count, count, 4), np.float32)
        spectra[..., 0] = REFERENCE_SIGMA**2
        return Batch(clean, initial, spectra, missing, xp.full(count, 2e-4, np.float32))

    def _draw_crops(self, channel_count: int, count: int, rng: np.random.Generator) -> np.ndarray:
        """Return flipped and transposed crops, as luma or in the opponent basis."""
        xp, size = self.xp, self.crop_size
        indices = rng.integers(len(self.shapes), size=count)
        shapes, is_flipped = self.shapes[indices], rng.random((count, 2)) < 0.5
        corners = rng.integers(shapes - size + 1) + is_flipped * (size - 1)
        strides = np.stack([shapes[:, 1], np.ones(count, int)], axis=1)
        origins = self.starts[indices] + (corners * strides).sum(axis=1)
        steps = rng.permuted(np.where(is_flipped, -strides, strides), axis=1)
        origin, row_step, column_step = xp.asarray(np.vstack([origins, steps.T]))[..., None, None]
        ramp = xp.arange(size)
        positions = origin + row_step * ramp[:, None] + column_step * ramp
        crops = self.pixels[positions].astype(np.float32)
        basis = (
            np.ones((1, 1), "f4")
            if crops.shape[3] == 1
            else LUMA
            if channel_count == 1
            else OPPONENT
        )
        return (xp.asarray(basis)[:, None, None, None] * crops).sum(axis=4)

    def _draw_noise(self, spectra: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        xp, shape = self.xp, (self.crop_size,) * 2
        starts = xp.asarray(rng.integers(NORMAL_COUNT - math.prod(shape), size=spectra.shape[:-1]))
        white = self.normals[starts[..., None, None] + xp.arange(math.prod(shape)).reshape(shape)]
        return correlate_noise(white, spectra)


def draw_spectra(channel_count: int, count: int, rng: np.random.Generator) -> np.ndarray:
    """Return ``(channel_count, count, 4)``: white noise, or correlated noise as from a camera."""
    is_correlated, shape = rng.random(count) < CORRELATED_FRACTION, (channel_count, count)
    low, mode, high = LOG_SIGMAS
    variances = np.exp(2 * rng.triangular(low, mode, high, count)) * np.ones(shape)
    variances *= np.where(is_correlated, 0.2, 1)
    variances[1:] *= np.exp(is_correlated * rng.uniform(-3.5, 0.7, count))
    variances[1:] *= np.exp(is_correlated * rng.normal(0, 0.3, (channel_count - 1, count)))
    white_fractions = np.where(
        is_correlated & (rng.random(shape) < 0.9), 10 ** rng.uniform(-2.7, 0, shape), 1
    )
    widths = rng.uniform(0.35, 1.4, (count, 1)) * np.exp(rng.normal(0, 0.15, (*shape, 2)))
    widths[1:] *= rng.uniform(1, 2.8, (count, 1))
    widths *= rng.random((count, 2)) > 0.07  # correlation along one axis only
    parts = np.stack([white_fractions, 1 - white_fractions], axis=2) * variances[..., None]
    return np.concatenate([parts, widths], axis=2).astype(np.float32)
