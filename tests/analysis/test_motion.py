import numpy as np
import pytest

import scenestats as ss
from scenestats.analysis.gabors import render_gabor

FREQUENCY = 1.3


def create_drifting_gabor(direction, speed, frame_count=12):
    """A Gabor whose bars move ``speed`` pixels a frame towards ``direction``."""
    shape = {"x": 7.5, "y": 7.5, "length": 3, "width": 3, "frequency": FREQUENCY}
    window = np.hanning(frame_count + 2)[1:-1]
    return np.array(
        [
            gain
            * render_gabor((16, 16), **shape, orientation=direction, phase=-FREQUENCY * speed * t)
            for t, gain in enumerate(window)
        ]
    )


@pytest.mark.parametrize("speed", [0.5, 1.0, 1.9])
def test_drifting_gabors_have_their_direction_and_speed(speed):
    directions = np.arange(0.1, 2 * np.pi, np.pi / 4)
    table = ss.fit_gabors([create_drifting_gabor(direction, speed) for direction in directions])
    np.testing.assert_allclose(table["direction"], directions, atol=0.01)
    np.testing.assert_allclose(table["speed"], speed, rtol=0.01)
    np.testing.assert_allclose(table["temporal_frequency"], FREQUENCY * speed, rtol=0.01)
    np.testing.assert_allclose(table["orientation"], directions % np.pi, atol=0.01)
    assert table["direction_index"].min() > 0.9


@pytest.mark.parametrize(("axis", "shift", "direction"), [(1, 1, 0), (0, 1, 1), (1, -1, 2)])
def test_direction_follows_the_displacement_of_the_pixels(axis, shift, direction):
    frame = create_drifting_gabor(np.pi / 2 * (axis == 0), 0)[5]
    movie = [np.roll(frame, shift * t, axis) for t in range(-2, 3)]
    tuning = ss.measure_motion_tuning([movie]).iloc[0]
    assert np.cos(tuning["direction"] - direction * np.pi / 2) == pytest.approx(1, abs=1e-3)
    assert tuning["speed"] == pytest.approx(1, rel=0.01)


@pytest.mark.parametrize(("opposite_gain", "expected"), [(1, 0), (0.5, 1 / 3), (0.25, 0.6)])
def test_direction_index_of_counterphase_mixtures(opposite_gain, expected):
    movie = create_drifting_gabor(0.7, 1) + opposite_gain * create_drifting_gabor(0.7, -1)
    tuning = ss.measure_motion_tuning([movie]).iloc[0]
    assert tuning["direction_index"] == pytest.approx(expected, abs=0.01)
    assert tuning["speed"] == pytest.approx(1, rel=0.02)


def test_static_uniform_and_empty_filters_are_not_selective():
    static = create_drifting_gabor(0.7, 0)
    flicker = np.ones_like(static) * np.cos(np.arange(12))[:, None, None]
    table = ss.measure_motion_tuning([static, flicker, 0 * static])
    np.testing.assert_allclose(table["speed"], [0, np.nan, np.nan], atol=0.01)
    np.testing.assert_allclose(table["direction_index"], [0, 0, np.nan], atol=0.01)


def test_offset_does_not_change_the_tuning():
    movie = create_drifting_gabor(0.7, 1)
    table = ss.measure_motion_tuning([movie, movie + 5])
    np.testing.assert_allclose(table.iloc[0], table.iloc[1], atol=1e-6)


def test_spatial_filters_raise_input_error():
    with pytest.raises(ss.InputError, match="n_frames"):
        ss.measure_motion_tuning(np.ones((5, 4, 4)))
