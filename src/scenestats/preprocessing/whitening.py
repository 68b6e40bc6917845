"""PCA whitening of patches, and the zero-phase filter that whitens whole images."""

from dataclasses import dataclass
from functools import reduce
from typing import Self

import numpy as np

from scenestats.errors import InputError
from scenestats.numerics.convolution import correlate
from scenestats.numerics.parallel import ParallelMap, split_range
from scenestats.numerics.spectra import apply_frequency_response, compute_frequency_response

KERNEL_SIZE = 17
# Variances are raised to this fraction of their mean before they are divided out. Sharp
# photographs stay above it; in blurred or upsampled ones, rounding noise would be amplified.
VARIANCE_FLOOR = 1e-3
RANK_TOLERANCE = 1e-6  # a direction with a smaller fraction of the mean variance is empty
IDENTITY_KERNEL = np.ones((1, 1), np.float32)


def compute_covariance(patches: np.ndarray) -> np.ndarray:
    """Return the second moments ``(d, d)`` of patches ``(n, ...)`` with ``d`` values each."""
    flat = patches.reshape(len(patches), -1).astype(np.float64)
    return flat.T @ flat / len(flat)


def accumulate_covariance(patches: np.ndarray, parallel_map: ParallelMap = map) -> np.ndarray:
    """Return :func:`compute_covariance`, without a float64 copy of all the patches."""
    blocks = [patches[block] for block in split_range(len(patches), 4000)]
    total = reduce(np.add, parallel_map(lambda x: len(x) * compute_covariance(x), blocks))
    return total / len(patches)


@dataclass(frozen=True)
class PCAWhitening:
    """The eigendecomposition of a covariance matrix, in order of increasing variance."""

    directions: np.ndarray  # (d, n_components), orthonormal
    deviations: np.ndarray  # (n_components,)

    @classmethod
    def fit(
        cls,
        covariance: np.ndarray,
        *,
        min_rank: int = 0,
        floor: float = VARIANCE_FLOOR,
        rank_tolerance: float = RANK_TOLERANCE,
    ) -> Self:
        """Decompose ``covariance``. With ``floor=0``, the empty directions are dropped.

        Raise ``InputError`` if its rank is below ``min_rank``.
        """
        variances, directions = np.linalg.eigh(covariance)
        rank = int(np.count_nonzero(variances > rank_tolerance * variances.mean()))
        if rank < min_rank:
            raise InputError(
                f"the patches span {rank} of {len(variances)} dimensions and the model needs "
                f"{min_rank}: the images are blurred, upsampled, repetitive or without colour, or "
                "n_samples is too small; downscale them, or fit a smaller model"
            )
        whitening = cls(directions, np.sqrt(np.maximum(variances, floor * variances.mean())))
        return whitening if floor else whitening.truncate(rank)

    def truncate(self, n_components: int) -> Self:
        """Keep the ``n_components`` directions of largest variance."""
        return type(self)(self.directions[:, -n_components:], self.deviations[-n_components:])

    @property
    def matrix(self) -> np.ndarray:
        """``(n_components, d)``: maps a patch to components of unit variance."""
        return (self.directions / self.deviations).T

    @property
    def zca_matrix(self) -> np.ndarray:
        """``(d, d)``: the symmetric whitening matrix, whose output is in pixel coordinates."""
        return self.matrix.T @ self.directions.T


def check_full_rank(patches: np.ndarray, *, whitened: bool) -> None:
    """Raise ``InputError`` if ``patches`` ``(n, ...)`` lie in a subspace.

    They then have no density, and score matching aligns every filter with an empty direction.
    In ``whitened`` patches, a direction that is still under the variance floor counts as empty.
    """
    covariance = compute_covariance(patches[: max(5000, 4 * patches[0].size)])
    tolerance = VARIANCE_FLOOR if whitened else RANK_TOLERANCE
    PCAWhitening.fit(covariance, min_rank=len(covariance), rank_tolerance=tolerance)


def fit_whitening_kernel(patches: np.ndarray) -> np.ndarray:
    """Return the stationary filter that whitens patches ``(n, [channels,] s, s)``, ``s`` odd.

    It is the central row of the ZCA matrix for each channel, made point-symmetric so that its
    phase is exactly zero, and scaled to give a mean variance of 1. The shape is ``(s, s)`` or
    ``(channels, channels, s, s)``.
    """
    covariance, area = compute_covariance(patches), patches.shape[-1] ** 2
    rows = PCAWhitening.fit(covariance).zca_matrix[area // 2 :: area]
    rows = rows.reshape(len(rows), -1, area)
    rows = (rows + rows[..., ::-1]).reshape(len(rows), -1)
    variance = np.mean([row @ covariance @ row for row in rows])
    shape = (*patches.shape[1:-2], *patches.shape[1:])
    return (rows / np.sqrt(variance)).reshape(shape).astype(np.float32)


def apply_whitening(image: np.ndarray, kernel: np.ndarray) -> np.ndarray:
    """Return the valid part of ``([channels,] rows, columns)`` filtered by ``kernel``."""
    if kernel.size == 1:
        return image * kernel[0, 0]
    return correlate(image, kernel) if kernel.ndim == 4 else correlate(image, kernel[None])[0]


def invert_patch_whitening(patches: np.ndarray, kernel: np.ndarray) -> np.ndarray:
    """Return the pixels of whitened square ``patches`` ``(..., size, size)`` on a zero surround."""
    size = patches.shape[-1]
    padding = [(0, 0)] * (patches.ndim - 2) + [(0, size + 4 * (len(kernel) - 1))] * 2
    return invert_whitening(np.pad(patches, padding), kernel)[..., :size, :size]


def invert_whitening(image: np.ndarray, kernel: np.ndarray) -> np.ndarray:
    """Deconvolve ``(..., rows, columns)`` by ``kernel``, with a helical boundary.

    No frequency is amplified by more than 1,000 times the least amplified one.
    """
    gains = compute_frequency_response(kernel, image.shape)
    if kernel.ndim == 2:
        return apply_frequency_response(image, 1 / np.maximum(gains, 1e-3 * gains.max()))
    inverse = np.linalg.pinv(np.moveaxis(gains, -1, 0), rtol=1e-3)
    return apply_frequency_response(image, np.moveaxis(inverse, 0, -1))
