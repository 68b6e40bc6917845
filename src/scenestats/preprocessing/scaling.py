"""The intensity scale for priors that are learned on images in the range 0..1."""

import math

import numpy as np

SAMPLE_SIZE = 20_000


def subsample_pixels(planes: np.ndarray, count: int = SAMPLE_SIZE) -> np.ndarray:
    """Return a view of about ``count`` or fewer pixels of each plane, on a grid of odd stride."""
    stride = math.ceil(math.sqrt(math.prod(planes.shape[-2:]) / count)) | 1
    return planes[..., ::stride, ::stride]


def compute_range_scale(planes: np.ndarray, sigma: float | None) -> float:
    """Return the intensity difference that is read as 1, which is 0 for a constant image.

    For denoising it is 1, unless the range of ``planes``, without its outliers, is far smaller or
    larger than a photograph's. For inpainting, where ``sigma`` is ``None``, it is that range.
    """
    span = float(np.ptp(planes))
    if sigma is None:
        return span
    low, high = np.quantile(subsample_pixels(planes), [0.005, 0.995])
    span = min(span, 4 * float(high - low) or span)
    return float(np.clip(1, span / 4, 2 * span))
