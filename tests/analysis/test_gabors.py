import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import approx_fprime

import scenestats as ss
from scenestats.analysis import gabor_solver
from scenestats.analysis.gabors import render_gabor

PARAMETER_NAMES = ["x", "y", "length", "width", "frequency", "orientation", "phase", "amplitude"]
DEFAULT_PARAMETERS = dict(
    zip(PARAMETER_NAMES, [5.3, 6.1, 2.5, 1.5, 1.6, 0.7, 0.5, 2.0], strict=True)
)


def compute_angle_error(first, second):
    return np.abs((first - second + np.pi / 2) % np.pi - np.pi / 2)


def sample_gabors(rng, n, width, frequency):
    low = [4, 4, width[0], width[0], frequency[0], 0, -np.pi, 0.5]
    high = [7, 7, 1.5 * width[1], width[1], frequency[1], np.pi, np.pi, 2]
    expected = pd.DataFrame(rng.uniform(low, high, (n, 8)), columns=PARAMETER_NAMES)
    return expected, np.array(
        [render_gabor((12, 12), **row) for row in expected.to_dict("records")]
    )


def test_known_gabors_are_recovered_in_noise():
    rng = np.random.default_rng(0)
    expected, bank = sample_gabors(rng, 100, (1.3, 2.2), (1.2, 2.6))
    fits = ss.fit_gabors(bank + 0.02 * rng.normal(size=bank.shape))
    np.testing.assert_allclose(fits[PARAMETER_NAMES[:5]], expected[PARAMETER_NAMES[:5]], rtol=0.12)
    assert compute_angle_error(fits["orientation"], expected["orientation"]).max() < 0.05


def test_frequency_of_small_gabors_is_recovered():
    rng = np.random.default_rng(1)
    expected, bank = sample_gabors(rng, 200, (0.7, 1.0), (1.6, 2.8))
    fits = ss.fit_gabors(bank + 0.005 * rng.normal(size=bank.shape))
    assert (np.abs(fits["frequency"] / expected["frequency"] - 1) < 0.15).mean() > 0.95


def test_gaussian_derivative_is_fitted_at_its_spectral_peak():
    derivative = render_gabor(
        (12, 12), **DEFAULT_PARAMETERS | {"width": 0.7, "frequency": 0.01, "phase": np.pi / 2}
    )
    fit = ss.fit_gabors(derivative).iloc[0]
    assert fit["status"] == "broad" and fit["r2"] > 0.99
    assert fit["frequency"] == pytest.approx(fit["peak_frequency"], rel=0.25)


@given(seed=st.integers(0, 1000), shape=st.tuples(st.integers(3, 9), st.integers(3, 9)))
def test_fit_is_below_nyquist_and_rendering_reproduces_r2(seed, shape):
    target = np.random.default_rng(seed).laplace(size=shape) ** 3
    fit = ss.fit_gabors(target).iloc[0]
    if fit["status"] != "blob":
        assert 0 <= fit["orientation"] < np.pi and fit["amplitude"] >= 0
        wave = fit["frequency"] * np.exp(1j * fit["orientation"])
        assert max(abs(wave.real), abs(wave.imag)) <= np.pi + 1e-4
        error = np.mean((render_gabor(shape, **fit[PARAMETER_NAMES]) - target) ** 2)
        assert 1 - error / target.var() == pytest.approx(fit["r2"], abs=0.01)


@pytest.mark.parametrize(
    "overrides",
    [
        {"orientation": 0},
        {"orientation": np.pi / 2},
        {"x": 0, "y": 11},
        {"orientation": 0, "frequency": np.pi, "x": 5, "phase": 0},
        {"amplitude": 1e-30},
    ],
)
def test_boundary_parameters_are_recovered(overrides):
    expected = DEFAULT_PARAMETERS | overrides
    fit = ss.fit_gabors(render_gabor((12, 12), **expected)).iloc[0]
    assert fit["r2"] > 0.999
    assert fit["frequency"] == pytest.approx(expected["frequency"], rel=0.03)
    assert compute_angle_error(fit["orientation"], expected["orientation"]) < 0.02


def test_invalid_filter_does_not_affect_other_fits():
    good, blob = (
        render_gabor((12, 12), **DEFAULT_PARAMETERS),
        render_gabor((12, 12), **DEFAULT_PARAMETERS | {"frequency": 0}),
    )
    fits = ss.fit_gabors(np.array([0 * good, good, np.nan * good, blob]))
    assert list(fits["status"]) == ["empty", "ok", "empty", "blob"]
    np.testing.assert_allclose(
        fits.loc[1, PARAMETER_NAMES].astype(float), list(DEFAULT_PARAMETERS.values()), atol=1e-3
    )
    assert fits["frequency"].drop(1).isna().all()


def test_bandwidths_match_the_spectrum():
    patch = render_gabor((41, 41), x=20, y=20, length=4, width=3, frequency=1.5, orientation=0)
    fit = ss.fit_gabors(patch).iloc[0]
    spectrum = np.abs(np.fft.rfft2(patch, (1024, 1024)))
    across = np.flatnonzero(spectrum[0] > spectrum.max() / 2)
    assert fit["octaves"] == pytest.approx(np.log2(across[-1] / across[0]), rel=0.03)
    down = np.count_nonzero(spectrum[:, spectrum[0].argmax()] > spectrum.max() / 2) / 2
    assert fit["degrees"] == pytest.approx(
        2 * np.degrees(np.arctan(down / across.mean())), rel=0.03
    )


@pytest.mark.parametrize("log_frequency", [0.3, -0.8, 1.4])  # feasible, then each violation
def test_the_jacobian_matches_finite_differences(log_frequency):
    target = render_gabor((6, 7), **DEFAULT_PARAMETERS).astype(np.float32).reshape(1, -1)
    start = np.array([3, 2.5, 0.3, 0.6, log_frequency, 0.4, 0.5, -0.3])

    def compute_system(parameters):
        return gabor_solver._compute_normal_equations(parameters[None], target, (6, 7))[0].astype(
            float
        )

    numeric = approx_fprime(start, lambda parameters: compute_system(parameters)[8, 8] / 2, 1e-3)
    np.testing.assert_allclose(compute_system(start)[:8, 8], numeric, atol=0.02)


@pytest.mark.parametrize("size", [12, 24, 64])
@pytest.mark.parametrize(("gain", "baseline"), [(1, 0.2), (1, -0.03), (60, 128), (1, 1e6)])
def test_baseline_is_recovered_with_the_other_parameters(size, gain, baseline):
    gabor = gain * render_gabor((size, size), **DEFAULT_PARAMETERS)
    fit = ss.fit_gabors(gabor[None] + baseline).iloc[0]
    expected = DEFAULT_PARAMETERS | {"amplitude": 2 * gain}
    assert fit[PARAMETER_NAMES].to_dict() == pytest.approx(expected, abs=0.01 * gain)
    assert fit["baseline"] == pytest.approx(baseline, abs=1e-3 * gain)
    assert fit["peak_frequency"] == pytest.approx(expected["frequency"], rel=0.1)
    assert fit["r2"] > 0.999 and fit["status"] == "ok"


def test_baseline_is_fitted_in_noise_only_where_there_is_one():
    rng = np.random.default_rng(0)
    expected, bank = sample_gabors(rng, 60, (1.3, 2.2), (1.2, 2.6))
    bank = bank / expected["amplitude"].to_numpy()[:, None, None] + rng.normal(0, 0.05, bank.shape)
    assert (ss.fit_gabors(bank)["baseline"] == 0).all()
    fits = ss.fit_gabors(bank + 0.1)
    np.testing.assert_allclose(fits["baseline"], 0.1, atol=0.02)
    np.testing.assert_allclose(fits["frequency"], expected["frequency"], rtol=0.1)


def test_baseline_does_not_change_fits_of_zero_mean_filters():
    bank = np.random.default_rng(0).laplace(size=(30, 8, 8)) ** 3
    bank -= bank.mean((1, 2), keepdims=True)
    pd.testing.assert_frame_equal(ss.fit_gabors(bank), ss.fit_gabors(bank, fit_baseline=False))


def test_nx_and_ny_are_the_envelope_in_cycles():
    overrides = {"width": 2, "length": 3, "frequency": 2 * np.pi / 5}
    fit = ss.fit_gabors(render_gabor((12, 12), **DEFAULT_PARAMETERS | overrides)).iloc[0]
    assert (fit["nx"], fit["ny"]) == pytest.approx((2 / 5, 3 / 5), abs=1e-3)
