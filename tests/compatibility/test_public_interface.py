"""Every name, command, option, target and config key in the manual of commit 0b303b0."""

import importlib
import inspect
import subprocess
import sys
from pathlib import Path
from typing import get_args, get_type_hints

import pytest
import typer
import yaml

import scenestats as ss
from scenestats.cli import app

ROOT = Path(__file__).parents[2]
FILTER_OPTIONS = """n_filters filter_size n_samples max_steps tol downscale log whiten keep_flat
random_state"""
ADAM_OPTIONS = f"{FILTER_OPTIONS} batch_size learning_rate"
MRF_OPTIONS = f"{ADAM_OPTIONS} tile_size unit_norm learn_weights device"
PARAMETERS = {
    "read_image": "",
    "read_images": "downscale",
    "read_video": "",
    "load": "",
    "fit_gabors": "",
    "default_prior": "",
    "denoise": "sigma model",
    "inpaint": "mask model",
    "MRF": MRF_OPTIONS,
    "ScoreMatchingICA": f"{ADAM_OPTIONS} unit_norm learn_weights device",
    "FastICA": FILTER_OPTIONS,
    "SparseCoding": f"{ADAM_OPTIONS} prior noise scale",
    "TopographicICA": f"{ADAM_OPTIONS} pool",
    "Bubbles": f"{ADAM_OPTIONS} pool window objective",
    "DenoisingMRF": "n_filters filter_size n_pools n_steps batch_size max_steps random_state",
    "GaussianScaleMixture": "mixing n_scales max_steps tol random_state",
    "restoration.denoising.estimate_sigma": "",
    "models.contrastive.ContrastiveMRF": MRF_OPTIONS,
    "models.pools.learn_pools": "topography",
}
BANK_OPTIONS = "-o --view --layout --order --variable"
COMMAND_OPTIONS = {
    "fit": "-o --n-filters --filter-size --max-steps --downscale --log --seed --device --set",
    "gabors": BANK_OPTIONS,
    "show": BANK_OPTIONS,
    "responses": "-o --no-standardise --downscale",
    "denoise": "-o --sigma --model",
    "inpaint": "-o --mask --model",
    "sample": "-o --size --seed --model",
    "init": "",
}
GABOR_COLUMNS = """x y length width frequency cycles orientation phase amplitude r2 octaves degrees
peak_frequency peak_orientation status"""


def get_command_parameters(command):
    return typer.main.get_command(app).commands[command].params


def list_literals(annotation):
    arguments = get_args(annotation)
    return [value for item in arguments for value in list_literals(item)] or [annotation]


@pytest.mark.parametrize("name", PARAMETERS)
def test_documented_callable_keeps_its_parameters(name):
    module, _, attribute = f"scenestats.{name}".rpartition(".")
    signature = inspect.signature(getattr(importlib.import_module(module), attribute))
    assert set(PARAMETERS[name].split()) <= signature.parameters.keys()


def test_documented_exceptions_keep_their_bases():
    assert issubclass(ss.InputError, ValueError)
    assert issubclass(ss.ConvergenceWarning, Warning)


def test_gabor_table_keeps_its_columns():
    filters = ss.load(Path(__file__).with_name("format1") / "Bubbles.npz").filters_
    assert set(GABOR_COLUMNS.split()) <= set(ss.fit_gabors(filters[:2]).columns)


@pytest.mark.parametrize("command", COMMAND_OPTIONS)
def test_command_keeps_its_options(command):
    flags = {flag for p in get_command_parameters(command) for flag in p.opts + p.secondary_opts}
    assert {"--quiet", *COMMAND_OPTIONS[command].split()} <= flags


@pytest.mark.parametrize(
    ("command", "name", "values"),
    [
        ("fit", "kind", "mrf fastica ica sparse-coding tica bubbles"),
        ("fit", "device", "cpu cuda"),
        ("gabors", "view", "filters receptive-fields basis"),
        ("show", "view", "filters receptive-fields basis"),
        ("gabors", "layout", "first last"),
        ("gabors", "order", "row column"),
    ],
)
def test_command_parameter_keeps_its_choices(command, name, values):
    (callback,) = (c.callback for c in app.registered_commands if c.callback.__name__ == command)
    annotation = get_type_hints(callback)[name]
    assert set(values.split()) <= set(list_literals(annotation))


@pytest.fixture
def run_snakemake(tmp_path):
    app(["init", str(tmp_path), "--quiet"], standalone_mode=False)

    def run(*arguments):
        command = [sys.executable, "-m", "snakemake", "--cores", "1", *map(str, arguments)]
        result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        assert result.returncode == 0, result.stdout + result.stderr
        return result.stdout + result.stderr

    return run


def test_workflow_keeps_its_targets(run_snakemake):
    rules = {line.split()[0] for line in run_snakemake("--list-rules").splitlines() if line.strip()}
    assert {"all", "mrf", "bubbles", "restoration", "figures", "publish", "prior"} <= rules


def test_released_config_is_accepted_and_plans_the_documented_outputs(run_snakemake):
    plan = run_snakemake("--dry-run", "--configfile", Path(__file__).with_name("config.yaml"))
    for name in ["report.html", "verdicts.csv", "evidence.csv", "gabors.csv.gz", "provenance.yaml"]:
        assert f"results/quick/{name}" in plan
    for name in ["figures", "models", "mrf", "bubbles", "restoration", "logs", "benchmarks"]:
        assert f"results/quick/{name}/" in plan


def test_default_config_keeps_its_top_level_keys_and_studies():
    released, current = (
        yaml.safe_load((directory / "config.yaml").read_text(encoding="utf-8"))
        for directory in (Path(__file__).parent, ROOT)
    )
    assert released.keys() <= current.keys()
    assert released["studies"].keys() <= current["studies"].keys()
