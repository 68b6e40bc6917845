"""The restoration chapter's images, and its comparison of denoisers."""

from dataclasses import replace
from itertools import islice

import numpy as np
import pandas as pd
from skimage.exposure import rescale_intensity

from scenestats.errors import InputError
from scenestats.io.foe import read_foe
from scenestats.models.mrf import MRF
from scenestats.preprocessing.patches import crop_centre
from scenestats.restoration.evaluation import (
    BASELINES,
    Images,
    create_expert_denoiser,
    score_denoising,
)
from scenestats.restoration.field_of_experts import FieldOfExpertsPrior
from scenestats.studies.common.sources import Source


def read_crops(source: Source, role: str, n: int, side: int) -> list[np.ndarray]:
    """Up to ``n`` central crops for ``"tuning"`` or ``"test"``, which share no pixel.

    Of train400, every tenth image is eligible. Images that are not a
    public set are stretched to 0..1, and give their left half to tuning and their right to testing.
    """
    paths = source.paths[:: 10 if source.name == "train400" else 1]
    images = replace(source, paths=paths[:: max(1, len(paths) // n)]).iter_images(min_size=32)
    if source.name not in ("train400", "bsd68"):
        stretched = (rescale_intensity(image, out_range=(0, 1)) for image in images)
        images = (np.array_split(image, 2, axis=1)[role == "test"] for image in stretched)
    cropped = (crop_centre(image, side).astype(np.float32) for image in images)
    if crops := list(islice(filter(np.ptp, cropped), n)):
        return crops
    raise InputError(f"All {role} crops of side={side} are constant; use images with detail.")


def score_denoisers(
    mrf: MRF, foe_paths: list[str], tuning: Images, test: Images, sigma: int
) -> pd.DataFrame:
    """Score the default prior, ``mrf``, the baselines and the 5×5 model among ``foe_paths``."""
    methods = {"the paper's MRF": create_expert_denoiser(FieldOfExpertsPrior.from_mrf(mrf))}
    for path in foe_paths:
        if path.endswith("5x5.foe"):
            prior = FieldOfExpertsPrior.roth_black(*read_foe(path))
            methods["Roth and Black 5×5"] = create_expert_denoiser(prior)
    return score_denoising(methods | BASELINES, tuning, test, sigma)
