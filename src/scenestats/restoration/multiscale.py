"""Denoising at two resolutions, for correlated noise that is coarser than a prior's filters."""

import numpy as np
from scipy import ndimage

from scenestats.numerics.noise_spectra import compute_adjacent_correlation, compute_autocorrelation
from scenestats.optimization.training import ProgressCallback
from scenestats.preprocessing.masks import sum_blocks
from scenestats.restoration.priors import ImagePrior
from scenestats.restoration.tiling import denoise_planes

# These settings were chosen on simulated camera noise over the training images of BSDS500.
MIN_CORRELATION = 0.3  # of adjacent pixels, for the pass at half resolution
CROSSOVER_WIDTH = 0.4  # of the Gaussian that selects that pass's frequencies, in its pixels
# A camera's own noise reduction leaves less noise in the smooth patches than elsewhere, and
# underestimating the noise costs more than overestimating it.
CORRELATED_GAINS = (2.5, 4)  # of the variance, for brightness and for a colour difference


def denoise_multiscale(
    planes: np.ndarray,
    is_opponent: bool,
    prior: ImagePrior,
    spectra: np.ndarray,
    progress: ProgressCallback | None,
) -> None:
    """Denoise ``(n, rows, columns)`` in place; ``spectra`` ``(n, 4)`` describes the noise."""
    is_coarse = compute_adjacent_correlation(spectra).min(axis=1) > MIN_CORRELATION
    coarse = _downsample_planes(planes) if is_coarse.any() else None
    inflated, (luma_gain, chroma_gain) = spectra.copy(), CORRELATED_GAINS
    inflated[:, 1] *= [luma_gain, chroma_gain, chroma_gain] if is_opponent else luma_gain
    denoise_planes(planes, is_opponent, prior, inflated, progress)
    if coarse is None:
        return
    denoise_planes(coarse, is_opponent, prior, _downsample_spectra(spectra), None)
    coarse -= _downsample_planes(planes)
    for index in np.flatnonzero(is_coarse):
        correction = ndimage.gaussian_filter(coarse[index], CROSSOVER_WIDTH)
        correction = ndimage.zoom(correction, 2, order=1, mode="nearest", grid_mode=True)
        planes[index] += correction[: planes.shape[1], : planes.shape[2]]


def _downsample_planes(planes: np.ndarray) -> np.ndarray:
    """Return the means of 2×2 blocks."""
    return sum_blocks(planes) / sum_blocks(np.ones((1, *planes.shape[1:]), bool))


def _downsample_spectra(spectra: np.ndarray) -> np.ndarray:
    widths = spectra[:, 2:]
    attenuation = np.prod((1 + compute_autocorrelation(widths, np.ones(1))[..., 0]) / 2, axis=1)
    return np.column_stack(
        [spectra[:, 0] / 4, spectra[:, 1] * attenuation, np.hypot(widths, 0.5) / 2]
    )
