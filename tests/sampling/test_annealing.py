import numpy as np
import pytest
from scipy import integrate, special, stats

from scenestats.errors import InputError
from scenestats.potentials import Potential
from scenestats.potentials.field import FieldEnergy
from scenestats.potentials.pooled import Pooled
from scenestats.sampling.annealing import bound_log_partition
from scenestats.sampling.modulation import run_modulated_chain

DERIVATIVES = np.float32([[[1, -1], [0, 0]], [[1, 0], [-1, 0]], [[1, 0], [0, 0]]])


class Quadratic(Potential):
    max_curvature = 1.0

    def compute_value(self, s):
        return s * s / 2

    def compute_derivative(self, s):
        return s


def assert_bounds_contain(energy, expected, tol=0.01, **options):
    rng = np.random.default_rng(0)
    lower, upper = bound_log_partition(energy, rng, tol=tol, max_temperatures=2000, **options)
    assert lower < expected < upper <= lower + tol


@pytest.mark.parametrize("side", [16, 40])
def test_gaussian_field_has_the_infinite_lattice_partition_function_at_any_size(side):
    squares = 2 - 2 * np.cos(np.linspace(0, 2 * np.pi, 200, endpoint=False))
    precisions = 2 * squares + 0.5 * squares[:, None] + 0.1
    energy = FieldEnergy(DERIVATIVES, np.float32([2, 0.5, 0.1]), Quadratic())
    expected = np.log(2 * np.pi / precisions).mean() / 2
    assert_bounds_contain(energy, expected, shape=(side, side, 4000 // side**2))


def test_colour_gaussian_field_has_its_closed_form():
    filters = np.random.default_rng(0).standard_normal((6, 3, 2, 2), np.float32)
    spectra = np.fft.fft2(filters, (64, 64)).T
    log_determinants = np.linalg.slogdet(spectra @ spectra.conj().mT + np.eye(3))[1]
    energy = FieldEnergy(filters, np.ones(6, np.float32), Quadratic(), precision=1)
    expected = (np.log(2 * np.pi) - log_determinants.mean() / 3) / 2
    assert_bounds_contain(energy, expected, shape=(3, 12, 12, 8))


def test_field_of_independent_heavy_tailed_pixels_matches_quadrature():
    energy = FieldEnergy(DERIVATIVES[2:], np.float32([1.2]), Pooled(np.float32([30])), 0.1)
    integral, _ = integrate.quad(
        lambda x: (1 + 30 * x * x) ** -1.2 * np.exp(-0.05 * x * x), -50, 50
    )
    assert_bounds_contain(energy, np.log(integral), tol=0.03, shape=(16, 16, 6))


def test_one_pool_of_a_patch_is_a_multivariate_student():
    filters = np.random.default_rng(0).standard_normal((6, 6, 1, 1), np.float32)
    energy = FieldEnergy(
        filters, np.full(6, 5 / 6, np.float32), Pooled(np.ones((6, 6), np.float32))
    )
    log_volume = 3 * np.log(np.pi) + special.gammaln(5 - 3) - special.gammaln(5)
    assert_bounds_contain(energy, (log_volume - np.linalg.slogdet(energy.rows)[1]) / 6)


def test_modulated_chain_samples_student_pixels():
    energy = FieldEnergy(DERIVATIVES[2:], np.float32([3]), Pooled(np.float32([20])))
    image = run_modulated_chain((60, 70), energy, np.random.default_rng(0))
    assert stats.kstest(image.ravel(), stats.t(5, scale=0.1).cdf).pvalue > 0.01
    with pytest.raises(InputError, match="at most 1,200,000 pixels"):
        run_modulated_chain((2000, 2000), energy, np.random.default_rng(0))
