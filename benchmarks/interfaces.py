"""Start-up, refusals, reading files, and the memory of fitting as a directory grows."""

import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import av
import numpy as np
from PIL import Image
from skimage.io import imread

import scenestats as ss
from benchmarks.harness import (
    BenchmarkResult,
    create_photographs,
    measure_call,
    measure_command,
    measure_seconds,
)

TINY_CONFIG = Path(__file__).parents[1] / "tests" / "tiny.yaml"
SHORT_FIT = ["--n-filters", 64, "--filter-size", 8, "--max-steps", 100]


def run_benchmarks() -> Iterator[BenchmarkResult]:
    with tempfile.TemporaryDirectory() as name:
        directory = Path(name)
        views = [np.uint8(255 * view) for view in create_photographs(1000)]
        for count in (100, 1000):
            (directory / f"photos{count}").mkdir()
            for index, view in enumerate(views[:count]):
                colour = Image.fromarray(view).convert("RGB")
                colour.save(directory / f"photos{count}" / f"{index}.jpg", quality=92)
            _write_video(directory / f"clip{count}.mp4", views[:count])
        yield from _benchmark_start_up(directory)
        yield from _benchmark_reading(directory)
        yield from _benchmark_fitting(directory)
        yield from _benchmark_analysis(directory)


def _benchmark_start_up(directory: Path) -> Iterator[BenchmarkResult]:
    Image.new("1", (13_000, 13_000)).save(directory / "huge.png")
    refused = ["sh", "-c", '"$@"; test $? = 2', "sh", "scenestats", "fit", "mrf", "-o", "m.npz"]
    for feature, interface, line in (
        ("--help", "command", ["scenestats", "--help"]),
        ("import", "library", [sys.executable, "-c", "import scenestats"]),
        ("refuse 169 megapixels", "command", [*refused, "huge.png"]),
        ("refuse 10⁹ filters", "command", [*refused, "photos100", "--n-filters", 10**9]),
    ):
        yield BenchmarkResult(
            feature, interface, "", *sorted(measure_command(line, directory) for _ in range(3))[1]
        )


def _benchmark_reading(directory: Path) -> Iterator[BenchmarkResult]:
    def read_with_skimage(photos: Path) -> list[np.ndarray]:
        return [imread(path, as_gray=True) for path in photos.iterdir()]

    def read_with_pyav(clip: Path) -> np.ndarray:
        with av.open(clip) as container:
            frames = [frame.to_ndarray(format="gray") for frame in container.decode(video=0)]
        return np.stack(frames) / np.float32(255)

    for count in (100, 1000):
        photos, clip = directory / f"photos{count}", directory / f"clip{count}.mp4"
        time_and_memory, peer_seconds = (
            measure_call(partial(ss.read_images, photos)),
            measure_seconds(partial(read_with_skimage, photos), 3),
        )
        yield BenchmarkResult(
            "read_images",
            "library",
            f"{count} of 256²",
            *time_and_memory,
            "scikit-image",
            peer_seconds,
        )
        time_and_memory, peer_seconds = (
            measure_call(partial(ss.read_video, clip)),
            measure_seconds(partial(read_with_pyav, clip), 3),
        )
        yield BenchmarkResult(
            "read_video", "library", f"{count} of 256²", *time_and_memory, "bare PyAV", peer_seconds
        )


def _benchmark_fitting(directory: Path) -> Iterator[BenchmarkResult]:
    """In the workflow, the jobs that lead to one model are all those that see the images."""
    measure_command(["scenestats", "init", "."], directory)
    baseline_memory = {}
    for count in (100, 1000):
        fit = ["scenestats", "fit", "mrf", f"photos{count}", "-o", "m.npz", *SHORT_FIT]
        target = f"results/n{count}/work/mrf/main/mrf_6_0.npz"
        study = ["snakemake", target, "--cores", 1, "--configfile", TINY_CONFIG, "--config"]
        study += [f"images=photos{count}", f"name=n{count}"]
        for interface, line in (("command", fit), ("workflow", study)):
            time, peak = measure_command(line, directory)
            ratio = peak / baseline_memory.setdefault(interface, peak)
            note = f"{ratio:.2f}× the memory of 100" if count > 100 else "100 steps"
            yield BenchmarkResult(
                "fit from a directory", interface, f"{count} of 256²", time, peak, note=note
            )


def _benchmark_analysis(directory: Path) -> Iterator[BenchmarkResult]:
    filters = ss.load(directory / "m.npz").filters_
    for scale, side in ((1, 256), (10, 810)):
        np.save(directory / "bank.npy", np.tile(filters, (scale, 1, 1)))
        Image.open(directory / "photos100" / "0.jpg").resize((side, side)).save(directory / "a.png")
        for size, *line in (
            (f"{scale * len(filters)} filters", "show", "bank.npy", "-o", "bank.png"),
            (f"{side}², 64 filters", "responses", "m.npz", "a.png", "-o", "responses.npy"),
        ):
            yield BenchmarkResult(
                line[0], "command", size, *measure_command(["scenestats", *line], directory)
            )


def _write_video(path: Path, frames: list[np.ndarray]) -> None:
    with av.open(path, "w") as container:
        stream = container.add_stream("mpeg4", rate=25, width=256, height=256, bit_rate=2_000_000)
        for frame in frames:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(frame, format="gray")))
        container.mux(stream.encode())
