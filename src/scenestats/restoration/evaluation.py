"""Scoring restoration methods on clean images with simulated noise or missing pixels.

The noise is Gaussian and is neither clipped nor rounded, as in published results on BSD68. Every
method receives the same input, and every free weight is tuned by the same search, on other images.
"""

import time
from collections.abc import Callable, Mapping, Sequence
from functools import partial

import numpy as np
import pandas as pd
from skimage.metrics import peak_signal_noise_ratio, structural_similarity
from skimage.restoration import denoise_nl_means, denoise_tv_chambolle, inpaint_biharmonic

from scenestats.preprocessing.masks import create_scratch_mask
from scenestats.restoration.denoising import denoise
from scenestats.restoration.field_of_experts import FieldOfExpertsPrior, optimise_weight
from scenestats.restoration.inpainting import inpaint

Images = Sequence[np.ndarray]
Tunable = Callable[[np.ndarray, float, float], np.ndarray]  # of the noisy image, σ and a weight
BASELINES: dict[str, Tunable] = {
    "total variation": lambda noisy, sigma, weight: denoise_tv_chambolle(noisy, weight * sigma),
    "non-local means": lambda noisy, sigma, weight: denoise_nl_means(
        noisy, patch_size=5, patch_distance=6, h=weight * sigma, sigma=sigma
    ),
}
INPAINTERS = {"default prior": inpaint, "biharmonic": inpaint_biharmonic}
MASKS: dict[str, Callable[..., np.ndarray]] = {
    "half of the pixels": lambda shape, rng: rng.random(shape) < 0.5,
    "scratches": lambda shape, rng: create_scratch_mask(shape, 0.1, rng),
}


def create_expert_denoiser(experts: FieldOfExpertsPrior) -> Tunable:
    return lambda noisy, sigma, weight: denoise(noisy, sigma, model=experts.with_weight(weight))


def add_noise(images: Images, sigma: float) -> list[np.ndarray]:
    rng = np.random.default_rng(0)
    return [image + sigma * rng.standard_normal(image.shape, np.float32) for image in images]


def compute_mean_psnr(method: Tunable, images: Images, sigma: float, weight: float) -> float:
    pairs = zip(images, add_noise(images, sigma), strict=True)
    return float(
        np.mean([_compute_psnr(clean, method(noisy, sigma, weight)) for clean, noisy in pairs])
    )


def tune_weight(method: Tunable, images: Images, sigma: float) -> float:
    """Return the weight with the best mean PSNR."""
    return optimise_weight(lambda weight: -compute_mean_psnr(method, images, sigma, weight))


def score_denoising(
    methods: Mapping[str, Tunable], tuning: Images, test: Images, levels: float
) -> pd.DataFrame:
    """Return one row for each method and test image, at a σ of ``levels`` in 255."""
    sigma = levels / 255
    weights = {name: tune_weight(method, tuning, sigma) for name, method in methods.items()}
    rows = []
    for index, (clean, noisy) in enumerate(zip(test, add_noise(test, sigma), strict=True)):
        calls = {
            "default prior": partial(denoise, noisy, sigma),
            "default prior, σ estimated": partial(denoise, noisy),
        } | {name: partial(methods[name], noisy, sigma, weights[name]) for name in methods}
        for name, call in calls.items():
            labels = {"sigma": levels, "method": name, "weight": weights.get(name, np.nan)}
            rows.append(labels | {"image": index} | score_restoration(clean, call))
    return pd.DataFrame(rows)


def score_inpainting(test: Images) -> pd.DataFrame:
    """Return one row for each kind of mask, method and test image."""
    rng, rows = np.random.default_rng(0), []
    for kind, create_mask in MASKS.items():
        for index, clean in enumerate(test):
            mask = create_mask(clean.shape, rng)
            for name, method in INPAINTERS.items():
                score = score_restoration(clean, partial(method, clean * ~mask, mask))
                rows.append({"missing": kind, "method": name, "image": index} | score)
    return pd.DataFrame(rows)


def score_restoration(clean: np.ndarray, restore: Callable[[], np.ndarray]) -> dict[str, float]:
    """Return the PSNR, Wang's SSIM and seconds of processor time."""
    start = time.process_time()
    restored = restore()
    seconds = time.process_time() - start
    ssim = structural_similarity(
        clean,
        restored,
        data_range=1,
        gaussian_weights=True,
        use_sample_covariance=False,
        channel_axis=2 if clean.ndim == 3 else None,
    )
    return {"psnr": _compute_psnr(clean, restored), "ssim": ssim, "seconds": seconds}


def _compute_psnr(clean: np.ndarray, restored: np.ndarray) -> float:
    return peak_signal_noise_ratio(clean, restored, data_range=1)
