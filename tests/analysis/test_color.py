import numpy as np
import pytest

import scenestats as ss
from scenestats.analysis.gabors import render_gabor

SHAPE = {"x": 5.5, "y": 5.5, "length": 2.5, "width": 2, "frequency": 1.2, "orientation": 0.6}
EVEN, ODD = (render_gabor((12, 12), **SHAPE, phase=phase)[..., None] for phase in (0, np.pi / 2))


@pytest.mark.parametrize(
    ("rgb", "shares", "hue", "color_class"),
    [
        ((-1, -1, -1), (1, 0, 0), np.nan, "achromatic"),
        ((1.01, -1, 0), (0, 1, 0), 0, "red_green"),
        ((1, 1, -2), (0, 0, 1), np.pi / 2, "blue_yellow"),
        ((1, 0, 0), (1 / 3, 1 / 2, 1 / 6), 5 * np.pi / 6, "red_green"),
    ],
)
def test_planted_color_direction_is_recovered(rgb, shares, hue, color_class):
    fit = ss.fit_gabors([EVEN * rgb]).iloc[0]
    direction = fit[["red", "green", "blue"]].to_numpy(float)
    assert abs(direction @ rgb) == pytest.approx(np.linalg.norm(rgb))
    assert direction[np.abs(direction).argmax()] > 0
    assert list(fit.filter(like="_share")) == pytest.approx(shares, abs=1e-3)
    assert np.sin(fit["hue"]) == pytest.approx(np.sin(hue), abs=0.01, nan_ok=True)
    assert np.sin(2 * fit["hue"]) == pytest.approx(np.sin(2 * hue), abs=0.01, nan_ok=True)
    assert (fit["color_class"], fit["color_separability"]) == (color_class, pytest.approx(1))
    assert fit[list(SHAPE)].to_dict() == pytest.approx(SHAPE, abs=0.01)


def test_two_orthogonal_patterns_split_the_energy():
    luminance = 2 * EVEN / np.linalg.norm(EVEN) * np.ones(3) / np.sqrt(3)
    chroma = ODD / np.linalg.norm(ODD) * np.array([1, -1, 0]) / np.sqrt(2)
    tuning = ss.measure_color_tuning([luminance + chroma]).iloc[0]
    assert (tuning["achromatic_share"], tuning["color_separability"]) == pytest.approx((0.8, 0.8))


def test_zero_and_nan_filters_have_no_tuning():
    table = ss.fit_gabors([EVEN * (0, 0, 0), EVEN * (1, np.nan, 1), EVEN * (1, 1, 1)])
    assert list(table["status"]) == ["empty", "empty", "ok"]
    assert list(table["achromatic_share"].isna()) == [True, True, False]


def test_grey_filters_raise_input_error():
    with pytest.raises(ss.InputError, match="color=True"):
        ss.measure_color_tuning(np.ones((5, 4, 4)))
