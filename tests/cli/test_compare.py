"""``scenestats compare``, and ``fit --subset``, which makes its runs."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image

import scenestats as ss

pytestmark = pytest.mark.filterwarnings("ignore::scenestats.ConvergenceWarning")
PUBLISHED_MODELS = Path(__file__).parents[2] / "results/published/models"


def test_compare_matches_the_library_for_arrays_and_tables(run_command):
    groups = {
        label: np.split(ss.load(PUBLISHED_MODELS / f"{name}_8.npz").filters_[:60], 3)
        for label, name in (("@ica", "ica"), ("mrf", "mrf"))
    }
    for index, (ica, mrf) in enumerate(zip(*groups.values(), strict=True)):
        np.save(f"i{index}.npy", ica)
        np.save(f"m{index}.npy", mrf)
        run_command(f"gabors m{index}.npy -o m{index}.csv")
    line = "--group @ica=i0.npy,i1.npy --group mrf=m0.csv,m1.csv,m2.csv --group @ica=i2.npy"
    stderr = run_command(f"compare {line} -o tests.csv --figure effects.png").err
    actual, expected = pd.read_csv("tests.csv"), ss.compare_filters(groups)
    np.testing.assert_allclose(actual[["effect", "p"]], expected[["effect", "p"]], rtol=1e-3)
    assert set(actual["first"]) == {"'@ica"}  # stays text in a spreadsheet
    assert stderr.count("@ica − mrf") == len(expected)
    assert ss.read_image("effects.png").std() > 0.05


def test_subsets_are_disjoint_and_one_run_is_reported_even_if_quiet(run_command):
    for name in ("photos", "models"):
        Path(name).mkdir()
    for index, pixels in enumerate(np.random.default_rng(0).integers(1, 255, (4, 64, 64), "u1")):
        Image.fromarray(pixels).save(f"photos/{index}.png")
    for index, images in enumerate(ss.split_images("photos", 2)):
        options = "--filter-size 4 --max-steps 5 --set n_samples=500"
        run_command(f"fit ica photos -o models/{index}.npz --subset {index + 1}/2 {options}")
        expected = ss.ScoreMatchingICA(
            filter_size=4, max_steps=5, n_samples=500, random_state=index
        )
        np.testing.assert_array_equal(
            ss.load(f"models/{index}.npz").filters_, expected.fit(images).filters_
        )
    line = "compare --group a=models --group b=models/0.npz -o t.csv --measure r2 --quiet"
    assert "'b' has 1 usable run" in run_command(line).err
    assert pd.read_csv("t.csv")["first_runs"].item() == 2
    for line, message in (
        ("compare --group a=models -o t.csv", "two or more"),
        ("compare --group a=models --group models -o t.csv", "LABEL=FILE"),
        ("compare --group a=models --group b=photos -o t.csv", "photos contains no"),
        ("compare --group a=models --group b=models -o models/0.npz", "also an input"),
        ("fit ica photos -o m.npz --subset 3/2", "K/N"),
        ("fit ica photos -o m.npz --subset 1/5", "4 images"),
    ):
        assert message in run_command(line, 2).err
