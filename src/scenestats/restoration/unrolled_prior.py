"""A ``DenoisingMRF`` as an ``ImagePrior``."""

import math
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from scenestats.models.denoising_mrf import DenoisingMRF
from scenestats.numerics.noise_spectra import WHITE_SPECTRUM
from scenestats.numerics.parallel import ParallelMap
from scenestats.preprocessing.scaling import compute_range_scale


@dataclass(frozen=True)
class UnrolledPrior:
    model: DenoisingMRF
    spectra: np.ndarray = field(default_factory=WHITE_SPECTRUM.copy)

    def __post_init__(self) -> None:
        self.model.check_fitted()

    @property
    def is_multichannel(self) -> bool:
        return self.model.has_color

    def compute_scale(self, image: np.ndarray, sigma: float | None) -> float:
        if image.ndim == 2:
            return compute_range_scale(image, sigma)
        # A change of 1 in all three channels is a change of √3 in the brightness plane.
        return max(compute_range_scale(plane / math.sqrt(3), sigma) for plane in image)

    def adapt(self, noisy: np.ndarray, sigma: float, spectra: np.ndarray) -> Self:
        return replace(self, spectra=spectra)

    def get_padding(self, length: int) -> tuple[int, int]:
        stride = self.model.stride_
        padding = 12 if stride == 1 else 6
        return padding, padding + -(length + 2 * padding) % stride

    def solve(
        self, initial: np.ndarray, sigma: float, missing: np.ndarray | None, pool: ParallelMap
    ) -> np.ndarray:
        batch = initial.reshape(-1, 1, *initial.shape[-2:])
        spectra = np.broadcast_to(self.spectra * [sigma**2, sigma**2, 1, 1], (len(batch), 4))
        solver = self.model.get_solver(color=len(batch) == 3)
        return solver.solve(batch, spectra[:, None].astype("f4"), missing, pool).reshape(
            initial.shape
        )
