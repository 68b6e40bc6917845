import numpy as np
import pytest
from scipy import ndimage, stats
from skimage import data

import scenestats as ss
from scenestats.potentials import POTENTIALS
from scenestats.potentials.base import check_potential

pytestmark = pytest.mark.filterwarnings("ignore::scenestats.ConvergenceWarning")


class Hyperbolic(ss.Potential):
    """φ(s) = 2√(1 + s²) − 2, which the package does not define."""

    def compute_value(self, s):
        return 2 * np.sqrt(1 + s * s) - 2

    def compute_derivative(self, s):
        return 2 * s / np.sqrt(1 + s * s)

    def compute_second_derivative(self, s):
        return 2 * (1 + s * s) ** -1.5

    def compute_third_derivative(self, s):
        return -6 * s * (1 + s * s) ** -2.5


@pytest.mark.parametrize(
    ("name", "density"),
    [
        ("logcosh", stats.hypsecant()),
        ("laplace", stats.laplace()),
        ("cauchy", stats.cauchy()),
        ("student", stats.t(3)),
    ],
)
def test_builtin_potentials_match_scipy_densities(name, density):
    potential, s = POTENTIALS[name], np.linspace(-300, 300, 1000)
    np.testing.assert_allclose(potential.compute_value(s), density.logpdf(0) - density.logpdf(s))
    check_potential(potential, order=1 if name == "laplace" else 3)


@pytest.mark.parametrize(
    ("method", "message"),
    [
        ("compute_derivative", "first"),
        ("compute_second_derivative", "second"),
        ("compute_third_derivative", "third"),
    ],
)
def test_wrong_derivative_is_rejected(method, message):
    potential = Hyperbolic()
    correct = getattr(potential, method)
    setattr(potential, method, lambda s: 1.01 * correct(s))
    with pytest.raises(ss.InputError, match=f"the {message} derivative of potential Hyperbolic"):
        ss.MRF(potential=potential).fit("missing")


def test_external_potential_samples_its_density_and_is_recovered():
    planted = ss.MRF(filter_size=2, potential=Hyperbolic(), whiten=False)
    planted.filters_, planted.weights_ = np.float32([[[1, 0], [0, 0]]]), np.float32([1])
    planted.whitening_ = np.ones((1, 1), np.float32)
    image = planted.sample((250, 250), 0)
    assert image.var() == pytest.approx(stats.genhyperbolic(1, 2, 0).var(), rel=0.04)
    options = {"filter_size": 2, "potential": Hyperbolic(), "whiten": False, "random_state": 0}
    for model in (ss.MRF(n_filters=1, **options), ss.ScoreMatchingICA(**options)):
        model.set_params(max_steps=600).fit(image)
        assert np.abs(model.filters_).max(axis=(1, 2)).min() > 0.98
        np.testing.assert_allclose(model.weights_, 1, rtol=0.15)


def test_external_potential_denoises():
    clean = ndimage.zoom(data.camera() / 255, 0.4).astype(np.float32)
    noisy = clean + 0.1 * np.random.default_rng(0).standard_normal(clean.shape, np.float32)
    options = {"n_filters": 8, "filter_size": 4, "max_steps": 100, "random_state": 0}
    model = ss.MRF(potential=Hyperbolic(), **options).fit(data.astronaut())
    denoised = ss.denoise(noisy, 0.1, model=model)
    assert np.std(denoised - clean) < 0.06
    assert (
        np.std(denoised - ss.denoise(noisy, 0.1, model=model.set_params(potential="logcosh")))
        > 1e-4
    )


def test_external_potential_encodes_sparse_codes():
    model = ss.SparseCoding(filter_size=2, prior=Hyperbolic(), noise=1, scale=1)
    model.filters_ = np.eye(4, dtype=np.float32).reshape(4, 2, 2)
    patches = np.float32([[-3, 0.1, 1, 5]])
    codes = model.encode(patches)
    np.testing.assert_allclose(codes + Hyperbolic().compute_derivative(codes), patches, atol=1e-3)
