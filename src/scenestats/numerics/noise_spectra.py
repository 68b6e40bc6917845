"""The spectra of white noise plus noise that is correlated by a Gaussian blur.

The last axis of ``spectra`` holds the white variance, the correlated variance, and the vertical
and horizontal width of the blur in pixels.
"""

import numpy as np

from scenestats.numerics.backend import infer_array_module

WHITE_SPECTRUM = np.array([1, 0, 0, 0], np.float32)


def compute_autocorrelation(widths: np.ndarray, lags: np.ndarray) -> np.ndarray:
    """Return the autocorrelation ``(*widths.shape, lags)`` of white noise after a Gaussian blur."""
    return infer_array_module(widths).exp(-((lags / (2 * widths[..., None] + 1e-3)) ** 2))


def compute_adjacent_correlation(spectra: np.ndarray) -> np.ndarray:
    """Return the correlation of vertically and of horizontally adjacent pixels, ``(..., 2)``."""
    white, correlated = spectra[..., :1], spectra[..., 1:2]
    adjacent = compute_autocorrelation(spectra[..., 2:], np.ones(1))[..., 0]
    return correlated * adjacent / np.maximum(white + correlated, 1e-30)


def correlate_noise(white_noise: np.ndarray, spectra: np.ndarray) -> np.ndarray:
    """Convert periodic white noise ``(..., rows, columns)`` of unit variance to ``spectra``."""
    xp, shape, factors = infer_array_module(spectra), white_noise.shape[-2:], []
    white, correlated = spectra[..., 0, None, None], spectra[..., 1, None, None]
    if not correlated.any():
        return xp.sqrt(white) * white_noise
    for axis, length in enumerate(shape):
        lags = xp.fft.fftfreq(length, 1 / length)
        factor = xp.fft.fft(compute_autocorrelation(spectra[..., 2 + axis], lags)).real
        factors.append(xp.maximum(factor, 0).astype(spectra.dtype))
    power = white + correlated * factors[0][..., None] * factors[1][..., None, : shape[1] // 2 + 1]
    return xp.fft.irfft2(xp.fft.rfft2(white_noise) * xp.sqrt(power), shape)


def compute_patch_covariance(spectra: np.ndarray, size: int) -> np.ndarray:
    """Return the covariance ``(..., size², size²)`` of a patch of the same noise."""
    xp = infer_array_module(spectra)
    rows, columns = xp.asarray(np.indices((size, size)).reshape(2, -1), spectra.dtype)
    vertical, horizontal = (
        compute_autocorrelation(spectra[..., axis, None], index[:, None] - index)
        for axis, index in ((2, rows), (3, columns))
    )
    white, correlated = spectra[..., 0, None, None], spectra[..., 1, None, None]
    return white * xp.eye(size**2, dtype=spectra.dtype) + correlated * vertical * horizontal
