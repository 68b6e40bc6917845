"""The default prior: a Markov random field trained on the error of its own restorations."""

import hashlib
import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Self

import numpy as np
from pydantic import Field

from scenestats.errors import InputError, check_range
from scenestats.io.files import PathLike
from scenestats.io.images import Images, iter_stored_images, read_single_image
from scenestats.models import serialization
from scenestats.models.base import Estimator, Shapes
from scenestats.models.options import BatchSize, FilterCount, LearningRate, RandomState, StepCount
from scenestats.numerics.backend import Device, get_array_module
from scenestats.numerics.convolution import correlate
from scenestats.numerics.parallel import ParallelMap, split_range
from scenestats.objectives.unrolled_examples import ExampleSampler
from scenestats.objectives.unrolled_solver import PARAMETER_NAMES, REFERENCE_SIGMA, UnrolledSolver
from scenestats.objectives.unrolled_training import create_initial_solver, train_solvers
from scenestats.optimization.training import Checkpoint, ProgressCallback
from scenestats.preprocessing.images import standardise_image
from scenestats.preprocessing.patches import MAX_VALUES
from scenestats.preprocessing.scaling import compute_range_scale
from scenestats.sampling.diffusion import sample_denoiser

DEFAULT_PRIOR_PATH = Path(__file__).with_name("default_prior.npz")
HOLD_OUT_EVERY = 20
MIN_IMAGE_SIZE, CROP_SIZE = 40, 64
SIZE_OPTIONS = {
    *("n_filters", "n_pools", "n_color_filters", "n_color_pools"),
    *("filter_size", "stride", "n_groups", "n_steps"),
}
PoolCount = Annotated[int, Field(ge=1, le=4096)]


@dataclass(kw_only=True, eq=False)
class DenoisingMRF(Estimator):
    """V(x) = −Σ_positions Σ_groups log Σ_m exp(b_m − Σ_k H_mk ρ(g_k w_k · patch / σ_k)).

    ρ(s) = √(1 + s²) − 1, and σ_k is the noise level in the band of filter k, on which g and b
    depend. The energy is learned together with a few descent steps on it
    (:mod:`~scenestats.objectives.unrolled_solver`), so that they remove white or correlated noise
    of 2 to 75 levels of 255 and fill missing pixels.

    Parameters
    ----------
    n_filters, n_pools
        The numbers of filters w and of pools m for grey images.
    color, n_color_filters, n_color_pools
        Whether RGB training images also give weights whose filters span the three channels, and
        their numbers. Without them, each opponent plane of a colour image is restored as grey.
    filter_size, stride
        The filters' side in pixels, and the spacing of the positions that one step evaluates.
        ``stride`` must divide ``filter_size``; by default it is its largest proper divisor.
    n_groups
        The number of groups of pools, or its greatest common divisor with the number of pools.
    n_steps
        The number of descent steps in a restoration.
    batch_size, learning_rate, max_steps
        Adam runs exactly ``max_steps`` batches of crops, while its rate decreases linearly to 0.
    warm_start
        Continue from the fitted weights, whose sizes override the options above.
    device
        ``"cuda"`` trains on an NVIDIA GPU, through CuPy. The fitted model needs none.
    random_state
        Seeds the initial weights, the crops and their noise.

    Attributes
    ----------
    filters_ : (n_filters, filter_size, filter_size)
        w. They have zero mean and act on pixels, so they are the ``receptive_fields_`` too.
    gains_, pools_, biases_, schedules_, stride_, n_groups_
        See :class:`~scenestats.objectives.unrolled_solver.UnrolledSolver`.
    color_filters_ : (n_color_filters, 3, filter_size, filter_size)
        On brightness and two colour differences; with ``color_gains_`` and so on.
    training_curve_ : (n_checks, 2)
        The step, and the log of the root mean squared error on held-out crops.
    """

    n_filters: FilterCount = 96
    n_pools: PoolCount = 64
    color: bool = False
    n_color_filters: FilterCount = 192
    n_color_pools: PoolCount = 64
    filter_size: Annotated[int, Field(ge=2, le=16)] = 7
    stride: Annotated[int, Field(ge=1, le=8)] | None = None
    n_groups: PoolCount = 1
    n_steps: Annotated[int, Field(ge=1, le=100)] = 4
    batch_size: BatchSize = 3
    learning_rate: LearningRate = 0.015
    max_steps: StepCount = 12_000
    warm_start: bool = False
    device: Device = "cpu"

    # The values for files of format 1, which lack these attributes.
    stride_ = 1
    n_groups_ = 1

    @property
    def potential_name(self) -> str:
        return "soft minimum of pooled energies"

    @property
    def receptive_fields_(self) -> np.ndarray:
        return self.get_solver().filters[:, 0]

    def validate_options(self) -> None:
        super().validate_options()
        if self.filter_size % (self.stride or 1):
            raise InputError(f"stride={self.stride} must divide filter_size={self.filter_size}")

    def validate_learned_attributes(self) -> None:
        super().validate_learned_attributes()
        pool_counts = [len(self.get_solver(color=color).pools) for color in {False, self.has_color}]
        for name, total in (
            ("stride_", self.filters_.shape[-1]),
            ("n_groups_", math.gcd(*pool_counts)),
        ):
            value = getattr(self, name)
            if not isinstance(value, int) or value < 1 or total % value:
                raise InputError(f"{name}={value!r} must be a positive divisor of {total}")

    def fit(
        self,
        X: Images,
        y: None = None,
        *,
        checkpoint: PathLike | None = None,
        progress: ProgressCallback | None = None,
    ) -> Self:
        """Learn from clean images, which are all held in memory; every twentieth is held out.

        The state is written to ``checkpoint`` periodically. A run with the same options and images
        resumes from it, and any other run overwrites it.
        """
        self.validate_options()
        xp, images = get_array_module(self.device), _read_training_images(X, self.color)
        seed = int(self._create_rng().integers(2**32))
        solvers = self._create_initial_solvers(images[0].shape[2], np.random.default_rng(seed))
        crop_size = min(CROP_SIZE, *(side for image in images for side in image.shape[:2]))
        crop_size -= crop_size % solvers[0].stride
        train = [image for index, image in enumerate(images) if index % HOLD_OUT_EVERY]
        solvers, curve = train_solvers(
            solvers,
            ExampleSampler(train, crop_size, xp),
            ExampleSampler(images[::HOLD_OUT_EVERY], crop_size, xp),
            batch_size=self.batch_size,
            learning_rate=self.learning_rate,
            max_steps=self.max_steps,
            seed=seed,
            checkpoint=Checkpoint(checkpoint, self._hash_run(solvers, images, seed))
            if checkpoint
            else None,
            progress=progress,
        )
        for name in () if self.warm_start else self.get_learned_attributes():
            delattr(self, name)
        for prefix, solver in zip(("", "color_"), solvers, strict=False):
            vars(self).update(
                {f"{prefix}{name}_": getattr(solver, name) for name in PARAMETER_NAMES}
            )
        self.filters_, self.training_curve_ = solvers[0].filters[:, 0], curve
        self.stride_, self.n_groups_ = solvers[0].stride, solvers[0].group_count
        return self

    @property
    def has_color(self) -> bool:
        """Whether the model has weights for three channels."""
        return hasattr(self, "color_filters_")

    def get_solver(self, *, color: bool = False) -> UnrolledSolver:
        """Return the learned energy and steps, for one channel or for three."""
        self.check_fitted()
        arrays = {name: getattr(self, f"{'color_' * color}{name}_") for name in PARAMETER_NAMES}
        arrays["filters"] = arrays["filters"] if color else arrays["filters"][:, None]
        return UnrolledSolver(**arrays, stride=self.stride_, group_count=self.n_groups_)

    def transform(
        self, image: Images, *, standardise: bool = True, downscale: float | None = None
    ) -> np.ndarray:
        """Return the valid responses of the grey filters, ``(n_filters, rows, columns)``."""
        filters = self.receptive_fields_
        factor = 1 if downscale is None else downscale
        gray = read_single_image(image, downscale=factor, min_size=filters.shape[-1])
        check_range("the number of responses", gray.size * len(filters), 1, MAX_VALUES)
        return correlate(standardise_image(gray) if standardise else gray, filters)

    def energy(self, image: Images, sigma: float = REFERENCE_SIGMA) -> float:
        """Return V of a grey image on the scale 0..1, summed over all valid positions."""
        check_range("sigma", sigma, 1e-6, 1.0)
        energy, filters = self.get_solver().get_energy(sigma), self.receptive_fields_
        size = filters.shape[-1]
        gray = read_single_image(image, min_size=size)
        bands = split_range(len(gray) - size + 1, 16)
        responses = (correlate(gray[band.start : band.stop + size - 1], filters) for band in bands)
        return sum(float(energy.compute_potential(each).sum(dtype=float)) for each in responses)

    def sample(self, shape: tuple[int, int], random_state: RandomState = None) -> np.ndarray:
        """Draw a grey image of ``shape``, seeded by ``random_state`` or else by the option."""
        solver = self.get_solver()

        def denoise(image: np.ndarray, sigma: float, **options: ParallelMap) -> np.ndarray:
            padded = np.pad(image, [(0, -side % solver.stride) for side in image.shape], "wrap")
            spectra = np.array([[[sigma**2, 0, 0, 0]]], np.float32)
            denoised = solver.solve(padded[None, None], spectra, None, **options)
            return denoised[0, 0, : image.shape[0], : image.shape[1]]

        return sample_denoiser(denoise, shape, self._create_rng(random_state))

    def _get_learned_shapes(self) -> Shapes:
        shapes: dict[str, tuple[int | str, ...]] = {}
        for prefix, channels in [("", ()), ("color_", (3,))][: 1 + self.has_color]:
            filters, pools = f"{prefix}filters", f"{prefix}pools"
            shapes |= {
                f"{filters}_": (filters, *channels, "size", "size"),
                f"{prefix}gains_": (filters, 3),
                f"{pools}_": (pools, filters),
                f"{prefix}biases_": (pools, 3),
                f"{prefix}schedules_": (2, "steps", 4, 2),
            }
        return shapes

    def _create_initial_solvers(
        self, channel_count: int, rng: np.random.Generator
    ) -> list[UnrolledSolver]:
        if self.warm_start and self.get_learned_attributes():
            if channel_count == 3 and not self.has_color:
                raise InputError(
                    "color=True cannot fine-tune a prior that has only grey weights; train from "
                    "random weights with warm_start=False (--init random), or leave out color"
                )
            colors = (False, True) if channel_count == 3 else (False,)
            return [self.get_solver(color=color) for color in colors]
        size = self.filter_size
        stride = self.stride or max(d for d in range(1, size) if size % d == 0)
        sizes = [(self.n_filters, 1, self.n_pools), (self.n_color_filters, 3, self.n_color_pools)]
        sizes = sizes[: 1 + (channel_count == 3)]
        group_count = math.gcd(self.n_groups, *(pools for *_, pools in sizes))
        return [
            create_initial_solver(
                (count, channels, size), pools, self.n_steps, stride, group_count, rng
            )
            for count, channels, pools in sizes
        ]

    def _hash_run(
        self, solvers: Sequence[UnrolledSolver], images: Sequence[np.ndarray], seed: int
    ) -> str:
        """Return a hash of the options, initial weights and images that define a training run."""
        options = self.get_params() | {"random_state": seed, "device": None}
        digest = hashlib.sha256(repr(options).encode())
        for array in [*(solver.pools for solver in solvers), *images]:
            digest.update(array.tobytes())
        return digest.hexdigest()


def default_prior() -> DenoisingMRF:
    """Return the prior that ships with the package."""
    return serialization.load(DEFAULT_PRIOR_PATH)


def prepare_fine_tuning(model: DenoisingMRF) -> DenoisingMRF:
    """Set the options with which the next ``fit`` adapts ``model`` to other images, on a CPU."""
    return model.set_params(
        warm_start=True,
        color=model.has_color,
        batch_size=4,
        learning_rate=0.002,
        max_steps=500,
        device="cpu",
    )


def _read_training_images(source: Images, color: bool) -> list[np.ndarray]:
    """Return scaled float16 images, with 3 channels if most have colour, or else with 1."""
    images, value_count = [], 0
    for stored in iter_stored_images(source):
        is_rgb = color and stored.n_color_channels == 3
        pixels = np.atleast_3d(stored.to_color() if is_rgb else stored.to_gray())
        if min(pixels.shape[:2]) < MIN_IMAGE_SIZE:
            raise InputError(
                f"{stored.name} has {pixels.shape[0]}×{pixels.shape[1]} pixels; training requires "
                f"at least {MIN_IMAGE_SIZE}×{MIN_IMAGE_SIZE}"
            )
        if (value_count := value_count + pixels.size) > MAX_VALUES:
            raise InputError(
                f"the images hold over {MAX_VALUES:,} values; give fewer or smaller ones"
            )
        if scale := compute_range_scale(np.moveaxis(pixels, 2, 0), 0):
            pixels = pixels[..., :1] if (pixels == pixels[..., :1]).all() else pixels
            images.append(((pixels - pixels.mean()) / scale).astype(np.float16))
    if len(images) < 2:
        raise InputError(
            f"found {len(images)} non-constant images; give two or more, so that one is held out"
        )
    if 2 * sum(image.shape[2] == 3 for image in images) >= len(images):
        return [np.broadcast_to(image, (*image.shape[:2], 3)) for image in images]
    return [image.mean(axis=2, keepdims=True) for image in images]
