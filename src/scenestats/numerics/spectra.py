"""Filtering in the frequency domain, with the helical boundary of ``Convolution``."""

import math

import numpy as np
from scipy import fft

LAPLACIAN = np.array([[0, -1, 0], [-1, 4, -1], [0, -1, 0]])


def compute_frequency_response(kernel: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """Return the real response of point-symmetric kernels ``(..., s, s)``, with ``s`` odd.

    ``shape`` is that of the image; its last two axes are rows and columns.
    """
    lags = np.arange(kernel.shape[-1]) - kernel.shape[-1] // 2
    signal = np.zeros((*kernel.shape[:-2], math.prod(shape[-2:])))
    indices = np.add.outer(lags * shape[-1], lags) % signal.shape[-1]
    np.add.at(signal, (..., indices), kernel)  # type: ignore[arg-type]
    return fft.rfft(signal).real.astype(np.float32)


def compute_power_spectrum(
    filters: np.ndarray, weights: np.ndarray, shape: tuple[int, ...]
) -> np.ndarray:
    """Return Σ_k α_k |ŵ_k|² for filters ``(K, [channels,] s, s)``, summed over channels."""
    grid = (2 * filters.shape[-1] - 1,) * 2
    power = np.tensordot(weights, np.abs(fft.rfft2(filters.astype(float), grid)) ** 2, 1)
    power = power.sum(axis=tuple(range(power.ndim - 2)))
    return compute_frequency_response(fft.fftshift(fft.irfft2(power, grid)), shape).clip(0)


def apply_frequency_response(image: np.ndarray, gains: np.ndarray) -> np.ndarray:
    """Multiply the spectrum of each plane of ``(..., rows, columns)`` by ``gains``.

    Gains of shape ``(channels, channels, frequencies)`` also mix the channels.
    """
    signal = image.reshape(*image.shape[:-2], -1)
    spectrum = fft.rfft(signal)
    spectrum = spectrum * gains if gains.ndim == 1 else (gains * spectrum).sum(axis=1)
    return fft.irfft(spectrum, signal.shape[-1]).reshape(image.shape)
