import numpy as np
import pandas as pd
import pytest
from scipy.io import loadmat

from scenestats.analysis import physiology
from scenestats.analysis.gabors import fit_gabors, render_gabor
from scenestats.studies.mrf.physiology import compare_with_cells

OCTAVES, DEGREES, ASPECT, HALF_WIDTH = physiology.MEASURES


def test_bandwidth_follows_van_haterens_definition():
    # By that definition, 1.5 octaves and an aspect ratio of 1.5 imply about 37°.
    width = np.sqrt(2 * np.log(2)) * (2**1.5 + 1) / (2**1.5 - 1)
    shape = {"length": 1.5 * width, "width": width, "frequency": 1, "orientation": 0.4}
    tuning = physiology.measure_tuning(fit_gabors(render_gabor((32, 32), x=15, y=16, **shape)))
    assert list(tuning[[OCTAVES, DEGREES, ASPECT]].iloc[0]) == pytest.approx([1.5, 37, 1.5], 0.02)


def test_half_width_is_limited_by_the_smoothing_and_can_be_unbounded():
    gabors = pd.DataFrame({"nx": [5, 0.05], "ny": [50, 0.05], "octaves": [0.1, np.nan]})
    sharp, flat = physiology.measure_tuning(gabors).to_dict("records")
    window_half_width = 27 / np.pi * np.arccos(np.sqrt(2) - 1)
    assert sharp[HALF_WIDTH] == pytest.approx(window_half_width, abs=0.3)
    assert flat[OCTAVES] == flat[DEGREES] == flat[HALF_WIDTH] == np.inf
    assert physiology.compute_histogram(DEGREES, [5, np.inf])[[0, -1]].tolist() == [50, 50]


def test_distance_is_the_shift_between_populations():
    fields = pd.DataFrame({"nx": 0.3, "ny": 0.45, "octaves": [1.1, 1.1, 1.5, 1.5], "r2": 1})
    fields = fields.assign(model=["a", "a", "b", "b"], seed=[0, 1, 0, 1], frequency=1)
    published = {
        (measure, physiology.CELLS): physiology.compute_histogram(measure, values[:1])
        for measure, values in physiology.measure_tuning(fields).items()
    }
    table = compare_with_cells(fields, published, 0.7)["physiology"]
    distances = table.set_index(["measure", "population"])["distance"]
    assert distances[distances > 0].to_dict() == pytest.approx({(OCTAVES, "b"): 0.4})


def test_public_histograms_match_the_bins(shared_data):
    directory = shared_data / "physiology"
    histograms = physiology.read_histograms(directory.iterdir())
    assert [heights.sum() for heights in histograms.values()] == pytest.approx([100] * 7)
    variables = loadmat(directory / "naturalData.vanHaterenPaper.mat")
    for measure in (OCTAVES, DEGREES, ASPECT):
        centres = variables[f"{physiology.MEASURES[measure][0]}_natural"][:, 0]
        assert physiology.get_bin_centres(measure) == pytest.approx(centres, abs=0.025)
