"""Learn the neighbourhoods h and the temporal smoothing Φ of the bubbles model.

In the generative model the energies e = x² are the variances plus uncorrelated noise. So if
v is any vector of weights over the frames of a sequence, the vector Σ_t v(t) e(t) has covariance

    C_v = ‖Φ ∗ v‖² h hᵀ + n I.

h, Φ and the noise level n maximise the Gaussian likelihood of these vectors, with v running over
the cosine basis (Whittle's likelihood). Its log determinant keeps the pools from collapsing, and
it is consistent although energies are not Gaussian.

The mean over units is projected out, since overall contrast belongs to no pool. Covariances do
not show which way time runs, so Φ is symmetric.
"""

import warnings
from typing import NamedTuple

import numpy as np
from scipy import fft, linalg, optimize

from scenestats.errors import ConvergenceWarning
from scenestats.numerics import torus


class Pools(NamedTuple):
    h: np.ndarray  #: (n_units, n_units), not negative; its rows sum to 1 on average
    phi: np.ndarray  #: (window,), not negative; it sums to 1


def compute_energy_covariances(responses: np.ndarray) -> np.ndarray:
    """C_v for responses (n_sequences, n_frames, n_units): (n_frames, n_units, n_units)."""
    energies = np.square(responses)
    energies -= energies.mean(axis=(0, 1))
    energies /= energies.std(axis=(0, 1))
    energies -= energies.mean(axis=2, keepdims=True)
    cosines = fft.dct(energies, axis=1, norm="ortho", overwrite_x=True).transpose(1, 0, 2)
    return np.stack([e.T @ e for e in cosines]).astype(np.float64) / len(responses)


def compute_whittle_cost(
    h: np.ndarray, phi: np.ndarray, noise: float, covariances: np.ndarray
) -> tuple[float, np.ndarray, np.ndarray, float]:
    """Σ_v log|C_v| + tr(C_v⁻¹ S_v), over 2 n_frames, and its gradients in h, Φ and n.

    The measured ``covariances`` S are (n_frames, n_units, n_units).
    """
    n_frames = len(covariances)
    cosines = fft.dct(np.eye(n_frames), axis=0, norm="ortho")
    overlaps = np.stack([linalg.convolution_matrix(v, len(phi)) for v in cosines])
    smoothed = overlaps @ phi
    gains = np.square(smoothed).sum(axis=1)

    h = h - h.mean(axis=0)
    # Taking 1/n_units from every entry sorts the mean over units first, where it is dropped.
    values, vectors = np.linalg.eigh(h @ h.T - 1 / len(h))
    values, vectors = values[1:], vectors[:, 1:]
    precisions = 1 / (np.outer(gains, values) + noise)
    rotated = vectors.T @ covariances @ vectors
    ratios = np.einsum("vkk->vk", rotated) * precisions
    cost = (ratios - np.log(precisions)).sum() / 2

    residuals = precisions * (1 - ratios)
    rotated *= precisions[:, :, None]
    inner = np.diag(gains @ precisions) - np.einsum(
        "vjk,vk->jk", rotated, gains[:, None] * precisions
    )
    d_h = vectors @ (inner @ (vectors.T @ h))
    d_phi = np.einsum("v,vt,vtw->w", residuals @ values, smoothed, overlaps)
    return cost / n_frames, d_h / n_frames, d_phi / n_frames, residuals.sum() / 2 / n_frames


def learn_pools(
    responses: np.ndarray, *, window: int = 9, topography: float = 0.0, max_steps: int = 200
) -> Pools:
    """Learn h and Φ from responses of shape (n_sequences, n_frames, n_units).

    ``topography`` weighs a soft prior, Σ_ij h_ij d_ij², where d is the distance on the torus.
    At 0 the fit assumes nothing of the units' order. The likelihood is blind to the order of the
    causes, so each column of h is then numbered as the unit that its pool lies around.
    """
    covariances = compute_energy_covariances(responses)
    n_units = covariances.shape[1]
    squared_distances = torus.compute_distances(n_units) ** 2
    penalty = topography * squared_distances
    scale = n_units**-0.5  # Φ and n act on every unit; this evens out the curvature

    def unpack_parameters(flat: np.ndarray) -> tuple[np.ndarray, np.ndarray, float]:
        h, phi = flat[: n_units**2].reshape(n_units, n_units), flat[n_units**2 : -1]
        return h, phi + phi[::-1], scale * flat[-1] + 1e-3

    def compute_objective(flat: np.ndarray) -> tuple[float, np.ndarray]:
        h, phi, noise = unpack_parameters(flat)
        norm = np.linalg.norm(phi)  # held at 1, or Φ would grow to let h escape the prior
        phi = phi / norm
        cost, d_h, d_phi, d_noise = compute_whittle_cost(h, phi, noise, covariances)
        d_phi = (d_phi - phi * (phi @ d_phi)) / norm
        gradient = np.r_[(d_h + penalty).ravel(), d_phi + d_phi[::-1], scale * d_noise]
        return cost + np.sum(penalty * h), gradient

    peak = 0.5 ** np.abs(np.arange(window) - (window - 1) / 2)
    start = np.r_[0.3 * np.eye(n_units).ravel(), peak / scale, 0.7 / scale]
    result = optimize.minimize(
        compute_objective,
        start,
        jac=True,
        method="L-BFGS-B",
        bounds=optimize.Bounds(0, np.inf),
        options={"maxiter": max_steps, "ftol": 1e-7},
    )
    if result.nit >= max_steps:
        message = f"learn_pools did not converge in max_steps={max_steps}"
        warnings.warn(message, ConvergenceWarning, stacklevel=2)
    h, phi, _ = unpack_parameters(result.x)
    h = h[:, optimize.linear_sum_assignment(squared_distances @ h)[1]]
    return Pools(h * n_units / h.sum(), phi / phi.sum())
