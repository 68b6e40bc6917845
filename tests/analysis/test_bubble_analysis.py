"""Dependence, energy correlations, topography and complex cells, each on a known answer."""

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, signal, stats

from scenestats.analysis import complex_cells, dependencies, energies, filter_pairs, topography
from scenestats.analysis.gabors import fit_gabors, render_gabor
from scenestats.errors import InputError


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def test_a_correlated_gaussian_pair_has_no_further_dependence(rng):
    actual = dependencies.measure_dependence(
        rng.multivariate_normal([0, 0], [[1, 0.8], [0.8, 1]], 40_000), rng
    )
    bias = 15**2 / (2 * 40_000 * np.log(2))
    assert actual["correlation"] == pytest.approx(0.8, abs=0.01)
    assert abs(actual["energy_correlation"]) < 0.02
    assert [actual["information"], actual["shuffled"]] == pytest.approx([bias, bias], rel=0.3)


def test_shared_scale_gives_known_dependence_and_conditional_variance(rng):
    distribution = stats.multivariate_t(shape=np.eye(2), df=12, seed=0)
    actual = dependencies.measure_dependence(distribution.rvs(400_000), rng)
    assert actual["energy_correlation"] == pytest.approx(1 / 11, abs=0.015)
    assert actual["information"] > 4 * actual["shuffled"]
    counts = dependencies.compute_joint_histogram(distribution.rvs(100_000))
    conditional_variance = np.linspace(-3, 3, 31) ** 2 @ counts / counts.sum(axis=0)
    assert min(conditional_variance[2], conditional_variance[-3]) > 1.2 * conditional_variance[15]


def test_mixture_gain_equals_mutual_information(rng):
    distribution = stats.multivariate_t(shape=np.eye(3), df=3, seed=0)
    information = (stats.t(3).entropy() - distribution.entropy() / 3) / np.log(2)
    gains = dependencies.compute_mixture_gains(distribution.rvs(8000), distribution.rvs(8000))
    assert [gains["student"], gains["discrete"]] == pytest.approx([information] * 2, abs=0.015)
    assert max(dependencies.compute_mixture_gains(*rng.laplace(size=(2, 4000, 3))).values()) < 0


def test_the_most_dependent_filters_are_those_that_share_a_scale(rng):
    responses = rng.standard_normal((5000, 8))
    responses[:, [1, 4, 6]] *= rng.exponential(size=(5000, 1))
    assert set(dependencies.select_most_dependent(responses, 3)) == {1, 4, 6}


def test_steerable_pairs_are_shifted_and_rotated_as_named():
    pairs = filter_pairs.create_steerable_pairs()
    for name, shift, angle in [
        ("shifted 3 px", 3, 0),
        ("shifted 11 px", 11, 0),
        ("rotated 90°", 0, 90),
    ]:
        first, second = fit_gabors(pairs[name]).itertuples()
        assert second.x - first.x == pytest.approx(shift, abs=0.05)
        assert np.sin(second.orientation - first.orientation) ** 2 == pytest.approx(
            angle / 90, abs=1e-3
        )


def test_gammatones_peak_at_their_carriers_and_skip_silence(rng):
    sound = np.r_[rng.standard_normal(80_000), np.zeros(40_000)]
    responses = filter_pairs.compute_gammatone_responses(sound, 8000)
    frequencies, power = signal.welch(responses, 8000, axis=0)
    np.testing.assert_allclose(frequencies[power.argmax(axis=0)], filter_pairs.CARRIERS, rtol=0.05)
    assert len(responses) == pytest.approx(80_000, abs=400)
    with pytest.raises(InputError, match="not silent"):
        filter_pairs.compute_gammatone_responses(np.zeros(9000), 8000)


def test_surrogate_preserves_covariances_and_has_gaussian_energy_correlations(rng):
    gaussian = signal.lfilter([1], [1, -0.7], rng.standard_normal((8000, 24, 4)), axis=1)[:, -4:]
    real = gaussian * rng.exponential(size=(8000, 1, 1)) ** 0.5
    null = energies.randomise_phases(real, rng)
    np.testing.assert_allclose(*(np.cov(r.reshape(8000, -1).T) for r in (real, null)), atol=1e-9)
    expected = 0.7 ** (2 * np.arange(1, 4))
    np.testing.assert_allclose(energies.correlate_over_lags(null), expected, atol=0.03)
    np.testing.assert_allclose(
        energies.correlate_over_lags(real), (1 + 4 * expected) / 5, atol=0.05
    )


def test_energy_correlations_are_grouped_by_the_distance_between_centres(rng):
    filters = np.zeros((3, 8, 8))
    filters[[0, 1, 2], [0, 0, 4], [0, 1, 3]] = 1
    responses = rng.standard_normal((20_000, 1, 3))
    responses[:, :, 1] = responses[:, :, 0]
    curve = energies.correlate_over_distances(responses, energies.compute_centre_distances(filters))
    assert curve.to_dict() == pytest.approx({1: 1, 4: 0, 5: 0}, abs=0.03)


def test_smoothness_distinguishes_ordered_from_shuffled_map(rng):
    row, column = np.divmod(np.arange(144), 12) * np.array(np.pi / 6)
    frequency = 3 + np.cos(row) + np.cos(column)
    ordered = pd.DataFrame(
        {
            "orientation": row / 2,
            "x": np.cos(column),
            "y": np.sin(row),
            "phase": rng.uniform(-3, 3, 144),
        }
    ).assign(frequency=frequency, peak_frequency=frequency)
    actual = topography.measure_smoothness(ordered)
    expected = (2 + 6 * np.cos(np.pi / 6)) / 8
    assert [actual[key] for key in ("orientation", "x", "y")] == pytest.approx([expected] * 3)
    assert actual["low_cluster"] > 0.6 and abs(actual["phase"]) < 0.15
    shuffled = (
        ordered.sample(frac=1, random_state=1).reset_index(drop=True).assign(peak_frequency=1)
    )
    assert np.abs(list(topography.measure_smoothness(shuffled).values())).max() < 0.15


def test_gratings_and_noise_are_not_simple_cells(rng):
    shape = {"x": 8, "y": 7, "frequency": 1.2, "orientation": 1}
    bank = [render_gabor((16, 16), length=s, width=s, **shape) for s in (2, 100)]
    assert (
        topography.measure_simple_cells(fit_gabors([*bank, *rng.normal(size=(2, 16, 16))]), 16)
        == 0.25
    )


def test_amari_error_spans_zero_to_one():
    assert topography.compute_amari_error(np.eye(4)[::-1] * [1, -2, 3, 4]) == 0
    assert topography.compute_amari_error(np.ones((4, 4))) == 1


def test_inferred_scales_match_scipy_optimum(rng):
    s, h, phi = rng.normal(0, 3, (6, 3)), rng.random((3, 3)), np.array([0.2, 0.5, 0.3])

    def compute_variances(u):
        return sum(w * np.roll(u.reshape(6, 3), k - 1, 0) for k, w in enumerate(phi)) @ h.T + 1e-3

    optimum = optimize.minimize(
        lambda u: np.sum(s**2 / compute_variances(u) + np.log(compute_variances(u))) / 2 + u.sum(),
        np.ones(18),
        bounds=[(0, None)] * 18,
    )
    actual = complex_cells.infer_scales(s, h, phi, steps=3000)
    np.testing.assert_allclose(actual, np.sqrt(compute_variances(optimum.x)), rtol=0.01)


def test_only_pooling_a_quadrature_pair_removes_the_second_harmonic(rng):
    shape = {"x": 7.5, "y": 7.5, "length": 2.5, "width": 2.5, "frequency": 1.3}
    fields = np.array(
        [
            render_gabor((16, 16), orientation=o, phase=p, **shape)
            for o in (0, np.pi / 2)
            for p in (0, np.pi / 2)
        ]
    )

    def compute_median_tuning(h):
        cells = complex_cells.probe_cells(fields, h, np.ones(1), rng)
        return {kind: complex_cells.measure_cell_tuning(c).median() for kind, c in cells.items()}

    paired, crossed = (
        compute_median_tuning(np.kron(np.eye(2), np.ones((2, 2)))),
        compute_median_tuning(np.kron(np.ones((2, 2)), np.eye(2))),
    )
    assert paired["simple"]["F1/F0"] == pytest.approx(np.pi / 2, abs=0.02)
    assert paired["rectified"]["F2/F0"] == pytest.approx(2 / 3, abs=0.02)
    assert paired["energy model"]["F2/F0"] < 0.02 and paired["λ"]["F2/F0"] < 0.02
    assert crossed["λ"]["F2/F0"] > 0.3
    assert paired["λ"]["selectivity"] > 0.5 > crossed["λ"]["selectivity"]
