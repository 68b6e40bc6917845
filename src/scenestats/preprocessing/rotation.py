"""Rotating an image relative to the pixel grid."""

import numpy as np
from scipy import ndimage

DOWNSCALE = 2**0.5


def resample_rotated(image: np.ndarray, degrees: float) -> np.ndarray:
    """Resample on a grid rotated by ``degrees``, with NaN outside the image and where it is NaN.

    The new grid is coarser by √2, so that at any angle its whole square band lies inside the
    image's own. Otherwise the old grid would be visible, as empty corners in the spectrum.
    """
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    matrix = DOWNSCALE * np.array([[cos, sin], [-sin, cos]])
    shape = (np.abs(matrix) @ image.shape / DOWNSCALE**2).astype(int)
    offset = (np.subtract(image.shape, 1) - matrix @ (shape - 1)) / 2
    is_valid = np.isfinite(image)
    smoothed = ndimage.gaussian_filter(np.where(is_valid, image, np.nanmean(image)), 0.5)
    rotated = ndimage.affine_transform(smoothed, matrix, offset, tuple(shape), order=5)
    inside = ndimage.binary_erosion(
        is_valid, iterations=3
    )  # beyond the spline's support of any NaN
    rotated[~ndimage.affine_transform(inside, matrix, offset, tuple(shape), order=0)] = np.nan
    return rotated
