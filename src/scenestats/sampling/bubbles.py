"""Draw from the generative bubbles model.

    u_j(t) ~ Gamma(shape, 1/shape)                   sparse, with mean 1
    λ_i(t)² = Σ_j h_ij Σ_τ Φ(τ) u_j(t − τ)            so f is the square root
    x_i(t) ~ Normal(0, λ_i(t)²)

A movie is then y(t) = G x(t).
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view


def sample_bubbles(
    h: np.ndarray,
    phi: np.ndarray,
    n_frames: int,
    rng: np.random.Generator,
    *,
    shape: float = 0.01,
) -> tuple[np.ndarray, np.ndarray]:
    """Return the scales λ and the coefficients x, both (n_frames, n_units).

    ``h`` is (n_units, n_units) and ``phi`` is (window,). If ``phi`` and each row of ``h`` sum
    to 1, x has unit variance. A smaller ``shape`` gives rarer and stronger bubbles.
    """
    causes = rng.gamma(shape, 1 / shape, (n_frames + len(phi) - 1, len(h)))
    smoothed = sliding_window_view(causes, len(phi), axis=0) @ phi[::-1]
    scales = np.sqrt(smoothed @ h.T).astype(np.float32)
    return scales, scales * rng.standard_normal(scales.shape, dtype=np.float32)
