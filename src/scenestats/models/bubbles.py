"""Bubbles (Hyvärinen, Hurri and Väyrynen, 2003), and its special cases.

Patches are whitened to z, and s = Wz with W orthogonal and the units on a torus. W minimises

    mean √(ε + b_i(t)),    b_i(t) = Σ_j h_ij Σ_τ Φ(τ) s_j(t − τ)²,

where h and Φ are uniform pools of ``pool`` × ``pool`` units and ``window`` frames:

                  window = 1         window > 1
    pool = 1      ICA                temporal coherence
    pool > 1      topographic ICA    bubbles
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Annotated, Literal

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from pydantic import Field

from scenestats.errors import InputError, check_range
from scenestats.io.images import Images
from scenestats.models.base import FitResult, Shapes
from scenestats.models.filter_model import Downscale, FilterModel, FilterSize, FrameCount
from scenestats.models.options import (
    BatchSize,
    FilterCount,
    LearningRate,
    RandomState,
    SampleCount,
    StepCount,
    Tolerance,
)
from scenestats.numerics import torus
from scenestats.numerics.parallel import create_thread_pool, split_range
from scenestats.objectives.bubbles import (
    BubbleCost,
    Cost,
    SlownessCost,
    compute_mean_cost,
    compute_responses,
    learn_rotation,
)
from scenestats.optimization.training import ProgressCallback
from scenestats.preprocessing.images import ImageDataset
from scenestats.preprocessing.patches import MAX_VALUES
from scenestats.preprocessing.pipeline import Pipeline
from scenestats.preprocessing.sequences import SamplingConfig, SequenceDataset
from scenestats.preprocessing.whitening import IDENTITY_KERNEL, PCAWhitening, compute_covariance
from scenestats.sampling.bubbles import sample_bubbles

CONTRAST_FLOOR = 0.05  # relative to the frame's; it limits the gain of contrast normalisation
BLOCK_SIZE = 500  # sequences that are normalised together


@dataclass(kw_only=True, eq=False)
class Bubbles(FilterModel):
    """Filters whose energies are correlated over neighbouring units and over time.

    Parameters
    ----------
    n_filters
        The number of units, and of principal components; a square number if ``pool`` > 1. By
        default the map's side is three quarters of ``filter_size``.
    pool, window
        The odd side of a neighbourhood on the map, and the number of time steps that are pooled.
    n_frames
        Above 1, learn space-time filters of this many frames.
    objective
        "bubbles", or "slowness": the covariance of squared responses between successive time
        steps of the window, which ignores ``pool``.
    n_samples, batch_size
        Sequences sampled from the clips, and used in each step.
    whiten
        False takes patches as they are: no mean, contrast or correlation is removed.
    downscale
        By default, the largest integer factor that leaves each clip's shorter side 120 pixels.

    The other options are those of :class:`~scenestats.MRF`.

    Attributes
    ----------
    basis_ : (n_filters, size, size)
        The projective fields, in pixels, in row-major order over the torus.
    receptive_fields_ : (n_filters, size, size)
        They act on pixels.
    filters_ : (n_filters, size, size)
        They are orthonormal, and act on patches after zero-phase whitening.
    """

    n_filters: FilterCount | None = None
    filter_size: FilterSize = 16
    n_frames: FrameCount = 1
    pool: Annotated[int, Field(ge=1, le=63)] = 3
    window: Annotated[int, Field(ge=1, le=100)] = 5
    objective: Literal["bubbles", "slowness"] = "bubbles"
    n_samples: SampleCount = 60_000
    batch_size: BatchSize = 256
    learning_rate: LearningRate = 0.6
    max_steps: StepCount = 6000
    tol: Tolerance = 1e-4
    downscale: Downscale | None = None
    pixel_filters_: np.ndarray = field(init=False, repr=False)
    basis_: np.ndarray = field(init=False, repr=False)

    @property
    def potential_name(self) -> str:
        return "pooled square root"

    @property
    def requires_clips(self) -> bool:
        return True

    @property
    def receptive_fields_(self) -> np.ndarray:
        return self.pixel_filters_

    def score(self, X: Images, y: None = None) -> float:
        """Return minus the cost of 5,000 sequences sampled from raw input: higher is better."""
        self._check_score_is_comparable()
        pipeline = replace(self.get_pipeline(), mask_transparent=True)
        sampling = self._get_sampling_config(5000, n_held_out=0)
        dataset = self._sample_sequences(X, pipeline, sampling, np.random.default_rng(0))
        filters = self._get_applied_filters().reshape(len(self.filters_), -1)
        with create_thread_pool():
            return -compute_mean_cost(
                self._get_cost(), self._normalise_windows(dataset.train), filters
            )

    def sample(self, n_frames: int, random_state: RandomState = None) -> np.ndarray:
        """Sample a clip ``(n_frames, size, size)`` from the generative model with this basis.

        With space-time filters, each frame sums the basis functions that overlap it.
        """
        self.check_fitted()
        check_range("n_frames", n_frames, 1, MAX_VALUES // math.prod(self.filter_shape))
        h, phi = torus.create_neighbourhoods(len(self.basis_), self.pool), np.ones(self.window)
        step_count, rng = int(n_frames) + self.n_frames - 1, self._create_rng(random_state)
        _, coefficients = sample_bubbles(h, phi / self.window, step_count, rng)
        patterns = np.tensordot(coefficients, self.basis_, 1)
        if self.n_frames == 1:
            return patterns
        lags = range(self.n_frames)
        return np.sum([patterns[lags[-1] - lag :, lag][:n_frames] for lag in lags], axis=0)

    def whiten_sequences(
        self, dataset: SequenceDataset
    ) -> tuple[PCAWhitening, np.ndarray, np.ndarray]:
        """Return the PCA, and the whitened training and held-out ``(n, window, n_filters)``."""
        with create_thread_pool():
            pca = self._fit_pca(dataset.train)
            matrix = pca.matrix.astype(np.float32)
            return (
                pca,
                self._project_windows(dataset.train, matrix),
                self._project_windows(dataset.held_out, matrix),
            )

    def validate_options(self) -> None:
        super().validate_options()
        check_range("n_filters", self._get_unit_count(), 2, math.prod(self.filter_shape))
        if self.objective == "slowness":
            check_range("window", self.window, 2, 100)
        elif self.pool > 1:
            side = torus.get_side_length(self._get_unit_count())
            if self.pool % 2 == 0 or self.pool >= side:
                raise InputError(
                    f"pool={self.pool} must be odd and less than the map's side, {side}"
                )

    def _fit_dataset(
        self,
        dataset: ImageDataset | SequenceDataset,
        rng: np.random.Generator,
        progress: ProgressCallback | None,
    ) -> FitResult:
        if not isinstance(dataset, SequenceDataset):
            raise InputError("the prepared data set must hold sequences")
        pca, train, held_out = self.whiten_sequences(dataset)
        rotation, training = learn_rotation(
            self._get_cost(),
            train,
            held_out,
            rng,
            batch_size=self.batch_size,
            learning_rate=self.learning_rate,
            max_steps=self.max_steps,
            tol=self.tol,
            progress=progress,
        )
        learned = {
            name: self._from_rows(rotation @ (pca.directions * pca.deviations**power).T)
            for name, power in {"pixel_filters_": -1, "filters_": 0, "basis_": 1}.items()
        }
        return training, learned | {"whitening_": IDENTITY_KERNEL}

    def _get_learned_shapes(self) -> Shapes:
        shapes = super()._get_learned_shapes()
        return shapes | dict.fromkeys(["pixel_filters_", "basis_"], shapes["filters_"])

    def _get_applied_filters(self) -> np.ndarray:
        return self._to_planar(self.pixel_filters_)

    def _get_unit_count(self) -> int:
        side = 3 * self.filter_size // 4 if self.whiten else self.filter_size
        return self.n_filters or side**2

    def _get_cost(self) -> Cost:
        if self.objective == "slowness":
            return SlownessCost()
        return BubbleCost(torus.create_neighbourhoods(self._get_unit_count(), self.pool))

    def _get_sampling_config(
        self, n: int, n_held_out: int = SamplingConfig.n_held_out
    ) -> SamplingConfig:
        return SamplingConfig(
            n=n,
            length=self.window + self.n_frames - 1,
            size=self.filter_size,
            n_channels=3 if self.color else 1,
            n_held_out=n_held_out,
            keep_flat=self.keep_flat,
            standardised=not self.whiten,
        )

    def _read_dataset(self, X: Images, rng: np.random.Generator) -> SequenceDataset:
        sampling = self._get_sampling_config(self.n_samples)
        return self._sample_sequences(X, self._get_training_pipeline(), sampling, rng)

    def _sample_sequences(
        self, X: Images, pipeline: Pipeline, sampling: SamplingConfig, rng: np.random.Generator
    ) -> SequenceDataset:
        return SequenceDataset.from_clips(
            X, sampling, rng, downscale=pipeline.downscale, log=pipeline.log
        )

    def _normalise_windows(self, sequences: np.ndarray) -> np.ndarray:
        """Split sequences into windows of unit contrast, with the mean of each patch removed."""
        entry_count, span = math.prod(self.filter_shape), self.window + self.n_frames - 1
        if sequences.shape[1] < span or sequences.shape[2] * self.n_frames != entry_count:
            raise InputError(
                f"sequences of shape {sequences.shape[1:]} must have at least {span} frames of "
                f"{entry_count // self.n_frames} values"
            )
        patches = sliding_window_view(sequences, self.n_frames, axis=1).swapaxes(2, 3)
        length = patches.shape[1] - patches.shape[1] % self.window
        windows = patches[:, :length].reshape(-1, self.window, entry_count)
        if not self.whiten:
            return windows
        # A complete basis needs every dimension, so it keeps the mean.
        is_reduced = self._get_unit_count() < entry_count
        windows = windows - windows.mean(axis=2, keepdims=True) * is_reduced
        power = np.einsum("ntp,ntp->n", windows, windows) / (self.window * entry_count)
        windows /= np.sqrt(power + CONTRAST_FLOOR**2)[:, None, None]
        return windows

    def _fit_pca(self, sequences: np.ndarray) -> PCAWhitening:
        blocks, unit_count = split_range(len(sequences), BLOCK_SIZE), self._get_unit_count()
        # Overlapping space-time patches are nearly redundant, so only disjoint ones are used.
        windows = (
            self._normalise_windows(sequences[block])[:, :: self.n_frames] for block in blocks
        )
        covariance = sum(compute_covariance(w.reshape(-1, w.shape[2])) for w in windows) / len(
            blocks
        )
        pca = PCAWhitening.fit(np.asarray(covariance), min_rank=unit_count).truncate(unit_count)
        if self.whiten:
            return pca
        return replace(pca, deviations=np.full(unit_count, np.diag(covariance).mean() ** 0.5))

    def _project_windows(self, sequences: np.ndarray, matrix: np.ndarray) -> np.ndarray:
        """Apply ``matrix`` to the normalised windows, without copying all the sequences."""
        window_count = (sequences.shape[1] - self.n_frames + 1) // self.window
        components = np.empty((len(sequences), window_count, self.window, len(matrix)), np.float32)
        for block in split_range(len(sequences), BLOCK_SIZE):
            responses = compute_responses(self._normalise_windows(sequences[block]), matrix)
            components[block] = responses.reshape(components[block].shape)
        return components.reshape(-1, self.window, len(matrix))


@dataclass(kw_only=True, eq=False)
class TopographicICA(Bubbles):
    """:class:`Bubbles` with no pooling over time, for still images.

    ``fit`` and ``score`` take images, as :class:`~scenestats.MRF` does, and ``downscale`` is 1 by
    default. ``n_samples`` and ``batch_size`` count patches.
    """

    n_samples: SampleCount = 150_000
    batch_size: BatchSize = 640
    downscale: Downscale | None = 1
    n_frames: int = field(default=1, init=False, repr=False)
    window: int = field(default=1, init=False, repr=False)
    objective: Literal["bubbles"] = field(default="bubbles", init=False, repr=False)

    @property
    def requires_clips(self) -> bool:
        return False

    def _read_stimulus(self, source: Images, pipeline: Pipeline) -> Iterable[np.ndarray]:
        if self.color:
            return super()._read_stimulus(source, pipeline)
        return replace(pipeline, downscale=pipeline.downscale or 1).iter_frames(source)

    def _sample_sequences(
        self, X: Images, pipeline: Pipeline, sampling: SamplingConfig, rng: np.random.Generator
    ) -> SequenceDataset:
        images = pipeline.iter_images(X, self.filter_size)
        dataset = SequenceDataset.from_images(images, sampling, rng)
        return replace(dataset, log=pipeline.log, downscale=pipeline.downscale or 1)
