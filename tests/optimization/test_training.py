import numpy as np
import pytest

from scenestats.optimization.accelerated import minimise_accelerated
from scenestats.optimization.training import AdamConfig, Checkpoint, minimise_loss

TARGET = np.array([1.0, -2.0, 3.0])


def run_training(checkpoint=None, interrupt_at=None):
    x, steps = np.zeros(3), []

    def compute_gradients(step):
        if step == interrupt_at:
            raise KeyboardInterrupt
        steps.append(step)
        return {"x": x - TARGET + 0.02 * np.random.default_rng(step).normal(size=3)}

    config = AdamConfig(learning_rate=0.1, max_steps=5000, tol=1e-3, check_interval=10)
    result = minimise_loss(
        {"x": x},
        compute_gradients,
        lambda: 1 + np.sum((x - TARGET) ** 2),
        config,
        checkpoint=checkpoint,
    )
    return x, result, steps


def test_training_stops_early_at_the_minimum():
    x, result, steps = run_training()
    np.testing.assert_allclose(x, TARGET, atol=0.05)
    assert result.converged and result.curve[-1, 0] == len(steps) < 500


@pytest.mark.parametrize("fraction", [0.3, 0.9])
def test_resumed_run_equals_uninterrupted_run(fraction, tmp_path):
    expected_x, expected, steps = run_training()
    checkpoint, step = Checkpoint(tmp_path / "state.npz", "key"), int(fraction * len(steps))
    with pytest.raises(KeyboardInterrupt):
        run_training(checkpoint, step)
    x, result, resumed_steps = run_training(checkpoint)
    assert resumed_steps[0] == step - step % 10
    np.testing.assert_array_equal(x, expected_x)
    np.testing.assert_array_equal(result.curve, expected.curve)
    assert run_training(checkpoint._replace(key="other"))[2] == steps


def test_accelerated_gradient_meets_its_convergence_bound():
    curvatures, start = np.geomspace(1e-4, 1, 50), np.ones(50)
    x = minimise_accelerated(start, lambda y, step: y - curvatures * y, 200)
    assert curvatures @ x**2 / 2 <= 2 * (start @ start) / 201**2
    assert curvatures @ (1 - curvatures) ** 400 / 2 > 2 * (start @ start) / 201**2
