"""The energy of a Markov random field: one potential, summed over filters and positions.

A *batch* is ``([channels,] rows, columns, n)``: n images, each with its own helical boundary. A
patch model is a field of one pixel, whose channels are the entries of the patch.
"""

from typing import NamedTuple

import numpy as np

from scenestats.numerics.convolution import Convolution
from scenestats.numerics.parallel import ParallelMap
from scenestats.numerics.spectra import compute_power_spectrum
from scenestats.potentials.base import BankPotential

BLOCK_RESPONSES = 120_000  # in one matrix product of a batch


class FieldEnergy(NamedTuple):
    """V(x) = Σ_positions Σ_k α_k φ_k(W · patch) + ½ε‖x‖², with the boundary of ``Convolution``."""

    filters: np.ndarray  # W: (K, [channels,] s, s)
    weights: np.ndarray  # α: (K,)
    potential: BankPotential
    precision: float = 0  # ε, which keeps exp(−V) integrable under a heavy-tailed potential

    @property
    def rows(self) -> np.ndarray:
        """The flattened filters, ``(K, entries)``."""
        return self.filters.reshape(len(self.filters), -1)

    def compute_gradient(self, image: np.ndarray, parallel_map: ParallelMap = map) -> np.ndarray:
        """Return ∂V/∂x at one image."""
        return self.compute_gradients(image[..., None], parallel_map)[..., 0]

    def compute_gradients(self, batch: np.ndarray, parallel_map: ParallelMap = map) -> np.ndarray:
        """Return ∂V/∂x at each image of ``batch``."""
        convolution, rows = self.create_convolution(batch), self.rows

        def compute_cotangent(block: slice) -> np.ndarray:
            responses = rows @ convolution.extract_patches(block)
            return self.potential.compute_weighted_gradient(responses, self.weights)

        gradient = convolution.apply_adjoint(rows, compute_cotangent, parallel_map)
        gradient = gradient.reshape(batch.shape)
        return gradient + self.precision * batch if self.precision else gradient

    def compute_values(self, batch: np.ndarray, parallel_map: ParallelMap = map) -> np.ndarray:
        """Return V of each image of ``batch``, in float64."""
        convolution = self.create_convolution(batch)
        values = parallel_map(
            lambda block: self.compute_position_energies(convolution.extract_patches(block)),
            convolution.blocks,
        )
        return np.concatenate(list(values)).reshape(-1, batch.shape[-1]).sum(0, np.float64)

    def compute_position_energies(self, patches: np.ndarray) -> np.ndarray:
        """Return the term of V at each of the positions ``(entries, n)``.

        A pixel's quadratic term is divided equally between the patches that contain it.
        """
        values = self.weights @ self.potential.compute_value(self.rows @ patches)
        if not self.precision:
            return values
        return values + self.precision * self.compute_quadratic_terms(patches)

    def compute_quadratic_terms(self, patches: np.ndarray) -> np.ndarray:
        """Return the derivative of :meth:`compute_position_energies` in ε."""
        height, width = self.filters.shape[-2:]
        return np.einsum("en,en->n", patches, patches) / (2 * height * width)

    def compute_curvature_bound(self, shape: tuple[int, ...]) -> np.ndarray:
        """Return an upper bound on the Hessian of V that is diagonal in frequency."""
        bounds = self.potential.compute_curvature_bounds(self.weights)
        return compute_power_spectrum(self.filters, bounds, shape) + self.precision

    def create_convolution(self, batch: np.ndarray) -> Convolution:
        """Return the operator on ``batch``. The image index varies fastest over its positions."""
        block_size = max(800, BLOCK_RESPONSES // max(self.rows.shape))
        interleaved = batch.reshape(*batch.shape[:-2], -1)
        return Convolution(interleaved, self.filters.shape[1:], batch.shape[-1], block_size)


def as_batch(images: np.ndarray) -> np.ndarray:
    """Convert a stack ``(n, [channels,] rows, columns)`` to a batch."""
    return np.ascontiguousarray(np.moveaxis(images, 0, -1))
