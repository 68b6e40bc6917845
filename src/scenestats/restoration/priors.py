"""The ``ImagePrior`` protocol, and the conversion of estimators to it."""

from functools import cache, singledispatch
from typing import Protocol, runtime_checkable

import numpy as np

from scenestats.errors import InputError
from scenestats.models.base import Estimator
from scenestats.models.denoising_mrf import DenoisingMRF, default_prior
from scenestats.models.mrf import MRF
from scenestats.numerics.parallel import ParallelMap
from scenestats.restoration.field_of_experts import FieldOfExpertsPrior
from scenestats.restoration.unrolled_prior import UnrolledPrior


@runtime_checkable
class ImagePrior(Protocol):
    """What :func:`~scenestats.denoise` and :func:`~scenestats.inpaint` require of ``model``."""

    @property
    def is_multichannel(self) -> bool:
        """Whether it takes ``(3, rows, columns)`` opponent planes, besides single planes."""

    def compute_scale(self, image: np.ndarray, sigma: float | None, /) -> float:
        """Return the intensity difference that the prior reads as 1; ``None`` is inpainting."""

    def adapt(self, noisy: np.ndarray, sigma: float, spectra: np.ndarray) -> "ImagePrior":
        """Return the prior for the scaled image ``noisy``, whose noise has ``sigma² · spectra``."""

    def get_padding(self, length: int) -> tuple[int, int]:
        """Return the padding before and after an axis of ``length`` pixels."""

    def solve(
        self, initial: np.ndarray, sigma: float, missing: np.ndarray | None, pool: ParallelMap, /
    ) -> np.ndarray:
        """Denoise a scaled, padded tile, or update only its ``missing`` pixels."""


PriorSource = ImagePrior | Estimator | None


@singledispatch
def as_prior(model: PriorSource) -> ImagePrior:
    """Convert ``model`` to an ``ImagePrior``; ``None`` selects the default prior."""
    if model is None:
        return _load_default_prior()
    if not isinstance(model, ImagePrior):
        raise InputError(
            f"model has type {type(model).__name__}; give a fitted MRF or DenoisingMRF, or None"
        )
    return model


@cache
def _load_default_prior() -> ImagePrior:
    return UnrolledPrior(default_prior())


as_prior.register(DenoisingMRF, UnrolledPrior)
as_prior.register(MRF, FieldOfExpertsPrior.from_mrf)
