"""The objectives against finite differences, closed forms and each other."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import approx_fprime
from scipy.signal import correlate

from scenestats.objectives.score_matching import compute_field_objective, compute_patch_objective
from scenestats.potentials import LogCosh, StudentT

POTENTIALS = [LogCosh(), StudentT(3)]


def create_bank(rng, *shape):
    return rng.normal(size=shape) / np.prod(shape[1:]) ** 0.5, rng.uniform(0.5, 2, shape[0])


@pytest.mark.parametrize("potential", POTENTIALS)
@pytest.mark.parametrize(
    ("objective", "sample_shape", "bank_shape"),
    [
        (compute_field_objective, (2, 8, 11), (4, 3, 3)),
        (compute_field_objective, (2, 3, 6, 7), (2, 3, 3, 3)),
        (compute_patch_objective, (7, 9), (4, 9)),
        (compute_patch_objective, (600, 2), (150, 2)),
    ],
)
def test_gradients_match_finite_differences(objective, sample_shape, bank_shape, potential):
    rng = np.random.default_rng(0)
    (filters, weights), samples = create_bank(rng, *bank_shape), rng.laplace(size=sample_shape)
    _, filter_gradient, weight_gradient = objective(filters, weights, potential, samples)

    def compute_loss(filters, weights):
        return objective(filters.reshape(bank_shape), weights, potential, samples, gradient=False)[
            0
        ]

    expected = approx_fprime(filters.ravel(), lambda f: compute_loss(f, weights), 1e-7)
    np.testing.assert_allclose(filter_gradient.ravel(), expected, atol=1e-4)
    expected = approx_fprime(weights, lambda w: compute_loss(filters, w), 1e-7)
    np.testing.assert_allclose(weight_gradient, expected, atol=1e-4)


@given(
    size=st.integers(2, 4),
    centre=st.tuples(st.integers(1, 2), st.integers(1, 4), st.integers(1, 4)),
    potential=st.sampled_from(POTENTIALS),
)
def test_field_objective_follows_from_the_energy(size, centre, potential):
    rng, margin = np.random.default_rng(size), np.array([0, size - 1, size - 1])
    filters, weights = create_bank(rng, 3, centre[0], size, size)
    image = rng.normal(size=centre + 2 * margin)

    def compute_energy(image):
        responses = np.array([correlate(image, f, "valid", "direct")[0] for f in filters])
        return potential.compute_value(responses).sum((1, 2)) @ weights

    terms = []
    for index in np.ndindex(centre):
        step = np.zeros_like(image)
        step[tuple(index + margin)] = 1e-3
        plus, zero, minus = (compute_energy(image + sign * step) for sign in (1, 0, -1))
        terms.append(((plus - minus) / 2e-3) ** 2 / 2 - (plus - 2 * zero + minus) / 1e-6)
    loss = compute_field_objective(filters, weights, potential, image[None])[0]
    assert loss == pytest.approx(np.mean(terms), abs=1e-4)


def test_the_gaussian_limit_has_its_closed_form():
    """Tiny filters make log cosh quadratic: J = (½ tr(PCP) − tr P) / d for the precision P."""
    rng = np.random.default_rng(1)
    (filters, weights), patches = create_bank(rng, 12, 9), rng.normal(size=(500, 9))
    precision, moments = filters.T * weights @ filters, patches.T @ patches / 500
    expected = (np.trace(precision @ moments @ precision) / 2 - np.trace(precision)) / 9
    value = compute_patch_objective(filters * 1e-4, weights * 1e8, LogCosh(), patches)[0]
    assert value == pytest.approx(expected, rel=1e-6)


def test_an_mrf_is_the_overcomplete_ica_of_its_shifted_filters():
    rng = np.random.default_rng(2)
    (filters, weights), tiles = create_bank(rng, 4, 3, 3), rng.normal(size=(5, 7, 7))
    shifted = np.array(
        [
            np.pad(f, ((row, 4 - row), (column, 4 - column))).ravel()
            for f in filters
            for row, column in np.ndindex(5, 5)
        ]
    )
    weights25, patches = weights.repeat(25), tiles.reshape(5, 49)
    slopes = np.tanh(patches @ shifted.T)
    per_pixel = (slopes * weights25 @ shifted) ** 2 / 2 - (1 - slopes**2) * weights25 @ shifted**2
    assert compute_patch_objective(shifted, weights25, LogCosh(), patches)[0] == pytest.approx(
        per_pixel.mean()
    )
    centre = per_pixel.reshape(5, 7, 7)[:, 2:5, 2:5]
    assert compute_field_objective(filters, weights, LogCosh(), tiles)[0] == pytest.approx(
        centre.mean()
    )
