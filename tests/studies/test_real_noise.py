import numpy as np
import pytest

from scenestats.datasets.registry import get_checksums
from scenestats.studies.common.sources import Source
from scenestats.studies.restoration.real_noise import (
    read_pairs,
    score_blind_methods,
    simulate_pairs,
)


@pytest.mark.parametrize(("name", "count"), [("cc15", 15), ("confocal", 2)])
def test_each_noisy_image_is_paired_with_its_smoother_reference(name, count, shared_data):
    checksums = get_checksums(name)
    pairs = list(
        read_pairs(Source(name, [shared_data / name / file for file in checksums], checksums))
    )
    assert len(pairs) == count
    for _, noisy, reference in pairs:
        assert np.corrcoef(noisy.ravel(), reference.ravel())[0, 1] > 0.8
        assert np.abs(np.diff(noisy, axis=0)).mean() > np.abs(np.diff(reference, axis=0)).mean()


def test_every_blind_method_reduces_photon_noise():
    scores = score_blind_methods(simulate_pairs(n=1, side=64))
    psnr = scores[scores["data"] == "simulated photon"].set_index("method")["psnr"]
    assert (psnr.drop("none") > psnr["none"] + 1).all()
