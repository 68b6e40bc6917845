"""The base class of the estimators that learn a bank of filters."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from typing import Annotated, Any, ClassVar, Self

import numpy as np
from pydantic import Field

from scenestats.errors import InputError, unwrap_scalar
from scenestats.io.images import Images
from scenestats.models.base import Estimator, FitResult, Shapes
from scenestats.models.options import Downscale, validate_option
from scenestats.numerics.convolution import compose_filters, correlate
from scenestats.numerics.parallel import create_thread_pool
from scenestats.optimization.training import ProgressCallback
from scenestats.preprocessing.images import ImageDataset
from scenestats.preprocessing.patches import MAX_VALUES
from scenestats.preprocessing.pipeline import Pipeline
from scenestats.preprocessing.sequences import SequenceDataset
from scenestats.preprocessing.whitening import KERNEL_SIZE

FilterSize = Annotated[int, Field(ge=2, le=64)]
FrameCount = Annotated[int, Field(ge=1, le=64)]
TrainingInput = Images | ImageDataset | SequenceDataset
MAX_FILTER_ENTRIES = 8192  # a covariance matrix of this side takes 0.5 GB


@dataclass(kw_only=True, eq=False)
class FilterModel(Estimator):
    """A bank of filters, and the preprocessing that they were trained with.

    Attributes
    ----------
    filters_ : (n_filters, size, size)
        They are correlated with the whitened image. With ``color`` the shape is
        ``(n_filters, size, size, 3)``, and with ``n_frames`` ``(n_filters, frames, size, size)``.
    whitening_ : (17, 17)
        The zero-phase whitening filter: ``(3, 3, 17, 17)`` in colour, and ``(1, 1)`` if none.
    downscale_ : float
        The factor used in training; NaN if clips of different sizes each had their own.
    training_curve_ : (n_checks, 2)
        The step, and the held-out objective there.
    converged_ : bool
    """

    filter_size: FilterSize = 12
    whiten: bool = True
    downscale: Downscale | None = 1
    log: bool = False
    keep_flat: bool = False
    color: bool = False
    n_frames: FrameCount = field(default=1, init=False, repr=False)
    filters_: np.ndarray = field(init=False, repr=False)
    whitening_: np.ndarray = field(init=False, repr=False)

    # Options that change the unit of ``score``, and those of them that a search has varied
    _score_unit_options: ClassVar = {
        "whiten",
        "log",
        "downscale",
        "color",
        "n_frames",
        "n_components",
    }
    _varied_options = frozenset[str]()

    def set_params(self, **options: Any) -> Self:
        previous = self.get_params()
        super().set_params(**options)
        if not self.get_learned_attributes():  # a search calls this on an unfitted clone
            names = options.keys() & self._score_unit_options
            self._varied_options |= {
                n for n in names if repr(getattr(self, n)) != repr(previous[n])
            }
        return self

    def fit(
        self, X: TrainingInput, y: None = None, *, progress: ProgressCallback | None = None
    ) -> Self:
        """Learn from raw input: a directory, a file, an array, or a list of these.

        It holds images or, if ``requires_clips``, clips, and is read as a stream. ``progress``
        receives the completed and the expected number of steps.
        """
        self.validate_options()
        rng = self._create_rng()
        is_prepared = isinstance(X, ImageDataset | SequenceDataset)
        dataset = X if isinstance(X, ImageDataset | SequenceDataset) else self._read_dataset(X, rng)
        training, learned = self._fit_dataset(dataset, rng, progress)
        if is_prepared:
            self.log, self.downscale = dataset.log, dataset.downscale
        self._store_fit(training, learned | {"downscale_": float(dataset.downscale or np.nan)})
        return self

    def read_dataset(self, X: Images) -> ImageDataset | SequenceDataset:
        """Read and preprocess raw input as ``fit`` does; ``fit`` also accepts the result."""
        self.validate_options()
        return self._read_dataset(X, self._create_rng())

    def transform(
        self, image: Images, *, standardise: bool = True, downscale: float | None = None
    ) -> np.ndarray:
        """Return the responses ``(n_filters, rows, columns)`` wherever a receptive field fits.

        ``image`` is an array or a path, and is preprocessed as the training input was.
        ``standardise=False`` keeps its contrast, and ``downscale=1`` takes a stimulus that is
        drawn at the model's scale. A model of clips returns ``(frames, n_filters, rows,
        columns)``, with one frame for each position in time.
        """
        pipeline, bank = self.get_pipeline(standardise, downscale), self._get_applied_filters()
        frames, value_count = [], 0
        for frame in self._read_stimulus(image, pipeline):
            frames.append(pipeline.whiten_image(frame, self.filter_size))
            value_count += len(bank) * math.prod(frames[-1].shape[-2:])
            if value_count > MAX_VALUES:
                raise InputError(
                    f"{len(bank)} filters give over {MAX_VALUES:,} responses to this input; "
                    "crop or downscale it"
                )
        if len(frames) == 1:
            return correlate(frames[0], bank)
        starts = range(len(frames) - self.n_frames + 1)
        windows = (np.array(frames[start : start + self.n_frames]) for start in starts)
        return np.stack([correlate(window, bank) for window in windows])

    def get_pipeline(self, standardise: bool = True, downscale: float | None = None) -> Pipeline:
        """Return the preprocessing of the fitted model, with the overrides of ``transform``."""
        self.check_fitted()
        override = validate_option(FilterModel, "downscale", unwrap_scalar(downscale))
        if not isinstance(unwrap_scalar(standardise), bool):
            raise InputError(f"standardise={standardise!r} must be a valid boolean")
        return Pipeline(
            log=self.log,
            downscale=override or self._get_stored_downscale(),
            color=self.color,
            standardise=bool(standardise and self.whiten),
            kernel=self.whitening_,
        )

    def validate_options(self) -> None:
        super().validate_options()
        if self.color and self.requires_clips:
            raise InputError(
                "color=True must be False for a model of clips, which are read as grey"
            )
        if (entry_count := math.prod(self.filter_shape)) > MAX_FILTER_ENTRIES:
            raise InputError(
                f"filters of shape {self.filter_shape} have {entry_count:,} entries, over the "
                f"limit of {MAX_FILTER_ENTRIES:,}; lower filter_size or n_frames"
            )

    def validate_learned_attributes(self) -> None:
        super().validate_learned_attributes()
        validate_option(FilterModel, "downscale", self._get_stored_downscale())

    @property
    def requires_clips(self) -> bool:
        """Whether ``fit`` and ``score`` take clips instead of images."""
        return self.n_frames > 1

    @property
    def filter_shape(self) -> tuple[int, ...]:
        """``([channels,] size, size)``: inside the library, colours and frames come first."""
        channel_count = 3 if self.color else self.n_frames
        return (*[channel_count] * (channel_count > 1), self.filter_size, self.filter_size)

    @property
    def planar_filters(self) -> np.ndarray:
        """``filters_`` as ``(n_filters, *filter_shape)``."""
        self.check_fitted()
        return self._to_planar(self.filters_)

    @property
    def receptive_fields_(self) -> np.ndarray:
        """The filters composed with the whitening, so that they act on pixels."""
        bank = self._get_applied_filters()
        return self._from_planar(compose_filters(bank, self.whitening_))

    def _check_score_is_comparable(self) -> None:
        if self._varied_options:
            raise InputError(
                f"{min(self._varied_options)} changes the unit of score, so a search cannot vary "
                "it; give it to the constructor instead of set_params"
            )

    def _fit_dataset(
        self,
        dataset: ImageDataset | SequenceDataset,
        rng: np.random.Generator,
        progress: ProgressCallback | None,
    ) -> FitResult:
        """Train, and return at least ``filters_`` and ``whitening_``."""
        raise NotImplementedError

    def _get_learned_shapes(self) -> Shapes:
        shape = (*self.filter_shape[1:], 3) if self.color else self.filter_shape
        channels = (3, 3) if self.color and np.size(getattr(self, "whitening_", 1)) > 1 else ()
        shapes: Shapes = {"filters_": ("n_filters", *shape), "whitening_": (*channels, "k", "k")}
        return super()._get_learned_shapes() | shapes

    def _read_dataset(self, X: Images, rng: np.random.Generator) -> ImageDataset | SequenceDataset:
        return self._read_images(X, whiten=self.whiten is True)

    def _read_images(self, X: Images, *, whiten: bool) -> ImageDataset:
        side = self._get_min_patch_size() + (KERNEL_SIZE - 1) * whiten
        return ImageDataset.prepare(
            self._get_training_pipeline().iter_images(X, side),
            side=side,
            whiten=whiten,
            keep_flat=self.keep_flat,
            standardised=not self.whiten,
            log=self.log,
            downscale=self.downscale or 1,
        )

    def _get_stored_downscale(self) -> float | None:
        stored = getattr(self, "downscale_", math.nan)  # format 1 files have only the option
        return self.downscale if math.isnan(stored) else stored

    def _get_training_pipeline(self) -> Pipeline:
        return Pipeline(
            log=self.log, downscale=self.downscale, color=self.color, mask_transparent=True
        )

    def _read_stimulus(self, source: Images, pipeline: Pipeline) -> Iterable[np.ndarray]:
        if self.requires_clips:
            return pipeline.iter_frames(source, min_frames=self.n_frames)
        return [pipeline.read_image(source)]

    def _get_applied_filters(self) -> np.ndarray:
        """Return the planar filters that ``transform`` applies to the pipeline's output."""
        return self.planar_filters

    def _get_min_patch_size(self) -> int:
        """Return the side of the smallest whitened patch that the objective accepts."""
        return self.filter_size

    def _to_planar(self, bank: np.ndarray) -> np.ndarray:
        return np.moveaxis(bank, -1, -3) if self.color else bank

    def _from_planar(self, bank: np.ndarray) -> np.ndarray:
        return np.ascontiguousarray(np.moveaxis(bank, -3, -1)) if self.color else bank

    def _from_rows(self, rows: np.ndarray) -> np.ndarray:
        """Reshape flattened planar filters to the layout of ``filters_``."""
        return self._from_planar(rows.astype(np.float32).reshape(-1, *self.filter_shape))

    def _average_over_images(self, X: Images, measure: Callable[[np.ndarray], float]) -> float:
        """Return the mean of ``measure(whitened image)`` over raw images, weighted by area."""
        pipeline = replace(self.get_pipeline(), mask_transparent=True)
        min_size = self._get_min_patch_size()
        with create_thread_pool():
            images = (pipeline.whiten_image(image, min_size) for image in pipeline.iter_images(X))
            results = [(measure(image), np.isfinite(image).sum()) for image in images]
        values, areas = zip(*results, strict=True)
        return float(np.average(values, weights=areas))
