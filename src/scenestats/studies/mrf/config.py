"""Settings of the MRF chapter, and the fits that they specify."""

from itertools import product
from typing import Annotated, Any, NamedTuple, Self

from pydantic import Field, model_validator

from scenestats.models.options import BatchSize, LearningRate, StepCount, Tolerance
from scenestats.studies.common.config import Settings, UniqueList
from scenestats.studies.common.fits import Condition, Fit, expand_fits

Size = Annotated[int, Field(ge=3, le=32)]
MODELS = {  # each model's command name in the estimator registry, in the paper's order
    "fastica": "fastica",
    "ica": "ica",
    "overcomplete": "ica",
    "mrf": "mrf",
}
SCORE_MATCHED_MODELS = tuple(name for name in MODELS if name != "fastica")
CLIQUE_SIZES = (3, 5)  # Roth and Black's
COMPARISON_SIZE = CLIQUE_SIZES[-1]
COMPLETE_STEP_FACTOR = 4  # without unit norms, complete ICA is the slowest model to converge
PAPER = "Köster et al. (2009)"
COMPARISON_CLAIMS = ("mrf-3", "mrf-4", "mrf-5")
COMPARISON_SEED_COUNT = 10  # the paper's; fewer seeds cannot resolve the models' differences
FACTORS = {  # the paper's level, then Roth and Black's
    "potential": ("log cosh", "Student's t"),
    "estimator": ("score matching", "contrastive divergence"),
    "whitening": ("whitening filter", "whitened cliques"),
}


class Cell(NamedTuple):
    """One level of each of ``FACTORS``."""

    potential: str
    estimator: str
    whitening: str

    @property
    def name(self) -> str:
        return ", ".join(self)

    @property
    def setting(self) -> str:
        """The levels that do not concern the estimator."""
        return f"{self.potential}, {self.whitening}"


CELLS = [Cell(*levels) for levels in product(*FACTORS.values())]


class Variant(NamedTuple):
    """A modification of the main experiment: the models, their data set and their options."""

    models: tuple[str, ...]
    dataset: str = "plain"
    options: tuple[tuple[str, Any], ...] = ()


FIXED_WEIGHTS, FREE_NORM = ("learn_weights", False), ("unit_norm", False)
VARIANTS = {
    "main": Variant(tuple(MODELS)),
    "fixed": Variant(SCORE_MATCHED_MODELS, options=(FIXED_WEIGHTS,)),
    "free_fixed": Variant(SCORE_MATCHED_MODELS, options=(FREE_NORM, FIXED_WEIGHTS)),
    "free_fixed_half": Variant(SCORE_MATCHED_MODELS, options=(FREE_NORM, FIXED_WEIGHTS)),
    "upright": Variant(("mrf",), "upright"),
    "rotated": Variant(("mrf",), "rotated"),
    "large": Variant(("mrf",)),
    "within": Variant(("mrf",), "raw", (("whiten", "within"),)),
    "train400": Variant(tuple(MODELS), "train400"),
}


class FixedPointConfig(Settings):
    max_steps: StepCount
    tol: Tolerance


class AdamConfig(Settings):
    batch_size: BatchSize
    learning_rate: LearningRate
    max_steps: StepCount
    tol: Tolerance


class CrossedDesignConfig(AdamConfig):
    sizes: UniqueList[Size]
    tile_size: int = Field(ge=16, le=256)
    unconstrained: AdamConfig  # replaces the options above for the cells with free norms

    @model_validator(mode="after")
    def _check_sizes(self) -> Self:
        if not set(CLIQUE_SIZES) <= set(self.sizes) or self.tile_size < 2 * max(self.sizes) - 1:
            raise ValueError(f"sizes must include {CLIQUE_SIZES}, and be at most half of tile_size")
        return self


class MRFSettings(Settings):
    tile_sizes: dict[Size, Annotated[int, Field(le=256)]] = Field(default_factory=dict)
    sizes: UniqueList[Size]
    n_patches: int = Field(ge=1000, le=1_000_000)
    n_tiles: int = Field(ge=40, le=100_000)
    overcompleteness: int = Field(ge=2, le=32)
    check_seeds: int = Field(ge=0, le=100)
    unconstrained_steps: StepCount
    sweep_patches: list[Annotated[int, Field(ge=1000, le=1_000_000)]] = Field(default_factory=list)
    crossed: CrossedDesignConfig | None = None
    min_r2: float = Field(ge=0, lt=1)
    fastica: FixedPointConfig
    ica: AdamConfig
    overcomplete: AdamConfig
    mrf: AdamConfig

    @model_validator(mode="after")
    def _check_tile_sizes(self) -> Self:
        for size in self.sizes:
            if self.get_tile_size(size) < 2 * size - 1:
                raise ValueError(f"tile_sizes[{size}] must be at least {2 * size - 1}")
        return self

    def get_tile_size(self, filter_size: int) -> int:
        return self.tile_sizes.get(filter_size, 3 * filter_size + 1)

    def list_fits(self, seed_count: int, *, is_public: bool, device: str) -> dict[str, Fit]:
        """Return every fit of the chapter, keyed by ``<variant>/<model>_<size>_<seed>``."""
        fits = {}
        for name, variant in VARIANTS.items():
            if name == "train400" and not is_public:
                continue
            sizes = {"main": self.sizes, "within": CLIQUE_SIZES}.get(name, [max(self.sizes)])
            conditions = [
                Condition(MODELS[m], self.get_options(name, m, n, device), {"model": m, "size": n})
                for m, n in product(variant.models, sizes)
            ]
            count = seed_count if name == "main" else self.check_seeds
            count = min(count, 1) if name == "free_fixed_half" else count
            for fit in expand_fits({variant.dataset: {"variant": name}}, conditions, count):
                fits["{variant}/{model}_{size}_{seed}".format(**fit.labels)] = fit
        for (name, count), seed in product(self.get_sweep().items(), range(self.check_seeds)):
            size = max(self.sizes)
            options = self.get_options("main", "overcomplete", size, device)
            options |= {"n_samples": count, "random_state": seed}
            labels = {"variant": name, "model": "overcomplete", "size": size, "seed": seed}
            fits[f"{name}/overcomplete_{size}_{seed}"] = Fit("ica", options, "plain", labels)
        return fits

    def get_sweep(self) -> dict[str, int]:
        """Map each variant of overcomplete ICA with another patch count to that count."""
        return {f"patches_{count}": count for count in self.sweep_patches if self.check_seeds}

    def get_skipped_claims(self, seed_count: int, *, is_public: bool) -> dict[str, str]:
        """Map each claim that these settings cannot evaluate to its unmet requirement."""
        unchecked = () if self.check_seeds else ("mrf-6", "mrf-7", "mrf-9")
        skipped = dict.fromkeys(unchecked, "study=paper, or check_seeds of 2 or more")
        if seed_count < COMPARISON_SEED_COUNT:
            requirement = f"study=paper, or seeds={COMPARISON_SEED_COUNT}"
            skipped |= dict.fromkeys(COMPARISON_CLAIMS, requirement)
        return skipped if is_public else skipped | {"mrf-9": "the public data (study=paper)"}

    def get_options(self, variant: str, model: str, size: int, device: str) -> dict[str, Any]:
        """Return the estimator's options for one fit."""
        options = getattr(self, model).model_dump() | dict(VARIANTS[variant].options)
        options |= {"filter_size": size, "n_filters": size * size, "n_samples": self.n_patches}
        if model in SCORE_MATCHED_MODELS:
            options["device"] = device
        if model == "overcomplete":
            options["n_filters"] *= self.overcompleteness
        if model == "mrf":
            tile = self.get_tile_size(max(self.sizes) if variant == "within" else size)
            options |= {"tile_size": tile, "n_samples": self.n_tiles}
        if "unit_norm" in options:  # the plateau near the Gaussian fit would satisfy any tol > 0
            steps = self.unconstrained_steps * (COMPLETE_STEP_FACTOR if model == "ica" else 1)
            steps = (steps + 1) // 2 if variant == "free_fixed_half" else steps
            options |= {"max_steps": steps, "tol": 0}
        if variant == "within":  # Roth and Black omit the constant direction
            options["n_filters"] -= 1
        if variant == "large":  # twice the side scores about ten times the pixels
            batch_size = max(1, options["batch_size"] // 10)
            options |= {"tile_size": 2 * tile, "n_samples": self.n_tiles // 4}
            options["batch_size"] = batch_size
        return options
