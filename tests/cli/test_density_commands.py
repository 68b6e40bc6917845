from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import scenestats as ss

pytestmark = pytest.mark.filterwarnings("ignore::scenestats.ConvergenceWarning")


def test_sample_writes_a_set_of_distinct_rectangles(run_command):
    run_command("sample -o set/ --size 30x20 --count 3 --model in/mrf.npz")
    run_command("sample -o one.png --size 30x20 --model in/mrf.npz")
    run_command("sample -o noise.tif --size 8 --count 2 --model in/mrf.npz")
    images = [ss.read_image(f"set/sample_{number}.png") for number in (1, 2, 3)]
    assert np.unique(images, axis=0).shape == (3, 20, 30)
    np.testing.assert_array_equal(images[0], ss.read_image("one.png"))
    assert sorted(path.name for path in Path().glob("*.tif")) == ["noise_1.tif", "noise_2.tif"]


def test_evaluate_matches_the_library(run_command):
    run_command("fit mixture in/photos -o mixture.npz --filter-size 3 --set n_samples=2000")
    run_command(
        "fit mrf in/photos -o pooled.npz --potential pooled --objective likelihood --max-steps 5"
    )
    assert ss.load("pooled.npz").gains_.shape == (16, 16)
    result = run_command("evaluate mixture.npz pooled.npz --images photo.png -o t.csv")
    exact, annealed = pd.read_csv("t.csv").itertuples()
    assert exact.estimate == pytest.approx(ss.load("mixture.npz").score("photo.png"), rel=1e-5)
    assert f"{exact.estimate:.3f}" in result.out
    assert annealed.lower < annealed.estimate < annealed.upper


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("sample -o a.png --size 3by4", "WIDTHxHEIGHT"),
        ("sample -o set --size 0x4 --count 2", "side=0"),
        ("evaluate in/ica.npz small.npz --images photo.png", "differ in --color or --downscale"),
        ("evaluate prior.npz --images photo.png", "has no likelihood"),
        ("evaluate in/ica.npz --images photo.png --tol 0", "tol=0"),
    ],
)
def test_invalid_request_is_refused(run_command, line, message):
    model = ss.load("in/ica.npz")
    model.downscale_ = 2.0
    model.save("small.npz")
    ss.default_prior().save("prior.npz")
    assert message in run_command(line, code=2).err
    assert not Path("set").exists()
