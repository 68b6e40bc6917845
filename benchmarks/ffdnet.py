"""The time of denoising against that of FFDNet's architecture, whose weights do not affect it."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import pairwise

import numpy as np
import torch
from skimage import data
from torch import nn

import scenestats as ss
from benchmarks.harness import BenchmarkResult, measure_seconds

SIGMA = 25 / 255
ARCHITECTURES = {"grey": (1, 15, 64), "colour": (3, 12, 96)}  # channels, layers, features
REPEATS = 7


def create_ffdnet(channel_count: int, layer_count: int, width: int) -> Callable:
    """Return the network with random weights, channels last, as a function on arrays."""
    sizes = [4 * channel_count + 1, *[width] * (layer_count - 1), 4 * channel_count]
    layers = [
        layer
        for inputs, outputs in pairwise(sizes)
        for layer in (nn.Conv2d(inputs, outputs, 3, padding=1), nn.ReLU(inplace=True))
    ]
    network = nn.Sequential(*layers[:-1]).to(memory_format=torch.channels_last)

    @torch.inference_mode()
    def denoise(image: np.ndarray) -> np.ndarray:
        phases = nn.functional.pixel_unshuffle(torch.from_numpy(image).permute(2, 0, 1)[None], 2)
        inputs = torch.cat([phases, torch.full_like(phases[:, :1], SIGMA)], dim=1)
        outputs = network(inputs.contiguous(memory_format=torch.channels_last))
        return nn.functional.pixel_shuffle(outputs, 2)[0].permute(1, 2, 0).numpy()

    return denoise


def compare_with_ffdnet() -> Iterator[BenchmarkResult]:
    """Alternate the two methods, so that a change in the machine's load affects both."""
    for label, architecture in ARCHITECTURES.items():
        clean = data.coffee()[:320, :480, : architecture[0]] / 255
        noisy = np.random.default_rng(0).normal(clean, SIGMA).astype(np.float32)
        calls = partial(ss.denoise, noisy, SIGMA), partial(create_ffdnet(*architecture), noisy)
        times = [[measure_seconds(call) for call in calls] for _ in range(1 + REPEATS)]
        seconds, peer_seconds = np.median(times[1:], axis=0).tolist()
        yield BenchmarkResult(
            f"denoise {label}", "library", "480×320", seconds, None, "FFDNet", peer_seconds
        )


if __name__ == "__main__":
    print(*compare_with_ffdnet(), sep="\n")
