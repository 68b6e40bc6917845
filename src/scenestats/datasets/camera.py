"""Simulated video: random camera motion over a still photograph."""

import numpy as np
from scipy import ndimage

FRAME_SHAPE = (96, 128)


def simulate_camera(
    photograph: np.ndarray, n_frames: int, rng: np.random.Generator, *, speed: float = 1.0
) -> np.ndarray:
    """Return (n_frames, 96, 128) frames of a 2-D photograph, or smaller ones if it is smaller.

    The camera pans at a root mean square of ``speed`` pixels a frame, on a smooth path about
    the photograph's centre, with small rotation and zoom. The scene itself is static.
    """
    half_shape = np.minimum(FRAME_SHAPE, photograph.shape) / 2
    trajectory = ndimage.gaussian_filter1d(rng.standard_normal((4, n_frames + 100)), 8)[:, 50:-50]
    trajectory -= trajectory.mean(axis=1, keepdims=True)
    trajectory *= speed / np.sqrt(2 * np.square(np.diff(trajectory)).mean(axis=1, keepdims=True))
    spline = ndimage.spline_filter(photograph, output=np.float32, mode="mirror")
    frames = []
    for row_shift, column_shift, roll, zoom in trajectory.T:
        similarity = np.exp((zoom + 1j * roll) / 300)
        matrix = np.array([[similarity.real, -similarity.imag], [similarity.imag, similarity.real]])
        offset = np.array(photograph.shape) / 2 + (row_shift, column_shift) - matrix @ half_shape
        shape = tuple((2 * half_shape).astype(int))
        frames.append(
            ndimage.affine_transform(spline, matrix, offset, shape, mode="mirror", prefilter=False)
        )
    return np.stack(frames)
