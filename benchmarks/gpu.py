"""Score matching on a GPU, against PyTorch on the same GPU and against the CPU."""

import warnings
from collections.abc import Iterator
from dataclasses import replace

import cupy
import numpy as np
import torch
from threadpoolctl import threadpool_limits

import scenestats as ss
from benchmarks import autodiff
from benchmarks.harness import BenchmarkResult, create_photographs
from benchmarks.score_matching import PAPER_MRF, compare_steps, measure_fit
from scenestats.preprocessing.images import ImageDataset
from scenestats.preprocessing.patches import sample_patches


def run_benchmarks() -> Iterator[BenchmarkResult]:
    warnings.simplefilter("ignore")
    torch.set_default_device("cuda")
    dataset, rng = ImageDataset.prepare(create_photographs(24), side=64), np.random.default_rng(0)
    field_peers, patch_peers = autodiff.create_field_peers(12, 36), autodiff.create_patch_peers()
    for name, model, peers, shape in (
        ("MRF", ss.MRF(**PAPER_MRF), field_peers, (36, 36)),
        ("Complete ICA", ss.ScoreMatchingICA(n_filters=144), patch_peers, (144,)),
        ("Overcomplete ICA", ss.ScoreMatchingICA(n_filters=2304), patch_peers, (144,)),
    ):
        peers = {label: peer for label, peer in peers.items() if label.startswith("PyTorch")}
        for n in (100 * model.batch_size, model.batch_size):
            batch = sample_patches(dataset.train, n, 36 if name == "MRF" else 12, rng)
            yield (
                step := compare_steps(
                    name, peers, cupy.asarray(batch.reshape(n, *shape)), model.n_filters
                )
            )
        model = replace(model, max_steps=600, tol=0, random_state=0, device="cuda")
        measure_fit(replace(model, max_steps=2), dataset)  # compiles the kernels
        elapsed, reached = measure_fit(model, dataset)
        with threadpool_limits(2):
            peer_results = {step.peer: measure_fit(model, dataset, peers[step.peer])}
            peer_results["two CPU cores"] = measure_fit(replace(model, device="cpu"), dataset)
        for label, (peer_seconds, value) in peer_results.items():
            note = f"J is {reached:.4f} against {value:.4f}"
            yield BenchmarkResult(
                f"{name} fit", "library", "600 steps", elapsed, None, label, peer_seconds, note
            )
