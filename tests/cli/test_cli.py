"""The command, run as a user would.

Signals, limits and start-up are tested in a real process, and the rest in this one to save time.
"""

import os
import re
import resource
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from scipy.io import savemat

import scenestats as ss
from scenestats.analysis.gabors import render_gabor
from scenestats.cli import app
from scenestats.datasets.registry import list_bundled_paths
from scenestats.io.decoding import read_stored_image
from scenestats.io.encoding import write_image
from scenestats.io.pixels import as_stored_image
from scenestats.models.registry import COMMANDS

pytestmark = pytest.mark.filterwarnings("ignore::scenestats.ConvergenceWarning")

ROOT = Path(__file__).parents[2]
COMMAND = [sys.executable, "-c", "from scenestats.cli import main; main()"]
SMALL_MODEL_OPTIONS = "--n-filters 16 --filter-size 6 --max-steps 20 --set n_samples=500"
RGB = np.asarray(Image.open(list_bundled_paths()[0]))[60:108, 180:244]


def test_help_loads_no_heavy_library():
    result = subprocess.run(
        [sys.executable, "-X", "importtime", *COMMAND[1:], "--help"], capture_output=True, text=True
    )
    assert result.returncode == 0 and "Examples" in result.stdout
    imported = {line.split("|")[-1].strip() for line in result.stderr.splitlines()}
    assert "typer" in imported and not imported & {"numpy", "pandas", "sklearn", "matplotlib"}


def test_version_and_examples(run_command):
    assert run_command("--version").out == f"scenestats {ss.__version__}\n"
    for name in (command.callback.__name__ for command in app.registered_commands):
        assert f"\n    scenestats {name} " in run_command(f"{name} --help").out


@pytest.mark.parametrize("kind", [kind for kind in COMMANDS if kind not in ("mixture", "prior")])
def test_every_kind_can_be_fitted_and_analysed(run_command, kind):
    source, stimulus = ("in/clip.npy",) * 2 if kind == "bubbles" else ("in/photos", "photo.png")
    fitted = run_command(f"fit {kind} {source} -o model.npz {SMALL_MODEL_OPTIONS}")
    assert fitted.out == "" and "Training" in fitted.err and "remaining" in fitted.err
    model = ss.load("model.npz")
    assert type(model).__name__ == COMMANDS[kind].kind and model.filters_.shape == (16, 6, 6)
    run_command("gabors model.npz -o gabors.csv")
    np.testing.assert_allclose(
        pd.read_csv("gabors.csv")["r2"], ss.fit_gabors(model.filters_)["r2"], rtol=1e-4
    )
    run_command("show model.npz -o filters.png --view receptive-fields")
    assert ss.read_image("filters.png").std() > 0.05
    run_command(f"responses model.npz {stimulus} -o responses.npy")
    np.testing.assert_array_equal(np.load("responses.npy"), model.transform(stimulus))


def test_seed_determines_result_and_quiet_suppresses_output(run_command):
    assert run_command(f"fit mrf in/photos -o 0.npz {SMALL_MODEL_OPTIONS} --quiet").err == ""
    run_command(f"fit mrf in/photos -o 1.npz {SMALL_MODEL_OPTIONS} --seed 1")
    np.testing.assert_array_equal(ss.load("0.npz").filters_, ss.load("in/mrf.npz").filters_)
    assert not np.allclose(ss.load("0.npz").filters_, ss.load("1.npz").filters_)


def test_a_matlab_bank_keeps_its_orientations(run_command):
    angles = [0.3, 1.2, 2.5]
    shape = {"x": 5.5, "y": 5, "length": 2.5, "width": 2, "frequency": 1.3}
    columns = [render_gabor((12, 12), orientation=a, **shape).ravel(order="F") for a in angles]
    savemat("bank.mat", {"A": np.transpose([*columns, np.zeros(144)]), "W": np.eye(3)})
    assert "--variable" in run_command("gabors bank.mat -o g.csv", 2).err
    assert "--order" in run_command("gabors bank.mat -o g.csv --variable A --layout last", 2).err
    run_command("gabors bank.mat -o g.csv --variable A --layout last --order column")
    np.testing.assert_allclose(pd.read_csv("g.csv")["orientation"], [*angles, np.nan], atol=1e-3)


@pytest.mark.parametrize("option", ["", "--sigma 15"])
def test_denoise_keeps_depth_colour_and_alpha(run_command, option):
    noisy = RGB + np.random.default_rng(0).normal(0, 15, RGB.shape)
    pixels = (np.dstack([noisy, RGB[::-1, :, 0]]).clip(0, 255) * 257).astype(np.uint16)
    write_image("noisy.png", as_stored_image(pixels, has_alpha=True))
    stderr = run_command(f"denoise noisy.png -o clean.png {option}").err
    estimates = [
        float(text) for text in re.findall(r"Estimated noise in .*: sigma ([\d.]+)", stderr)
    ]
    assert estimates == ([] if option else [pytest.approx(15 * 257, rel=0.2)])
    clean = read_stored_image("clean.png").pixels
    np.testing.assert_array_equal(clean[..., 3], pixels[..., 3], strict=True)
    assert np.std(clean[..., :3] / 257 - RGB) < 10


@pytest.mark.parametrize(("white", "sigma"), [(1, 15), (255, 15), (4080, 240)])
def test_sigma_uses_the_units_of_float_images(run_command, white, sigma):
    noisy = RGB + np.random.default_rng(0).normal(0, 15, RGB.shape)
    np.save("noisy.npy", noisy * white / 255)
    estimates = re.findall(r"sigma ([\d./]+)", run_command("denoise noisy.npy -o clean.npy").err)[0]
    assert list(map(float, estimates.split("/"))) == pytest.approx([15 * white / 255] * 3, rel=0.2)
    run_command(f"denoise noisy.npy -o clean.npy --sigma {sigma}")
    assert np.std(np.load("clean.npy") * 255 / white - RGB) < 10


def test_responses_downscale_option(run_command):
    run_command("responses in/mrf.npz photo.png -o r.npy --downscale 2")
    expected = ss.load("in/mrf.npz").transform(ss.read_image("photo.png", downscale=2))
    np.testing.assert_array_equal(np.load("r.npy"), expected)


def test_responses_apply_the_stored_preprocessing(run_command):
    run_command(f"fit ica in/photos -o m.npz --log --downscale 2 {SMALL_MODEL_OPTIONS}")
    stimulus = "'in/photos/0 {é}.png'"
    run_command(f"responses m.npz {stimulus} -o default.npy")
    run_command(f"responses m.npz {stimulus} -o full.npy --downscale 1")
    model = ss.load("m.npz").set_params(log=False)
    prepared = ss.read_image(stimulus.strip("'"), log=True, downscale=2)
    expected = model.transform(prepared, downscale=1)
    np.testing.assert_allclose(np.load("default.npy"), expected, atol=1e-4)
    assert np.load("full.npy").shape == (16, 160 - 21, 200 - 21)


@pytest.mark.parametrize("kind", ["mrf", "fastica", "sparse-coding", "tica"])
def test_color_model_is_fitted_and_analysed(run_command, kind):
    Image.open(list_bundled_paths()[0]).crop((100, 0, 300, 200)).save("color.png")
    run_command(f"fit {kind} color.png -o m.npz --color {SMALL_MODEL_OPTIONS}")
    model = ss.load("m.npz")
    assert model.filters_.shape == (16, 6, 6, 3)
    run_command("gabors m.npz -o gabors.csv")
    expected = ss.measure_color_tuning(model.filters_)["achromatic_share"]
    np.testing.assert_allclose(pd.read_csv("gabors.csv")["achromatic_share"], expected, atol=1e-5)
    run_command("show m.npz -o filters.png --view receptive-fields")
    assert np.ptp(np.asarray(Image.open("filters.png"))[..., :3], axis=2).max() > 100
    run_command("responses m.npz photo.png -o r.npy")
    np.testing.assert_array_equal(np.load("r.npy"), model.transform(RGB))


def test_space_time_model_is_fitted_and_analysed(run_command):
    run_command(
        f"fit fastica in/clip.npy -o m.npz --n-frames 3 --n-components 20 {SMALL_MODEL_OPTIONS}"
    )
    model = ss.load("m.npz")
    assert model.filters_.shape == (16, 3, 6, 6) and model.n_components == 20
    run_command("gabors m.npz -o gabors.csv --view basis")
    expected = ss.measure_motion_tuning(model.basis_)
    np.testing.assert_allclose(pd.read_csv("gabors.csv")[expected.columns], expected, atol=1e-4)
    run_command("show m.npz -o filters.gif")
    assert len(ss.read_video("filters.gif")) == 3
    run_command("responses m.npz in/clip.npy -o r.npy")
    assert np.load("r.npy").shape == (18, 16, 95, 95)


def test_quiet_still_reports_skipped_files(run_command):
    Path("photos").mkdir()
    Path("photos/a.png").symlink_to(list_bundled_paths()[3])
    Path("photos/b.CR2").touch()
    assert "b.CR2" in run_command(f"fit ica photos -o m.npz {SMALL_MODEL_OPTIONS} --quiet").err


@pytest.mark.parametrize(("name", "level"), [("mask.png", 255), ("mask.png", 1), ("mask.jpg", 255)])
def test_inpaint_changes_only_masked_pixels(run_command, name, level):
    mask = np.zeros(RGB.shape[:2], bool)
    mask[20:22, 5:60] = True
    Image.fromarray(np.uint8(mask * level)).save(name)
    Image.fromarray(np.where(mask[..., None], 0, RGB)).save("scratched.png")
    run_command(f"inpaint scratched.png --mask {name} -o filled.png")
    error = np.abs(read_stored_image("filled.png").pixels.astype(int) - RGB)
    assert error[~mask].max() == 0 and error[mask].mean() < 15


def test_sample_is_seeded(run_command):
    for name, seed in (("a", 0), ("b", 0), ("c", 1)):
        run_command(f"sample -o {name}.png --size 24 --seed {seed}")
    a, b, c = ss.read_images(["a.png", "b.png", "c.png"])
    assert a.shape == (24, 24) and (a == b).all() and (a != c).any()
    assert a.std() == pytest.approx(1 / 6, rel=0.15)


@pytest.mark.parametrize(
    ("line", "expected_text"),
    [
        ("fit mrf typo -o m.npz", "typo does not exist"),
        ("fit mrf empty -o m.npz", "empty holds nothing"),
        ("fit mrf in/photos cut.png -o m.npz", "cut.png cannot be read"),
        ("fit mrf in/photos tiny.png -o m.npz", "tiny.png is 9×8"),
        ("fit bubbles photo.png -o m.npz", "photo.png has 1 of the 5 frames"),
        ("fit mrf in/photos -o typo/m.npz", "typo/m.npz cannot be written"),
        ("fit mrf in/photos photo.png -o photo.png", "also an input"),
        ("fit mrf in/photos -o m.npz --n-filters 99999999", "99999999"),
        ("fit mrf in/photos -o m.npz --downscale 0", "downscale=0"),
        ("fit mrf in/photos -o m.npz --set lerning_rate=1", "learning_rate"),
        ("fit mrf in/photos -o m.npz --set whiten=maybe", "whiten='maybe'"),
        ("fit mrf in/photos -o m.npz --n-frames 4", "fit one of fastica"),
        ("fit fastica in/photos -o m.npz --device cuda", "--device does not apply"),
        ("gabors cut.npz -o g.csv", "cut.npz"),
        ("gabors photo.png -o g.csv", "photo.png"),
        ("gabors in/mrf.npz -o in/mrf.npz", "also an input"),
        ("show in/mrf.npz -o filters.doc", "filters.doc"),
        ("show in/mrf.npz -o a.png --view basis", "no basis"),
        ("responses in/mrf.npz tiny.png -o r.npy", "tiny.png"),
        ("denoise photo.png -o ./photo.png", "also an input"),
        ("denoise photo.png -o a.png --sigma 300", "--sigma=300"),
        ("denoise nan.npy -o a.tif", "nan.npy has NaN"),
        ("denoise photo.png -o a.png --model in/ica.npz", "ScoreMatchingICA"),
        ("inpaint photo.png --mask tiny.png -o a.png", "tiny.png is 9×8"),
        ("inpaint photo.png --mask tiny.png -o tiny.png", "also an input"),
        ("sample -o a.png --size 1000000", "1000000"),
        ("init photo.png", "is a file"),
    ],
)
def test_invalid_input_prints_one_line_and_writes_nothing(run_command, line, expected_text):
    Path("empty").mkdir()
    np.save("nan.npy", np.full((40, 40), np.nan))
    Path("cut.png").write_bytes(Path("photo.png").read_bytes()[:999])
    Path("cut.npz").write_bytes(Path("in/mrf.npz").read_bytes()[:999])
    Image.fromarray(RGB[:8, :9]).save("tiny.png")
    before = {path: path.stat().st_mtime_ns for path in Path().iterdir()}
    (message,) = run_command(f"{line} --quiet", 2).err.splitlines()
    assert message.startswith("Error: ") and expected_text in message
    assert before == {path: path.stat().st_mtime_ns for path in Path().iterdir()}


def test_init_copies_the_workflow_and_overwrites_nothing(run_command):
    run_command("init 'my study'")
    for name in ("Snakefile", "config.yaml", "envs/scenestats.yaml"):
        assert Path("my study", name).read_bytes() == (ROOT / name).read_bytes()
    run_command("init 'my study'")
    Path("my study/config.yaml").write_text("mine")
    assert "config.yaml exists" in run_command("init 'my study'", 2).err
    assert Path("my study/config.yaml").read_text() == "mine"


@pytest.mark.parametrize("signum", [signal.SIGINT, signal.SIGTERM])
def test_interrupted_training_writes_no_file(input_directory, tmp_path, signum):
    line = f"fit mrf {input_directory}/photos -o {tmp_path}/m.npz --max-steps 999999 --set tol=0"
    with subprocess.Popen(
        [*COMMAND, *line.split()],
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        assert any("Reading: 100%" in text for text in process.stderr)
        process.send_signal(signum)
        assert "Traceback" not in process.stderr.read()
    assert process.returncode == 128 + signum and not list(tmp_path.iterdir())


@pytest.mark.parametrize("signum", [signal.SIGINT, signal.SIGTERM])
def test_signal_during_write_keeps_existing_output(input_directory, tmp_path, signum):
    """The process signals itself when the model's bytes are on disk but not yet renamed."""
    script = f"""
import pathlib, signal, sys, zipfile
from scenestats.cli import main

def close_and_signal(archive, close=zipfile.ZipFile.close):
    is_writing = archive.fp is not None and archive.mode == "w"
    close(archive)
    if is_writing:
        print(len(list(pathlib.Path().iterdir())))
        signal.raise_signal({signum:d})

zipfile.ZipFile.close = close_and_signal
signal.signal(signal.SIGINT, signal.default_int_handler)
main()
"""
    (tmp_path / "m.npz").write_text("old")
    arguments = f"fit ica {input_directory}/photos -o m.npz {SMALL_MODEL_OPTIONS}".split()
    result = subprocess.run(
        [sys.executable, "-c", script, *arguments], cwd=tmp_path, capture_output=True, text=True
    )
    assert result.stdout == "2\n"  # the existing output and the temporary file
    assert result.returncode == 128 + signum and "Traceback" not in result.stderr
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_write_past_file_size_limit_keeps_existing_output(input_directory, tmp_path):
    (tmp_path / "r.npy").write_text("old")
    result = subprocess.run(
        [
            *COMMAND,
            "responses",
            input_directory / "mrf.npz",
            list_bundled_paths()[2],
            "-o",
            tmp_path / "r.npy",
        ],
        capture_output=True,
        text=True,
        env=os.environ | {"PYTHONDONTWRITEBYTECODE": "1"},
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (10_000, 10_000)),
    )
    assert result.returncode == 1 and len(result.stderr.splitlines()) == 1
    assert "r.npy" in result.stderr
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_fit_prior_fine_tunes_the_default_prior_for_denoise(run_command):
    assert "Fine-tuning" in run_command("fit prior in/photos -o prior.npz --max-steps 1").err
    change = np.abs(ss.load("prior.npz").filters_ - ss.default_prior().filters_)
    assert 0 < change.max() < 0.01
    run_command("denoise photo.png -o clean.png --model prior.npz")
    assert (
        read_stored_image("clean.png").pixels.shape == read_stored_image("photo.png").pixels.shape
    )
