import numpy as np
import pytest
from scipy import ndimage

from scenestats import MRF, InputError, load
from scenestats.models.contrastive import ContrastiveMRF
from scenestats.models.denoising_mrf import default_prior
from scenestats.numerics.convolution import correlate
from scenestats.numerics.spectra import (
    compute_frequency_response,
)
from scenestats.objectives.contrastive import compute_mean_energy, extract_valid_patches
from scenestats.potentials import LogCosh, Potential
from scenestats.potentials.field import FieldEnergy
from scenestats.sampling.langevin import run_langevin


class Quadratic(Potential):
    max_curvature = 1.0  # above φ″, so that the sampler's mass is not the true precision

    def compute_value(self, s):
        return s * s / 4

    def compute_derivative(self, s):
        return s / 2


def create_mrf(filters, weights, whitening=((1,),)):
    model = MRF(n_filters=len(filters), filter_size=len(filters[0]))
    model.filters_, model.weights_, model.whitening_ = (
        np.array(array, np.float32) for array in (filters, weights, whitening)
    )
    return model


def test_a_gaussian_field_has_its_known_spectrum():
    filters = np.array([[[1, -1], [0, 0]], [[1, 0], [-1, 0]], [[1, 0], [0, 0]]], np.float32)
    weights, rng = np.array([2, 0.5, 0.1], np.float32), np.random.default_rng(0)
    image = run_langevin(
        np.zeros((256, 200), "f4"), FieldEnergy(filters, weights, Quadratic()), 60, rng
    )
    angles = 2 * np.pi * np.fft.rfftfreq(image.size)[1:]
    precision = (2 * (2 - 2 * np.cos(angles)) + 0.5 * (2 - 2 * np.cos(200 * angles)) + 0.1) / 2
    ratios = np.abs(np.fft.rfft(image.ravel(), norm="ortho")[1:]) ** 2 * precision
    bands = np.array_split(ratios[np.argsort(precision)], 5)
    np.testing.assert_allclose([band.mean() for band in bands], 1, atol=0.05)


def test_independent_pixels_have_the_sech_density():
    image = create_mrf([[[1]]], [1]).sample((300, 300), 0)
    assert image.var() == pytest.approx(np.pi**2 / 4, rel=0.04)
    assert np.mean(image**4) / image.var() ** 2 == pytest.approx(5, rel=0.08)


def test_samples_are_coloured_by_the_inverse_of_the_whitening():
    kernel = np.array([[0, -0.1, 0], [-0.3, 1, -0.3], [0, -0.1, 0]])
    whitened = create_mrf([[[1]]], [1]).sample((20, 30), 0)
    coloured = create_mrf([[[1]]], [1], kernel).sample((20, 30), 0)
    np.testing.assert_allclose(
        correlate(coloured, kernel[None])[0], whitened[1:-1, 1:-1], atol=1e-4
    )
    assert compute_frequency_response(kernel, (9, 9))[0] == pytest.approx(0.2)


@pytest.mark.parametrize(
    "create_model", [default_prior, lambda: create_mrf([[[1, -1], [0, 0]]], [1])]
)
def test_samples_are_seeded_and_of_any_shape(create_model):
    model = create_model()
    first, again, other = (model.sample((3, 17), seed) for seed in (1, 1, 2))
    assert first.shape == (3, 17)
    assert np.array_equal(first, again)
    assert np.abs(first - other).max() > 0.01
    for shape in [(0, 5), (10**6, 5), 64, (2.5, 3)]:
        with pytest.raises(InputError, match="sample's"):
            model.sample(shape)


def test_mean_energy_and_its_gradients():
    rng = np.random.default_rng(0)
    tiles, filters, weights = (
        rng.normal(size=(3, 20, 25)),
        rng.normal(size=(2, 3, 3)),
        rng.random(2),
    )
    patches = extract_valid_patches(tiles, 3)
    value, filter_gradient, weight_gradient, *_ = compute_mean_energy(
        FieldEnergy(filters, weights, LogCosh()), patches
    )
    responses = np.array([correlate(tile, filters) for tile in tiles])
    means = np.log(np.cosh(responses)).mean(axis=(0, 2, 3))
    np.testing.assert_allclose([value, *weight_gradient], [weights @ means, *means])
    perturbation = 1e-6 * rng.normal(size=filters.shape)
    change = (
        compute_mean_energy(FieldEnergy(filters + perturbation, weights, LogCosh()), patches)[0]
        - value
    )
    assert change == pytest.approx(np.vdot(filter_gradient, perturbation), rel=1e-3)


@pytest.mark.filterwarnings("ignore::scenestats.ConvergenceWarning")
def test_contrastive_divergence_recovers_a_planted_field(tmp_path):
    truth = np.array([[0.1, -0.2, 0], [-0.3, 0.9, 0.2], [0, 0.1, 0]])
    truth /= np.linalg.norm(truth)
    images = [create_mrf([truth], [1]).sample((150, 150), seed) for seed in range(2)]
    options = {"n_filters": 1, "filter_size": 3, "max_steps": 300, "learning_rate": 0.03, "tol": 0}
    fits = [
        ContrastiveMRF(**options, whiten=False, keep_flat=True, random_state=seed).fit(images)
        for seed in range(3)
    ]
    best = min(fits, key=lambda model: model.compute_loss(images))  # a shift is a local optimum
    overlaps = ndimage.correlate(best.filters_[0], truth, mode="constant")
    assert np.abs(overlaps).max() > 0.95
    assert best.weights_[0] == pytest.approx(1, rel=0.25)
    best.save(tmp_path / "model.npz")
    assert np.array_equal(load(tmp_path / "model.npz").filters_, best.filters_)
