"""A Markov random field with learned filters."""

import math
from dataclasses import dataclass
from itertools import product
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from scenestats.errors import InputError
from scenestats.io.images import Images
from scenestats.models.base import FitResult
from scenestats.models.density import DensityModel, PatchDensity, create_energy_density
from scenestats.models.experts import ProductOfExperts
from scenestats.models.filter_model import FilterSize
from scenestats.models.options import BatchSize, FilterCount, RandomState, SampleCount
from scenestats.numerics.parallel import split_range
from scenestats.objectives.contrastive import extract_valid_patches
from scenestats.objectives.experts import compute_mean_loss
from scenestats.optimization.training import ProgressCallback
from scenestats.potentials.field import FieldEnergy
from scenestats.preprocessing.images import ImageDataset
from scenestats.preprocessing.patches import find_max_patch_size, sample_patches
from scenestats.preprocessing.sequences import SequenceDataset
from scenestats.preprocessing.whitening import PCAWhitening, check_full_rank, compute_covariance
from scenestats.sampling.fields import sample_field

HELD_OUT_PIXELS = 40_000


@dataclass(kw_only=True, eq=False)
class MRF(ProductOfExperts, DensityModel):
    """p(I) ∝ exp(−V(I)), with V(I) = Σ_k Σ_positions α_k φ_k(s) and s_k = w_k ⋆ Q ⋆ I.

    Q is the whitening filter and I the standardised image (Köster, Lindgren and Hyvärinen, 2009).

    Parameters
    ----------
    n_filters, filter_size
        The number of filters w, and their side in pixels: by default 144 of 12×12, or 16 of 5×5
        if the constructor is given ``objective="likelihood"``.
    potential
        φ_k: "logcosh" is log cosh s_k, "student" log(1 + H_k s_k²), and "pooled"
        log(1 + Σ_j H_kj s_j²), with learned gains H. Or a :class:`~scenestats.Potential`.
    objective
        "score_matching", or "likelihood": a short fit by score matching, then ``max_steps`` of
        persistent contrastive divergence.
    tile_size
        The side of the whitened training tiles. Only the central ``tile_size − 2 · filter_size +
        2`` pixels a side are scored, so larger tiles are more efficient. The default is
        ``4 · filter_size``, or the largest that the images allow.
    n_samples, batch_size
        Tiles sampled from the images, and used in each step.
    learning_rate, max_steps, tol
        Adam runs until the relative gain in the held-out objective is under ``tol``; its
        learning rate then decays to zero.
    unit_norm, learn_weights
        Whether the filters keep unit norm, and whether α is learned or fixed at 1. Without unit
        norms the objective has a long early plateau, so set ``tol=0``.
    whiten
        False takes the images as standardised and white already. ``"within"`` uses no Q and
        whitens inside the filters' own support, so that ``filter_size`` is the whole clique.
    downscale, log
        Divide the images' sides by this factor; take the logarithm of their intensities first.
    color
        Learn filters of red, green and blue, with whitening across the channels.
    keep_flat
        Also learn from constant black or white regions, such as letterbox bars and clipped sky.
    random_state
        Seeds the sample, the initial filters and the batches.
    device
        ``"cuda"`` trains on an NVIDIA GPU, through CuPy. The fitted model needs none.

    Attributes
    ----------
    weights_ : (n_filters,)
        α. See :class:`~scenestats.models.filter_model.FilterModel` for the other attributes.
    gains_, precision_ : (n_filters,) or (n_filters, n_filters), float
        For "student" and "pooled": H, and the ε of a term ½ε‖Q ⋆ I‖² in V.
    """

    n_filters: FilterCount = None  # type: ignore[assignment]
    filter_size: FilterSize = None  # type: ignore[assignment]
    tile_size: Annotated[int, Field(ge=3, le=512)] | None = None
    n_samples: SampleCount = 3000
    batch_size: BatchSize = 4
    whiten: Literal["within"] | bool = True  # type: ignore[assignment]

    def __post_init__(self) -> None:
        filter_count, size = (16, 5) if str(self.objective) == "likelihood" else (144, 12)
        self.n_filters = filter_count if self.n_filters is None else self.n_filters
        self.filter_size = size if self.filter_size is None else self.filter_size

    def energy(
        self, image: Images, *, standardise: bool = True, downscale: float | None = None
    ) -> float:
        """Return V(image), summed over the positions at which ``transform`` gives responses."""
        pipeline = self.get_pipeline(standardise, downscale)
        whitened = pipeline.whiten_image(pipeline.read_image(image), self.filter_size)
        energy, size = self.get_field_energy(), self.filter_size
        patches = (
            extract_valid_patches(t[None], size) for t in _split_into_tiles(whitened, size, 48)
        )
        return sum(float(energy.compute_position_energies(x).sum(dtype=float)) for x in patches)

    def compute_loss(self, X: Images) -> float:
        """Return the score-matching objective for each pixel, in the units of the whitening."""
        energy, side = self.get_field_energy(), self._get_min_patch_size()

        def compute_image_loss(image: np.ndarray) -> float:
            if np.isnan(image).any():
                patches = sample_patches([image], 2000, side, np.random.default_rng(0))
                return compute_mean_loss(energy, patches, 50)
            tiles = _split_into_tiles(image, side)
            losses = [compute_mean_loss(energy, tile[None], 1) for tile in tiles]
            areas = [np.prod(np.subtract(tile.shape[-2:], side - 1)) for tile in tiles]
            return float(np.average(losses, weights=areas))

        return self._average_over_images(X, compute_image_loss)

    def sample(self, shape: tuple[int, int], random_state: RandomState = None) -> np.ndarray:
        """Sample an image of ``shape``, seeded by ``random_state`` or else by the option."""
        energy, rng = self.get_field_energy(), self._create_rng(random_state)
        return self._from_planar(sample_field(energy, self.whitening_, shape, rng))

    def get_field_energy(self) -> FieldEnergy:
        """Return V as a function of the whitened image."""
        return self._create_energy(self.planar_filters)

    def validate_options(self) -> None:
        super().validate_options()
        if self.tile_size is not None and self.tile_size < self._get_min_patch_size():
            raise InputError(
                f"tile_size={self.tile_size} must be at least {self._get_min_patch_size()} for "
                f"filter_size={self.filter_size}"
            )

    def _get_density(self) -> PatchDensity:
        return create_energy_density(self.get_field_energy())

    def _get_min_patch_size(self) -> int:
        return 2 * self.filter_size - 1

    def _fit_dataset(
        self,
        dataset: ImageDataset | SequenceDataset,
        rng: np.random.Generator,
        progress: ProgressCallback | None,
    ) -> FitResult:
        if not isinstance(dataset, ImageDataset) or dataset.train[0].ndim != len(self.filter_shape):
            raise InputError(f"the prepared data set must hold images with color={self.color}")
        size, min_side = self.filter_size, self._get_min_patch_size()
        patch_count = max(5000, 4 * math.prod(self.filter_shape))
        patches = sample_patches(dataset.train, patch_count, size, np.random.default_rng(0))
        check_full_rank(patches, whitened=self.whiten is True)
        side = self.tile_size or find_max_patch_size(dataset.train, min_side, max(4 * size, 32))
        train = sample_patches(dataset.train, self.n_samples, side, rng)
        side = find_max_patch_size(dataset.held_out, min_side, min_side + 16)
        tile_count = HELD_OUT_PIXELS // max(side - min_side + 1, 8) ** 2
        held_out = sample_patches(dataset.held_out, tile_count, side, np.random.default_rng(0))
        basis = None
        if self.whiten == "within":
            covariance = compute_covariance(sample_patches(dataset.train, 20_000, size, rng))
            basis = PCAWhitening.fit(covariance).zca_matrix.astype(np.float32)
            check_full_rank(patches.reshape(patch_count, -1) @ basis, whitened=True)
        shape = (self.n_filters, *self.filter_shape)
        training, learned = self._fit_experts(
            train, held_out, shape, rng, total_weight=2, basis=basis, progress=progress
        )
        filters = self._from_planar(learned["filters_"])
        return training, learned | {"filters_": filters, "whitening_": dataset.kernel}


def _split_into_tiles(image: np.ndarray, size: int, side: int = 192) -> list[np.ndarray]:
    """Return overlapping tiles that contain each ``size`` × ``size`` patch exactly once."""
    rows, columns = (split_range(n - size + 1, side) for n in image.shape[-2:])
    return [
        image[..., r.start : r.stop + size - 1, c.start : c.stop + size - 1]
        for r, c in product(rows, columns)
    ]
