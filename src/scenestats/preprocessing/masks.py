"""Missing pixels: random masks, and the biharmonic interpolation that initialises inpainting."""

import numpy as np
from scipy import ndimage

from scenestats.numerics.backend import infer_array_module

ITERATION_COUNT = 12


def create_scratch_mask(
    shape: tuple[int, ...], fraction: float, rng: np.random.Generator
) -> np.ndarray:
    """Return a mask of curved strokes, a few pixels wide, that covers ``fraction`` of ``shape``."""
    distance = np.abs(ndimage.gaussian_filter(rng.standard_normal(shape), 1.5 / fraction**0.6))
    return distance < np.quantile(distance, fraction)


def interpolate_missing(planes: np.ndarray, missing: np.ndarray) -> np.ndarray:
    """Fill ``(n, rows, columns)`` where ``missing`` ``(rows, columns)``, nearly minimising ‖Δx‖².

    The initial values are the same interpolation at half the resolution, so a few conjugate
    gradient steps suffice for a hole of any width. Their time is proportional to the number of
    missing pixels, whose values are never read. At least one pixel must be known.
    """
    xp = infer_array_module(planes)
    indices = xp.flatnonzero(missing)
    if not len(indices):
        return planes
    filled = xp.where(missing, np.float32(0), planes)
    counts = sum_blocks(~missing[None])
    coarse = interpolate_missing(sum_blocks(filled) / xp.maximum(counts, 1), counts[0] == 0)
    rows, columns = indices // missing.shape[1], indices % missing.shape[1]
    filled[:, rows, columns] = values = coarse[:, rows // 2, columns // 2]
    operator = _BiharmonicOperator(missing, len(planes))
    residual = operator.apply_to_image(filled)
    direction, norm = residual, _dot_planes(residual, residual)
    for _ in range(ITERATION_COUNT):
        product = operator.apply_to_missing(direction)
        step_size = norm / xp.maximum(_dot_planes(direction, product), 1e-20)
        values, residual = values - step_size * direction, residual - step_size * product
        previous_norm, norm = norm, _dot_planes(residual, residual)
        direction = residual + norm / xp.maximum(previous_norm, 1e-20) * direction
    filled[:, rows, columns] = values
    return filled


class _BiharmonicOperator:
    """Δ² at the missing pixels, with mirrored borders, on buffers that are padded by one pixel."""

    def __init__(self, missing: np.ndarray, plane_count: int) -> None:
        self.xp = xp = infer_array_module(missing)
        shape = (plane_count, missing.shape[0] + 2, missing.shape[1] + 2)
        self.image, self.laplacian = xp.zeros((2, *shape), np.float32)
        masks = xp.zeros((2, *shape[1:]), bool)
        masks[0, 1:-1, 1:-1] = missing
        mask = masks[0]
        masks[1, 1:-1, 1:-1] = (
            missing | mask[:-2, 1:-1] | mask[2:, 1:-1] | mask[1:-1, :-2] | mask[1:-1, 2:]
        )
        # Each index is that of the pixel above, so that all five lags are non-negative.
        starts = xp.arange(plane_count)[:, None] * mask.size - shape[2]
        self.missing, self.support = (starts + xp.flatnonzero(each) for each in masks)

    def apply_to_image(self, planes: np.ndarray) -> np.ndarray:
        self.image[:, 1:-1, 1:-1] = planes
        result = self._apply_to_buffer()
        self.image[:] = 0
        return result

    def apply_to_missing(self, values: np.ndarray) -> np.ndarray:
        """Apply the operator to an image that is zero at the known pixels."""
        self.image.ravel()[self.image.shape[2] :][self.missing] = values
        return self._apply_to_buffer()

    def _apply_to_buffer(self) -> np.ndarray:
        laplacian = self._compute_laplacian(self.image, self.support)
        self.laplacian.ravel()[self.image.shape[2] :][self.support] = laplacian
        return self._compute_laplacian(self.laplacian, self.missing)

    @staticmethod
    def _compute_laplacian(padded: np.ndarray, indices: np.ndarray) -> np.ndarray:
        padded[:, 0], padded[:, -1] = padded[:, 1], padded[:, -2]
        padded[..., 0], padded[..., -1] = padded[..., 1], padded[..., -2]
        signal, width = padded.ravel(), padded.shape[2]
        result = -4 * signal[width:].take(indices)
        for lag in (0, 2 * width, width - 1, width + 1):
            result += signal[lag:].take(indices)
        return result


def sum_blocks(planes: np.ndarray) -> np.ndarray:
    """Return the sums over 2×2 blocks."""
    sums = planes[:, ::2, ::2].astype(np.float32)
    for row, column in ((1, 0), (0, 1), (1, 1)):
        phase = planes[:, row::2, column::2]
        sums[:, : phase.shape[1], : phase.shape[2]] += phase
    return sums


def _dot_planes(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return (first * second).sum(axis=1, keepdims=True)
