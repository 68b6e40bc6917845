"""The models that the chapter compares, by label."""

from typing import Any

from scenestats.models.density import DensityModel
from scenestats.models.fastica import FastICA
from scenestats.models.ica import ScoreMatchingICA
from scenestats.models.mrf import MRF
from scenestats.models.patch_mixture import PatchMixture
from scenestats.studies.density.config import DensitySettings

OVERCOMPLETENESS = 4
MIXTURE_TOL = 3e-4
SCORE_MATCHING_FACTOR = 20  # on max_steps, since its steps are cheap and it has a stopping rule
POOLED_LIKELIHOOD: dict[str, Any] = {"potential": "pooled", "objective": "likelihood"}


def create_models(settings: DensitySettings, seed: int) -> dict[str, DensityModel]:
    """Return the patch models, and the MRF under each potential and objective."""
    patches = settings.patches
    patch: dict[str, Any] = {"filter_size": patches.size, "n_samples": patches.n_samples}
    patch["random_state"] = seed
    models: dict[str, DensityModel] = {
        "Gaussian": PatchMixture(n_scales=1, **patch),
        "FastICA": FastICA(**patch),
        "ICA": ScoreMatchingICA(**patch),
        "overcomplete ICA": ScoreMatchingICA(n_filters=OVERCOMPLETENESS * patches.size**2, **patch),
        "pooled ICA, likelihood": ScoreMatchingICA(
            max_steps=settings.max_steps, **POOLED_LIKELIHOOD, **patch
        ),
        "scale mixture": PatchMixture(tol=MIXTURE_TOL, **patch),
        "mixture of scale mixtures": PatchMixture(
            n_clusters=patches.n_clusters, tol=MIXTURE_TOL, **patch
        ),
    }
    for potential in ("logcosh", "student", "pooled"):
        # The log cosh field is nearly Gaussian, and needs few steps.
        steps = 1 + settings.short_steps // 2 if potential == "logcosh" else settings.max_steps
        models[f"{potential} MRF, score matching"] = create_mrf(
            settings,
            seed,
            potential=potential,
            objective="score_matching",
            max_steps=SCORE_MATCHING_FACTOR * settings.max_steps,
        )
        models[f"{potential} MRF, likelihood"] = create_mrf(
            settings, seed, potential=potential, max_steps=steps
        )
    return models


def create_sweep(settings: DensitySettings, seed: int) -> dict[str, DensityModel]:
    """Return pooled MRFs that vary the number of filters or their size, with equal steps."""
    banks = {(count, settings.size) for count in (settings.n_filters, *settings.sweep.n_filters)}
    banks |= {(settings.n_filters, size) for size in settings.sweep.sizes}
    return {
        f"{count} of {size}×{size}": create_mrf(settings, seed, n_filters=count, filter_size=size)
        for count, size in sorted(banks)
    }


def create_mrf(settings: DensitySettings, seed: int, **options: Any) -> MRF:
    """Return a pooled MRF for a short likelihood fit, unless ``options`` say otherwise."""
    defaults: dict[str, Any] = {"n_filters": settings.n_filters, "filter_size": settings.size}
    defaults |= {"max_steps": settings.short_steps, "tol": settings.tol, "random_state": seed}
    return MRF(**(POOLED_LIKELIHOOD | defaults | options))
