"""The base class of the estimators that model patches as large as their filters."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated

import numpy as np
from pydantic import Field

from scenestats.errors import InputError
from scenestats.io.images import Images
from scenestats.models.base import FitResult, Shapes
from scenestats.models.filter_model import Downscale, FilterModel, FrameCount
from scenestats.models.options import FilterCount, SampleCount
from scenestats.numerics.parallel import create_thread_pool, split_range
from scenestats.optimization.training import ProgressCallback
from scenestats.preprocessing.images import ImageDataset
from scenestats.preprocessing.patches import sample_patches
from scenestats.preprocessing.sequences import SamplingConfig, SequenceDataset
from scenestats.preprocessing.whitening import (
    IDENTITY_KERNEL,
    PCAWhitening,
    accumulate_covariance,
    invert_patch_whitening,
)

HELD_OUT_COUNT = 5000
# Colour and space-time patches keep half of their dimensions, up to this many. The weaker half is
# mostly compression noise.
DEFAULT_COMPONENT_COUNT = 256


@dataclass(kw_only=True, eq=False)
class PatchModel(FilterModel):
    """A model of whitened patches.

    Grey images are whitened by a stationary filter. With ``n_components``, ``color`` or
    ``n_frames``, each patch is whitened by PCA instead, and ``filters_`` act on its zero-phase
    whitening.

    Attributes
    ----------
    pca_directions_, pca_deviations_ : (patch entries, n_components), (n_components,)
        The principal components, if PCA is used.
    """

    n_filters: FilterCount | None = None
    n_components: Annotated[int, Field(ge=2, le=8192)] | None = None
    n_frames: FrameCount = 1
    n_samples: SampleCount = 100_000
    downscale: Downscale | None = None

    @property
    def basis_(self) -> np.ndarray:
        """The projective fields, shaped as ``filters_``: the pixels that each component adds."""
        patterns = self._get_whitened_basis()
        if pca := self._get_pca():
            return self._from_rows(patterns @ (pca.directions * pca.deviations) @ pca.directions.T)
        planes = patterns.reshape(-1, *self.filter_shape)
        return self._from_rows(invert_patch_whitening(planes, self.whitening_))

    @property
    def is_dimension_reduced(self) -> bool:
        """Whether PCA discards some dimensions of a patch."""
        return self._get_input_dimension() < math.prod(self.filter_shape)

    def validate_options(self) -> None:
        super().validate_options()
        if (self.n_components or 0) > (entry_count := math.prod(self.filter_shape)):
            raise InputError(
                f"n_components={self.n_components} must be between 2 and {entry_count}"
            )

    def _fit_patches(
        self,
        train: np.ndarray,
        held_out: np.ndarray,
        rng: np.random.Generator,
        progress: ProgressCallback | None,
    ) -> FitResult:
        """Train on whitened float32 patches ``(n, d)``. Return ``filters_`` as rows ``(K, d)``."""
        raise NotImplementedError

    def _fit_dataset(
        self,
        dataset: ImageDataset | SequenceDataset,
        rng: np.random.Generator,
        progress: ProgressCallback | None,
    ) -> FitResult:
        if isinstance(dataset, ImageDataset):
            kernel, size = dataset.kernel, self.filter_size
            train = sample_patches(dataset.train, self.n_samples, size, rng)
            held_out = sample_patches(
                dataset.held_out, HELD_OUT_COUNT, size, np.random.default_rng(0)
            )
        else:
            kernel, train, held_out = IDENTITY_KERNEL, dataset.train, dataset.held_out
        train, held_out = (patches.reshape(len(patches), -1) for patches in (train, held_out))
        if train.shape[1] != math.prod(self.filter_shape) or (self._uses_pca and kernel.size > 1):
            raise InputError("the prepared data set does not match color, n_frames or n_components")
        if not self._uses_pca:
            training, learned = self._fit_patches(train, held_out, rng, progress)
        else:
            pca, train, held_out = self._reduce_dimension(train, held_out)
            training, learned = self._fit_patches(train, held_out, rng, progress)
            learned["filters_"] = learned["filters_"] @ pca.directions.T
            learned["pca_directions_"] = pca.directions.astype(np.float32)
            learned["pca_deviations_"] = pca.deviations.astype(np.float32)
        learned |= {"filters_": self._from_rows(learned["filters_"]), "whitening_": kernel}
        return training, learned

    def _get_learned_shapes(self) -> Shapes:
        shapes = super()._get_learned_shapes()
        if self._uses_pca:
            shapes["pca_directions_"] = (math.prod(self.filter_shape), "n_components")
            shapes["pca_deviations_"] = ("n_components",)
        return shapes

    @property
    def _uses_pca(self) -> bool:
        return bool(self.n_components or (self.whiten and len(self.filter_shape) == 3))

    def _get_input_dimension(self) -> int:
        """Return the length of the vectors that ``_fit_patches`` receives."""
        entry_count = math.prod(self.filter_shape)
        if not self._uses_pca:
            return entry_count
        return self.n_components or min(entry_count // 2, DEFAULT_COMPONENT_COUNT)

    def _reduce_dimension(
        self, train: np.ndarray, held_out: np.ndarray
    ) -> tuple[PCAWhitening, np.ndarray, np.ndarray]:
        """Fit PCA to ``train``, and return it with the components of both arrays."""
        dimension, blocks = self._get_input_dimension(), split_range(len(train), 4000)
        with create_thread_pool() as parallel_map:
            covariance = accumulate_covariance(train, parallel_map)
            if dimension < len(covariance):  # the patch mean would dominate every basis function
                covariance -= covariance.mean(axis=0)
                covariance -= covariance.mean(axis=1, keepdims=True)
            pca = PCAWhitening.fit(covariance, min_rank=dimension).truncate(dimension)
            pca = pca if self.whiten else PCAWhitening(pca.directions, np.ones(dimension))
            matrix = pca.matrix.T.astype(np.float32)
            components = np.vstack(list(parallel_map(lambda block: train[block] @ matrix, blocks)))
            return pca, components, held_out @ matrix

    def _read_dataset(self, X: Images, rng: np.random.Generator) -> ImageDataset | SequenceDataset:
        if not self.requires_clips:
            return self._read_images(X, whiten=self.whiten and not self._uses_pca)
        sampling = self._get_sampling_config(self.n_samples, HELD_OUT_COUNT)
        return SequenceDataset.from_clips(X, sampling, rng, downscale=self.downscale, log=self.log)

    def _get_sampling_config(self, n: int, n_held_out: int) -> SamplingConfig:
        return SamplingConfig(
            n=n,
            n_held_out=n_held_out,
            length=self.n_frames,
            size=self.filter_size,
            keep_flat=self.keep_flat,
            standardised=not self.whiten,
        )

    def _get_pca(self) -> PCAWhitening | None:
        learned = self.get_learned_attributes()
        if "pca_directions_" not in learned:
            return None
        return PCAWhitening(learned["pca_directions_"], learned["pca_deviations_"])

    def _get_filter_rows(self) -> np.ndarray:
        return self.planar_filters.reshape(len(self.filters_), -1)

    def _get_whitened_basis(self) -> np.ndarray:
        """Return the pattern ``(K, d)`` that each component adds to a whitened patch."""
        rows, pca = self._get_filter_rows(), self._get_pca()
        if pca:
            return np.linalg.pinv(rows @ pca.directions).T @ pca.directions.T
        return np.linalg.pinv(rows).T

    def _get_applied_filters(self) -> np.ndarray:
        if pca := self._get_pca():
            return (self._get_filter_rows() @ pca.zca_matrix).reshape(-1, *self.filter_shape)
        return self.planar_filters

    def _average_over_patches(self, X: Images, measure: Callable[[np.ndarray], float]) -> float:
        """Average ``measure(patches)`` over a fixed sample of whitened patches ``(n, d)``."""
        pipeline, pca = self.get_pipeline(), self._get_pca()
        zca_matrix = pca.zca_matrix if pca else None

        def measure_patches(patches: np.ndarray) -> float:
            rows = patches.reshape(len(patches), -1)
            return float(measure(rows if zca_matrix is None else rows @ zca_matrix))

        def measure_image(image: np.ndarray) -> float:
            n, rng = min(math.prod(image.shape[-2:]) // 16, 20_000) + 1, np.random.default_rng(0)
            return measure_patches(sample_patches([image], n, self.filter_size, rng))

        if not self.requires_clips:
            return self._average_over_images(X, measure_image)
        sampling, rng = self._get_sampling_config(HELD_OUT_COUNT, 0), np.random.default_rng(0)
        dataset = SequenceDataset.from_clips(
            X, sampling, rng, downscale=pipeline.downscale, log=pipeline.log
        )
        with create_thread_pool():
            return measure_patches(dataset.train)
