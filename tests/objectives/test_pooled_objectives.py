import numpy as np
import pytest

from scenestats.objectives.contrastive import compute_mean_energy, extract_valid_patches
from scenestats.objectives.score_matching import compute_field_objective
from scenestats.objectives.sliced_score_matching import compute_sliced_objective
from scenestats.potentials import StudentT
from scenestats.potentials.field import FieldEnergy, as_batch
from scenestats.potentials.pooled import Pooled


@pytest.fixture(
    params=[((3, 3), (4, 4)), ((3, 2, 2), (4,)), ((6, 1, 1), (4, 4))],
    ids=["pooled field", "student colour field", "pooled patch"],
)
def problem(request):
    (filter_shape, gain_shape), rng = request.param, np.random.default_rng(0)
    energy = FieldEnergy(
        rng.normal(size=(4, *filter_shape)), rng.random(4), Pooled(rng.random(gain_shape)), 0.3
    )
    sides = (1, 1) if filter_shape[-1] == 1 else (7, 9)
    return energy, rng.normal(size=(5, *filter_shape[:-2], *sides))


def test_energy_gradient_matches_finite_differences_for_each_image(problem):
    energy, tiles = problem
    batch = as_batch(tiles)
    step = 1e-6 * np.random.default_rng(1).normal(size=batch.shape)
    expected = (energy.compute_values(batch + step) - energy.compute_values(batch - step)) / 2
    gradients = energy.compute_gradients(batch)
    np.testing.assert_allclose((gradients * step).reshape(-1, 5).sum(0), expected, rtol=1e-5)
    np.testing.assert_allclose(gradients[..., 2], energy.compute_gradient(tiles[2]))


@pytest.mark.parametrize("objective", ["sliced", "mean energy"])
def test_parameter_gradients_match_finite_differences(problem, objective):
    energy, tiles = problem

    def evaluate(filters, weights, gains, precision):
        changed = FieldEnergy(filters, weights, Pooled(gains), precision)
        if objective == "sliced":
            return compute_sliced_objective(changed, tiles, np.random.default_rng(0))
        return compute_mean_energy(changed, extract_valid_patches(tiles, filters.shape[-1]))

    parameters = {"filters": energy.filters, "weights": energy.weights}
    parameters |= {"gains": energy.potential.gains, "precision": energy.precision}
    loss, rng = evaluate(**parameters), np.random.default_rng(1)
    for name in list(parameters)[: 3 if objective == "sliced" else 4]:  # it keeps ε fixed
        step = 1e-6 * rng.normal(size=np.shape(parameters[name]))
        after, before = (
            evaluate(**parameters | {name: parameters[name] + s}) for s in (step, -step)
        )
        expected = (after.value - before.value) / 2
        assert np.vdot(getattr(loss, name), step) == pytest.approx(expected, rel=1e-4)


def test_sliced_objective_is_unbiased_for_the_exact_one():
    rng = np.random.default_rng(0)
    filters, weights, tiles = (
        rng.normal(size=(4, 3, 3)) / 3,
        rng.random(4),
        rng.normal(size=(9, 12, 12)),
    )
    expected = compute_field_objective(filters, weights, StudentT(1), tiles)[0]
    energy = FieldEnergy(filters, weights, Pooled(np.eye(4)))
    values = [
        compute_sliced_objective(energy, tiles, rng, gradient=False).value for _ in range(100)
    ]
    assert np.mean(values) == pytest.approx(expected, abs=3 * np.std(values) / 10)
    assert np.std(values) < 0.1


def test_curvature_bound_dominates_the_hessian():
    rng = np.random.default_rng(0)
    potential, weights = Pooled(rng.random((4, 4))), rng.random(4)
    s, direction = rng.normal(size=(2, 4, 2000))
    s *= rng.lognormal(-1, 2, 2000)
    curvatures = weights @ potential.compute_directional_curvature(s, direction)
    ratios = curvatures / (potential.compute_curvature_bounds(weights) @ direction**2)
    assert 0.99 < ratios.max() <= 1
