"""Learning h and Φ, and the time-series priors."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from scenestats.models.pools import compute_energy_covariances, compute_whittle_cost, learn_pools
from scenestats.models.variance_series import PRIORS, SeriesPrior, sample_energy_series
from scenestats.numerics import torus
from scenestats.sampling.bubbles import sample_bubbles


@given(st.integers(0, 1000))
def test_whittle_gradients_match_finite_differences(seed):
    rng = np.random.default_rng(seed)
    covariances = compute_energy_covariances(rng.laplace(size=(30, 6, 5)))
    point = [rng.random((5, 5)), rng.random(3), 0.5]
    steps = [rng.standard_normal(np.shape(part)) for part in point]

    def compute_cost(step_size):
        return compute_whittle_cost(
            *(p + step_size * s for p, s in zip(point, steps, strict=True)), covariances
        )

    derivative = sum(np.sum(g * s) for g, s in zip(compute_cost(0)[1:], steps, strict=True))
    assert derivative == pytest.approx(
        (compute_cost(1e-6)[0] - compute_cost(-1e-6)[0]) / 2e-6, abs=1e-5
    )


@pytest.mark.parametrize("topography", [0, 1e-3])
@pytest.mark.parametrize("phi", [[0, 1 / 4, 1 / 2, 1 / 4, 0], [0, 0, 1, 0, 0]])
def test_planted_pools_are_recovered(topography, phi):
    row = sum(np.roll(np.eye(6), shift, axis=1) for shift in (-1, 0, 1)) / 3
    h = np.kron(np.eye(6), row)  # along rows only, which the prior does not suggest
    x = sample_bubbles(h, np.array(phi), 60_000, np.random.default_rng(0), shape=0.2)[1]
    pools = learn_pools(x.reshape(-1, 12, 36), window=5, topography=topography)
    assert np.corrcoef(pools.h.ravel(), h.ravel())[0, 1] > 0.85
    np.testing.assert_allclose(pools.phi, phi, atol=0.05)


def test_without_the_prior_the_order_of_units_does_not_matter():
    rng = np.random.default_rng(0)
    x = sample_bubbles(torus.create_neighbourhoods(25, 3), np.ones(1), 60_000, rng, shape=0.1)[1]
    order = rng.permutation(25)
    plain, permuted = (learn_pools(r.reshape(-1, 6, 25), window=3).h for r in (x, x[:, order]))
    np.testing.assert_allclose(
        (plain @ plain.T)[np.ix_(order, order)], permuted @ permuted.T, atol=0.02
    )


def simulate_series(kind, n, rng):
    """Responses (n, 8, 1) from one of the priors, and the true log density of the last four."""
    s, v = np.ones((30, n)), np.ones((30, n))
    for t in range(3, 30):
        if kind == "moving average":
            v[t] = 0.1 + 0.1 * s[t - 1] ** 2 + 0.5 * s[t - 3] ** 2
        else:
            v[t] = np.exp(0.2 + 0.4 * np.log(v[t - 1]) + 0.5 * np.log(0.05 + s[t - 1] ** 2))
        s[t] = np.sqrt(v[t]) * rng.standard_t(8, n)
    return s[-8:].T[:, :, None], stats.t(8, scale=np.sqrt(v[-4:])).logpdf(s[-4:]).mean()


@pytest.mark.parametrize("kind", ["moving average", "autoregression"])
def test_true_prior_has_the_highest_and_the_true_likelihood(kind):
    rng = np.random.default_rng(0)
    train = sample_energy_series(simulate_series(kind, 4000, rng)[0], np.eye(1), 4000, rng)
    held_out, truth = simulate_series(kind, 4000, rng)
    held_out = np.stack([held_out[:, :, 0].T ** 2] * 2)
    scores = {name: SeriesPrior.fit(name, train).score(held_out) for name in PRIORS}
    assert max(scores, key=scores.get) == kind
    assert scores[kind] == pytest.approx(truth, abs=0.005)
