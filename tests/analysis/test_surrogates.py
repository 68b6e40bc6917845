import numpy as np
import pytest

from scenestats.analysis.gabors import render_gabor
from scenestats.analysis.moments import compute_offsets, measure_extent
from scenestats.analysis.surrogates import create_surrogates

SHAPE = {"x": 11.3, "y": 12.1, "length": 3, "width": 2, "frequency": 1.8, "orientation": 0.5}


def test_moments_recover_the_envelope():
    extent = measure_extent(render_gabor((24, 24), **SHAPE)[None], np.array([0.5]))
    assert list(extent.iloc[0]) == pytest.approx([3, 2], rel=0.03)


def test_surrogates_keep_support_and_spectrum_but_not_orientation():
    filters = np.tile(render_gabor((24, 24), **SHAPE), (60, 1, 1))
    surrogates = create_surrogates(filters, np.random.default_rng(0))
    distances = np.hypot(*compute_offsets(filters))
    rows, columns = 2 * np.pi * np.array(np.meshgrid(*[np.fft.fftfreq(24)] * 2, indexing="ij"))

    def summarise_bank(bank):
        power = abs(np.fft.fft2(bank)) ** 2
        mean_power, axes = power.mean(axis=0), np.exp(2j * np.arctan2(rows, columns))
        return (
            np.average(distances, weights=bank**2),
            np.average(np.hypot(rows, columns), weights=mean_power),
            abs(np.average(axes, weights=mean_power)),
        )

    original, surrogate = map(summarise_bank, (filters, surrogates))
    assert surrogate[:2] == pytest.approx(original[:2], rel=0.03)
    assert original[2] > 0.9 and surrogate[2] < 0.15
