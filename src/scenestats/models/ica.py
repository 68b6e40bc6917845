"""Complete and overcomplete ICA, estimated by score matching or maximum likelihood."""

from dataclasses import dataclass

import numpy as np

from scenestats.io.images import Images
from scenestats.models.base import FitResult
from scenestats.models.density import PatchDensity, PatchDensityModel, create_energy_density
from scenestats.models.experts import ProductOfExperts
from scenestats.objectives.experts import compute_mean_loss
from scenestats.optimization.training import ProgressCallback
from scenestats.preprocessing.whitening import check_full_rank


@dataclass(kw_only=True, eq=False)
class ScoreMatchingICA(ProductOfExperts, PatchDensityModel):
    """p(x) ∝ exp(−Σ_k α_k φ_k(Wx)) on whitened patches x.

    Parameters
    ----------
    n_filters
        One for each input dimension (complete) by default. More gives an overcomplete model.
    n_components
        Remove each patch's mean, and keep this many principal components. Colour and space-time
        patches keep half of their dimensions by default, up to 256.
    n_frames
        Above 1, learn space-time filters of this many frames from clips.
    downscale
        By default 1 for images, and for each clip the largest integer factor that leaves its
        shorter side 120 pixels.
    n_samples, batch_size
        Patches sampled from the input, and used in each step.

    The other options and the attributes are those of :class:`~scenestats.MRF`, with ``basis_``.
    """

    def compute_loss(self, X: Images) -> float:
        """Return the score-matching objective for each pixel, in the units of the whitening."""
        energy = self._create_energy(_as_pixels(self._get_filter_rows()))
        return self._average_over_patches(
            X, lambda x: compute_mean_loss(energy, _as_pixels(x), 500)
        )

    def _get_component_density(self, rows: np.ndarray) -> PatchDensity:
        return create_energy_density(self._create_energy(_as_pixels(rows)))

    def _fit_patches(
        self,
        train: np.ndarray,
        held_out: np.ndarray,
        rng: np.random.Generator,
        progress: ProgressCallback | None,
    ) -> FitResult:
        check_full_rank(train, whitened=self.whiten)
        shape = (self.n_filters or train.shape[1], train.shape[1])
        training, learned = self._fit_experts(
            _as_pixels(train),
            _as_pixels(held_out),
            (*shape, 1, 1),
            rng,
            total_weight=2 * min(shape),
            progress=progress,
        )
        return training, learned | {"filters_": learned["filters_"].reshape(shape)}


def _as_pixels(rows: np.ndarray) -> np.ndarray:
    """View each row as the channels of one pixel, which makes a patch model a field."""
    return rows[..., None, None]
