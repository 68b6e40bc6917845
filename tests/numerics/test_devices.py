"""Score matching on a GPU agrees with the CPU. Most of these need CuPy and a GPU."""

import sys

import numpy as np
import pytest
from skimage import data

import scenestats as ss
from scenestats.datasets.registry import read_bundled_photographs
from scenestats.numerics.backend import get_array_module
from scenestats.objectives import score_matching
from scenestats.objectives.score_matching import compute_field_objective, compute_patch_objective
from scenestats.potentials import LogCosh

pytestmark = pytest.mark.filterwarnings("ignore::scenestats.ConvergenceWarning")
CASES = [
    (compute_field_objective, (20, 36, 36), 144, 12),
    (compute_field_objective, (1, 7, 30), 5, 4),
    (compute_field_objective, (3, 19, 5), 1, 3),
    (compute_field_objective, (2, 3, 9, 12), 5, 4),
    (compute_patch_objective, (1200, 64), 300, 8),
]


@pytest.fixture
def cupy():
    try:
        return get_array_module("cuda")
    except ss.InputError as error:
        pytest.skip(str(error))


def create_problem(shape, n, size):
    rng = np.random.default_rng(0)
    return (
        rng.normal(size=(n, *shape[1:-2], size, size) if len(shape) > 2 else (n, size**2)) / size,
        rng.uniform(1, 3, n) / n,
        rng.laplace(size=shape),
    )


def assert_agree(actual, expected):
    for a, b in zip(actual, expected, strict=True):
        assert np.linalg.norm(a - b) < 1e-4 * np.linalg.norm(b)


@pytest.mark.parametrize(("objective", "shape", "n", "size"), CASES)
def test_block_size_changes_only_rounding(objective, shape, n, size, monkeypatch):
    arrays, results = create_problem(shape, n, size), []
    for block in (score_matching.BlockSizes(1, 7, 4), score_matching.BLOCK_SIZES["cupy"]):
        monkeypatch.setitem(score_matching.BLOCK_SIZES, "numpy", block)
        results.append(objective(*arrays[:2], LogCosh(), arrays[2]))
    assert_agree(*results)


@pytest.mark.parametrize(("objective", "shape", "n", "size"), CASES)
def test_gpu_gradient_matches_cpu(objective, shape, n, size, cupy):
    arrays = create_problem(shape, n, size)
    filters, weights, samples = (cupy.asarray(array, np.float32) for array in arrays)
    actual = objective(filters, weights, LogCosh(), samples)
    assert_agree(map(cupy.asnumpy, actual), objective(*arrays[:2], LogCosh(), arrays[2]))


@pytest.mark.parametrize(
    ("estimator_class", "options"),
    [
        (ss.MRF, {}),
        (ss.MRF, {"potential": "student"}),
        (ss.MRF, {"whiten": "within", "unit_norm": False, "learn_weights": False}),
        (ss.ScoreMatchingICA, {"n_filters": 100}),
    ],
)
def test_gpu_fit_matches_cpu_and_loads_without_gpu(
    estimator_class, options, cupy, tmp_path, monkeypatch
):
    images = read_bundled_photographs()[2:5]
    cpu, gpu, again = (
        estimator_class(filter_size=6, max_steps=60, random_state=0, device=device, **options).fit(
            images
        )
        for device in ("cpu", "cuda", "cuda")
    )
    np.testing.assert_array_equal(gpu.filters_, again.filters_)
    np.testing.assert_allclose(gpu.filters_, cpu.filters_, atol=0.01)
    np.testing.assert_allclose(gpu.training_curve_, cpu.training_curve_, rtol=1e-3)
    gpu.save(tmp_path / "model.npz")
    monkeypatch.setitem(sys.modules, "cupy", None)
    score = ss.load(tmp_path / "model.npz").compute_loss(images[0])
    assert score == pytest.approx(cpu.compute_loss(images[0]), rel=1e-3)


def test_gpu_training_of_a_prior_follows_the_cpu(cupy):
    images = [read()[:100, :100] for read in (data.astronaut, data.coffee, data.chelsea)]
    sizes = {"n_filters": 16, "n_pools": 8, "n_color_filters": 24, "n_color_pools": 8}
    sizes |= {"color": True, "filter_size": 8, "n_groups": 2}
    cpu, gpu = (
        ss.DenoisingMRF(**sizes, n_steps=3, max_steps=20, random_state=0, device=device).fit(images)
        for device in ("cpu", "cuda")
    )
    np.testing.assert_allclose(gpu.training_curve_, cpu.training_curve_, rtol=1e-3)
    np.testing.assert_allclose(gpu.color_filters_, cpu.color_filters_, atol=0.01)


@pytest.mark.parametrize(("device", "message"), [("cuda", "install"), ("gpu", "'cpu' or 'cuda'")])
def test_unavailable_device_is_rejected_before_reading(device, message, monkeypatch):
    monkeypatch.setitem(sys.modules, "cupy", None)
    with pytest.raises(ss.InputError, match=message):
        ss.MRF(device=device).fit("missing")
