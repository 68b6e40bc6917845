"""Blind denoising of real noise, against scikit-image's blind methods."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from skimage import restoration

from scenestats.datasets.registry import list_bundled_paths
from scenestats.io.images import iter_stored_images
from scenestats.preprocessing.patches import crop_centre
from scenestats.restoration.denoising import denoise
from scenestats.restoration.evaluation import score_restoration
from scenestats.restoration.simulation import add_camera_noise, add_photon_noise
from scenestats.studies.common.sources import Source

CALIBRATION_SIZE = 128


class ImagePair(NamedTuple):
    label: str  # the group over which scores are averaged
    noisy: np.ndarray
    reference: np.ndarray


def read_pairs(source: Source) -> Iterator[ImagePair]:
    """Yield the noisy images of ``cc15`` or ``confocal``, each with its mean of many exposures."""
    for path in map(Path, source.paths):
        if path.stem.endswith("_real"):
            reference = path.with_stem(path.stem.removesuffix("real") + "mean")
        elif path.parent.name == "Confocal_gaussianpoisson":
            reference = path.parents[1] / "Confocal" / path.name
        else:
            continue
        images = (image.to_color() for image in iter_stored_images([path, reference]))
        yield ImagePair(source.name, *images)


def simulate_pairs(n: int, side: int) -> Iterator[ImagePair]:
    """Yield up to ``n`` crops of the bundled colour photographs, with each simulated noise."""
    rng = np.random.default_rng(0)
    images = [
        each for each in iter_stored_images(list_bundled_paths()) if each.n_color_channels == 3
    ]
    for image in images[:n]:
        color, gray = (crop_centre(each, side) for each in (image.to_color(), image.to_gray()))
        yield ImagePair("simulated camera", add_camera_noise(color, 200, rng) / 255, color)
        yield ImagePair("simulated photon", add_photon_noise(gray, 30, rng), gray)


def score_blind_methods(pairs: Iterable[ImagePair]) -> pd.DataFrame:
    """Return one row for each pair and method. No method sees the reference or a noise level."""
    methods: dict[str, Callable[[np.ndarray], np.ndarray]] = {
        "none": np.asarray,
        "default prior": denoise,
        "wavelet, BayesShrink": _denoise_wavelet,
        "non-local means, σ estimated": _denoise_nl_means,
        "total variation, self-calibrated": _denoise_total_variation,
    }
    return pd.DataFrame(
        {"data": label, "method": name, "image": index}
        | score_restoration(reference, partial(method, noisy))
        for index, (label, noisy, reference) in enumerate(pairs)
        for name, method in methods.items()
    )


def _denoise_wavelet(image: np.ndarray) -> np.ndarray:
    axis = _get_channel_axis(image)
    return restoration.denoise_wavelet(image, convert2ycbcr=bool(axis), channel_axis=axis)


def _denoise_nl_means(image: np.ndarray) -> np.ndarray:
    axis = _get_channel_axis(image)
    sigma = restoration.estimate_sigma(image, average_sigmas=True, channel_axis=axis)
    return restoration.denoise_nl_means(image, 5, 6, h=0.8 * sigma, sigma=sigma, channel_axis=axis)


def _denoise_total_variation(image: np.ndarray) -> np.ndarray:
    """Choose the weight by the J-invariant loss of Batson and Royer, on a central crop."""
    grid = {"weight": np.geomspace(0.01, 0.32, 6), "channel_axis": [_get_channel_axis(image)]}
    _, (candidates, losses) = restoration.calibrate_denoiser(
        crop_centre(image, CALIBRATION_SIZE),
        restoration.denoise_tv_chambolle,
        grid,
        extra_output=True,
    )
    return restoration.denoise_tv_chambolle(image, **candidates[np.argmin(losses)])


def _get_channel_axis(image: np.ndarray) -> int | None:
    return -1 if image.ndim == 3 else None
