"""The figures of docs/density.md that need the public data: python -m benchmarks.density DATA_DIR.

DATA_DIR holds imageica/, train400/, bsd68/, and bsds500/ with its train/ and val/ directories.
"""

import argparse
import time
from pathlib import Path

import numpy as np

import scenestats as ss
from scenestats.preprocessing.patches import sample_patches
from scenestats.preprocessing.whitening import PCAWhitening, compute_covariance
from scenestats.restoration.evaluation import compute_mean_psnr
from scenestats.sampling.annealing import bound_log_partition
from scenestats.studies.density.experiments import compute_white_noise_likelihood


def measure_fit(data_directory):
    """Time the default pooled MRF and its evaluation, on the density chapter's split."""
    paths = {number: data_directory / "imageica" / f"{number}.tiff" for number in range(1, 14)}
    test = [paths.pop(number) for number in (4, 8, 12)]
    start = time.process_time()
    model = ss.MRF(potential="pooled", objective="likelihood", random_state=0).fit(paths.values())
    fitted = time.process_time()
    result = model.estimate_log_likelihood(test)
    print(f"fit {fitted - start:.0f} s, evaluation {time.process_time() - fitted:.0f} s: {result}")
    print(f"white noise: {compute_white_noise_likelihood(model.whitening_, test):.3f}")


def measure_denoising(data_directory):
    """Denoise BSD68 at σ = 25 with a pooled MRF of train400."""
    options = {"n_filters": 24, "max_steps": 3000, "random_state": 0}
    model = ss.MRF(potential="pooled", objective="likelihood", **options)
    model.fit(data_directory / "train400")
    images = ss.read_images(data_directory / "bsd68")
    psnr = compute_mean_psnr(
        lambda x, sigma, _: ss.denoise(x, sigma, model=model), images, 25 / 255, 1
    )
    print(f"BSD68: {psnr:.2f} dB")


def read_patches(directory, count, rng):
    """Dequantised grey 8×8 patches in 0..1, without their mean and their last pixel."""
    levels = [np.rint(255 * image) for image in ss.read_images(directory)]
    patches = sample_patches(levels, count, 8, rng).reshape(count, 64)
    patches = (patches + rng.random(patches.shape)) / 256
    return (patches - patches.mean(axis=1, keepdims=True))[:, :63]


def measure_patches(data_directory):
    """Fit each patch model to BSDS300's vectors, and print its test log-likelihood in nats."""
    rng = np.random.default_rng(0)
    train, test = (
        read_patches(data_directory / "bsds500" / part, 100_000, rng) for part in ("train", "val")
    )
    pca = PCAWhitening.fit(compute_covariance(train), floor=0)
    train, test = (np.float32(x @ pca.matrix.T) for x in (train, test))
    models = {
        "Gaussian": ss.PatchMixture(n_scales=1),
        "FastICA": ss.FastICA(),
        "scale mixture": ss.PatchMixture(),
        "pooled ICA": ss.ScoreMatchingICA(
            potential="pooled", objective="likelihood", max_steps=1500
        ),
        "mixture of 16": ss.PatchMixture(n_clusters=16, tol=1e-3),
    }
    for label, model in models.items():
        # These vectors are not images, so they bypass the estimators' preprocessing.
        model._store_fit(*model._fit_patches(train[5000:], train[:5000], rng, None))
        density = model._get_component_density(model.filters_)
        value = density.evaluate(test.T).mean() - np.log(pca.deviations).mean()
        bounds = (0, 0)
        if density.energy:
            bounds = bound_log_partition(density.energy, rng, tol=0.02, max_temperatures=1000)
        print(
            f"{label}: {63 * (value - bounds[1]):.1f} to {63 * (value - bounds[0]):.1f}", flush=True
        )


PARTS = {"fit": measure_fit, "denoising": measure_denoising, "patches": measure_patches}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data_directory", type=Path)
    parser.add_argument("--part", choices=PARTS, help="by default, all")
    arguments = parser.parse_args()
    for name in [arguments.part] if arguments.part else PARTS:
        PARTS[name](arguments.data_directory)
