import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn.base import clone

import scenestats as ss

Q = np.array([[2.0, 0.6, 0.0], [0.6, 1.0, -0.3], [0.0, -0.3, 0.5]])


def test_student_t_is_recovered_and_scored_as_scipy_does():
    x = stats.multivariate_t(shape=Q, df=4, seed=0).rvs(20_000)
    model = ss.GaussianScaleMixture(mixing="student", random_state=0).fit(x)
    assert model.dof_ == pytest.approx(4, rel=0.05)
    np.testing.assert_allclose(model.covariance_, Q, atol=0.06)
    density = stats.multivariate_t(shape=model.covariance_, df=model.dof_)
    np.testing.assert_allclose(model.score_samples(x), density.logpdf(x))
    assert model.score(model.sample(40_000)) == pytest.approx(-density.entropy(), abs=0.03)


def test_discrete_scales_are_recovered_and_scored_as_scipy_does():
    rng = np.random.default_rng(0)
    scales = rng.choice([2.0, 0.5], (20_000, 1), p=[0.2, 0.8])  # the mean square is 1
    x = scales * rng.multivariate_normal([0, 0, 0], Q, len(scales))
    model = ss.GaussianScaleMixture(n_scales=2, tol=1e-7, random_state=0).fit(x)
    for fitted in (model, clone(model).fit(model.sample(20_000))):
        np.testing.assert_allclose(fitted.scales_, [2, 0.5], rtol=0.04)
        np.testing.assert_allclose(fitted.weights_, [0.2, 0.8], atol=0.015)
        np.testing.assert_allclose(fitted.covariance_, Q, atol=0.12)
    parts = [stats.multivariate_normal(cov=s**2 * model.covariance_).pdf(x) for s in model.scales_]
    np.testing.assert_allclose(model.score_samples(x), np.log(model.weights_ @ parts))


@given(st.integers(0, 1000), st.integers(1, 6), st.sampled_from(["discrete", "student"]))
def test_likelihood_is_monotonic(seed, size, mixing):
    x = np.random.default_rng(seed).laplace(size=(200, size)) * 10.0 ** (seed % 9 - 4)
    model = ss.GaussianScaleMixture(mixing=mixing).fit(x)
    assert model.converged_ and np.diff(model.training_curve_[:, 1]).max() < 1e-6
    assert model.score(x) == pytest.approx(-model.training_curve_[-1, 1])


@pytest.mark.parametrize("mixing", ["discrete", "student"])
def test_exact_zeros_leave_a_model_that_can_be_saved(mixing, tmp_path):
    x = np.random.default_rng(0).laplace(size=(500, 3))
    x[:50] = 0
    model = ss.GaussianScaleMixture(mixing=mixing).fit(x)
    model.save(tmp_path / "model.npz")
    assert np.isfinite(model.score(x)) and ss.load(tmp_path / "model.npz").score(x) == model.score(
        x
    )


@pytest.mark.parametrize(
    ("x", "message"),
    [(np.ones((9, 2)), "linearly dependent"), ([[np.nan, 1]], "NaN"), ("photos/", "n_features")],
)
def test_invalid_responses_are_rejected(x, message):
    with pytest.raises(ss.InputError, match=message):
        ss.GaussianScaleMixture().fit(x)
