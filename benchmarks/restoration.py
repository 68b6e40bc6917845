"""Denoising against BM3D and FFDNet, inpainting against biharmonic interpolation, and sampling."""

import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import bm3d
import imageio.v3 as iio
import numpy as np
from skimage import data
from skimage.metrics import peak_signal_noise_ratio, structural_similarity
from skimage.restoration import inpaint_biharmonic
from threadpoolctl import threadpool_limits

import scenestats as ss
from benchmarks.ffdnet import compare_with_ffdnet
from benchmarks.harness import BenchmarkResult, measure_call, measure_command, measure_seconds
from scenestats.models.denoising_mrf import default_prior
from scenestats.preprocessing.masks import create_scratch_mask

SIGMA = 25 / 255
SMALL, LARGE = (321, 481), (1015, 1521)
CAMERA = (4000, 6000)


def create_photograph(shape: tuple[int, int]) -> np.ndarray:
    """An 8-bit colour photograph, mirrored until it has this shape."""
    return np.pad(data.coffee(), [(0, shape[0]), (0, shape[1]), (0, 0)], "reflect")[
        : shape[0], : shape[1]
    ]


def compare_with_peer(
    feature: str, clean: np.ndarray, restore: partial, name: str, restore_with_peer: partial
) -> BenchmarkResult:
    results = []
    time_and_memory = measure_call(lambda: results.append(restore()))
    peer_seconds = measure_seconds(lambda: results.append(restore_with_peer()))
    scores = [
        f"{peak_signal_noise_ratio(clean, result, data_range=1):.2f} dB and SSIM "
        f"{structural_similarity(clean, result, data_range=1):.3f}"
        for result in (results[0], results[-1])
    ]
    note = " against ".join(scores)
    return BenchmarkResult(
        feature, "library", format_size(clean.shape), *time_and_memory, name, peer_seconds, note
    )


def format_size(shape: tuple[int, ...]) -> str:
    return f"{shape[1]}×{shape[0]}"


def benchmark_library(shape: tuple[int, int]) -> Iterator[BenchmarkResult]:
    rng, clean = np.random.default_rng(0), create_photograph(shape)[..., 1] / 255
    noisy, mask = clean + rng.normal(0, SIGMA, shape), rng.random(shape) < 0.5
    denoise = partial(ss.denoise, noisy, SIGMA)
    if shape == SMALL:
        row = compare_with_peer("denoise", clean, denoise, "bm3d", partial(bm3d.bm3d, noisy, SIGMA))
    else:  # BM3D would take a minute
        row = BenchmarkResult("denoise", "library", format_size(shape), *measure_call(denoise))
    yield row
    with threadpool_limits(1):
        single_core_seconds = measure_seconds(denoise)
    yield BenchmarkResult(
        "denoise on all cores",
        "library",
        row.size,
        row.seconds,
        None,
        "one core",
        single_core_seconds,
    )
    scratches = create_scratch_mask(shape, 0.01, rng)
    inpaint, peer = (partial(f, clean, scratches) for f in (ss.inpaint, inpaint_biharmonic))
    yield compare_with_peer("inpaint scratches", clean, inpaint, "biharmonic", peer)
    inpaint, peer = (partial(f, clean * ~mask, mask) for f in (ss.inpaint, inpaint_biharmonic))
    yield compare_with_peer("inpaint half", clean, inpaint, "biharmonic", peer)


def benchmark_commands(shape: tuple[int, int], directory: Path) -> Iterator[BenchmarkResult]:
    """Grey files; but colour for the camera's size, where the memory limit is stated."""
    rng = np.random.default_rng(0)
    clean = create_photograph(shape) if shape == CAMERA else create_photograph(shape)[..., 1]
    noisy = clean + 25 * rng.standard_normal(clean.shape, np.float32)
    iio.imwrite(directory / "in.tif", noisy.clip(0, 255).astype(np.uint8))
    iio.imwrite(directory / "mask.png", rng.random(shape) < 0.5)
    jobs = [["denoise"]] if shape == CAMERA else [["denoise"], ["inpaint", "--mask", "mask.png"]]
    for job in jobs:
        cost = measure_command(["scenestats", *job, "in.tif", "-o", "out.tif"], directory)
        yield BenchmarkResult(
            job[0], "command", format_size(shape), *cost, note="colour" * (shape == CAMERA)
        )


def run_benchmarks() -> Iterator[BenchmarkResult]:
    yield from compare_with_ffdnet()
    with tempfile.TemporaryDirectory() as name:
        for shape, side in (SMALL, 128), (LARGE, 405):
            yield from benchmark_library(shape)
            yield from benchmark_commands(shape, Path(name))
            draw = partial(default_prior().sample, (side, side), 0)
            yield BenchmarkResult(
                "sample", "library", format_size((side, side)), *measure_call(draw)
            )
            cost = measure_command(
                ["scenestats", "sample", "--size", side, "-o", "out.png"], Path(name)
            )
            yield BenchmarkResult("sample", "command", format_size((side, side)), *cost)


if __name__ == "__main__":  # a 24-megapixel colour photograph, which takes minutes
    with tempfile.TemporaryDirectory() as directory:
        print(*benchmark_commands(CAMERA, Path(directory)))
