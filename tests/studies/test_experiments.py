"""Experiments in the config: their expansion, their tables, and one run of the workflow."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml
from PIL import Image
from scipy import ndimage

import scenestats as ss
from scenestats.studies.common.training_data import permute_frames, select_training_data
from scenestats.studies.config import Config
from scenestats.studies.experiments import tables

ROOT = Path(__file__).parents[2]
SMALL = {"n_samples": 2000, "max_steps": 40}
ICA = {"kind": "fastica", "filter_size": 6, **SMALL}
BUNDLED = {"a": {"dataset": "bundled"}}


def parse_experiment(name="test", seeds_override=None, **experiment):
    values = yaml.safe_load((ROOT / "config.yaml").read_bytes()) | {"seeds": seeds_override}
    experiment = {"images": BUNDLED, "models": {"m": ICA}} | experiment
    return Config.parse(values | {"experiments": {name: experiment}}).experiments[name]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"name": "Quick"}, "reserved"),
        ({"name": "own"}, "reserved"),
        ({"name": "../x"}, "letters, digits"),
        ({"images": {"a/b": {"dataset": "bundled"}}}, "letters, digits"),
        ({"images": {"a": "nowhere"}}, "a path that exists"),
        ({"images": {"a": {"dataset": "bsds500/val"}}}, "no subdirectory 'val'"),
        ({"images": {"a": {"dataset": "davis"}}}, "move a to video"),
        ({"images": {"a": {"dataset": "bundled", "shuffle_frames": True}}}, "for video"),
        ({"video": BUNDLED}, "either images or video"),
        ({"models": {}}, "at least 1"),
        ({"models": {"m": "ica"}}, "give a mapping"),
        ({"models": {"m": {"kind": "pca"}}}, "must be one of .*fastica"),
        ({"models": {"m": ICA | {"size": 3}}}, "unknown option size"),
        ({"models": {"m": ICA | {"random_state": 3}}}, "unknown option random_state"),
        ({"models": {"m": ICA | {"n_filters": [4, 0]}}}, "n_filters=0"),
        ({"models": {"m": ICA | {"n_filters": [4, "4"]}}}, "duplicate value 4"),
        ({"models": {"m": ICA | {"n_filters": []}}}, "at least one value"),
        ({"models": {"m": ICA | {"n_filters": True}}}, "n_filters=True"),
        ({"models": {"m": ICA | {"n_filters": [4, 37]}}}, "in m, n_filters=37"),
        ({"models": {"m": ICA | {"n_frames": 4}}}, "learns from clips"),
        ({"models": {"m": ICA | {"n_filters": list(range(1, 31))}}, "seeds": 99}, "exceed"),
        ({"models": {"m": {"kind": "tica"}}, "likelihood": "."}, "m has no likelihood"),
    ],
)
def test_invalid_experiment_is_rejected_in_one_line(changes, message):
    with pytest.raises(ss.InputError, match=message) as error:
        parse_experiment(**changes)
    assert "\n" not in str(error.value)


def test_sweep_expands_to_every_combination():
    models = {"base": {"kind": "fastica"}}
    models["field"] = {"kind": "mrf", "tol": "1e-3", "log": [False, True], "n_filters": [16, 64]}
    experiment = parse_experiment(images=BUNDLED | {"b": "."}, models=models, seeds_override=3)
    fits = experiment.list_fits({"device": "cuda"})
    assert len(fits) == 2 * (1 + 4) * 3 and experiment.part_count == 3
    assert fits["a/base_seed0"].options == {"random_state": 0}
    fit = fits["b/field_log-True_n_filters-64_tol-0.001_seed2"]
    expected = {"device": "cuda", "log": True, "n_filters": 64, "tol": 1e-3, "random_state": 2}
    assert (fit.options, fit.labels["group"]) == (expected, "b, field, log=True, n_filters=64")
    pairs = tables.select_pairs(fit.labels for fit in fits.values())
    assert len(pairs) == 5 + 2 * (
        4 + 4
    )  # across sets; in each set, base with field, and one option


def test_example_experiments_are_published_as_configured():
    values = {}
    for name in ("config.yaml", "workflow/examples.yaml"):
        values |= yaml.safe_load((ROOT / name).read_bytes())
    experiments = Config.parse(values).experiments
    assert list(experiments) == ["color", "motion"]
    for name, experiment in experiments.items():
        path = ROOT / "results/published/experiments" / name / "provenance.yaml"
        assert yaml.safe_load(path.read_bytes())["config"] == experiment.dump_resolved()


def test_split_gives_each_seed_disjoint_files():
    paths = [f"{index}.png" for index in range(7)]
    parts = [
        select_training_data(ss.FastICA(), paths, seed=seed, part_count=3, shuffle_frames=False)
        for seed in range(3)
    ]
    assert sorted(path for part in parts for path in part) == paths


def test_permutation_keeps_frames_and_removes_their_order():
    sequences = np.tile(np.arange(4.0)[:, None], (4000, 1, 3))
    permuted = permute_frames(sequences, np.random.default_rng(0))
    np.testing.assert_array_equal(np.sort(permuted, axis=1), sequences)
    assert (permuted == permuted[..., :1]).all()
    assert permuted.mean(axis=0) == pytest.approx(1.5, abs=0.1)


def test_summary_measures_planted_color_and_motion():
    gabor = {"r2": 0.9, "length": 1.0, "width": 1.0, "frequency": 1.0, "converged": True}
    run = pd.DataFrame(
        {
            "color_class": ["achromatic", "achromatic", "red_green", "blue_yellow"],
            "achromatic_share": [1, 0.6, 0, 0],
            "red_green_share": [0, 0.4, 0.9, 0],
            "blue_yellow_share": [0, 0, 0.1, 1],
            "peak_frequency": [2, 3, 1, 1],
            "direction_index": [0.9, 0.1, 0.1, 0.1],
        }
        | gabor
    )
    groups = {"a": pd.concat(run.assign(seed=seed) for seed in range(2))}
    summary = tables.summarise_groups(groups, 0.7).set_index("statistic")["mean"]
    assert summary["fraction achromatic"] == 0.5
    assert summary["fraction on one opponent axis"] == 0.75
    assert summary["peak frequency, chromatic less achromatic"] == -1.5
    assert summary["fraction direction selective"] == 0.25


@pytest.fixture(scope="module")
def study(project):
    """Two sets of sparse oriented edges that differ by a transposition, and a panning clip."""
    rng = np.random.default_rng(0)
    for label in ("007", "NA"):
        (project.directory / label).mkdir()
        for index in range(3):
            points = rng.laplace(size=(128, 128)) ** 3
            bars = ndimage.gaussian_filter(points, (3, 0.7), order=(0, 1)) + rng.normal(
                0, 0.01, (128, 128)
            )
            np.save(project.directory / label / f"{index}.npy", bars if label == "NA" else bars.T)
    scene = ndimage.gaussian_filter(rng.laplace(size=(64, 96)) ** 3, 0.7)
    clip = np.array([scene[:, time : time + 64] for time in range(20)])
    np.save(project.directory / "clip.npy", clip + rng.normal(0, 0.1, clip.shape))
    project.experiments = {
        "sets": {
            "images": {"007": "007", "NA": "NA"},
            "seeds": 3,
            "view": "basis",
            "min_r2": 0.3,
            "models": {"m": ICA | {"n_filters": 36}},
        },
        "density": {
            "images": "NA",
            "seeds": 1,
            "models": {"m": ICA},
            "likelihood": "007/0.npy",
        },
        "movie": {
            "video": {"a": {"path": "clip.npy", "shuffle_frames": True}},
            "seeds": 1,
            "models": {"m": ICA | {"n_frames": 3, "n_components": 16}},
        },
    }
    project.output = project.run(
        "experiments", configfile=write_config(project, project.experiments)
    )
    return project


def write_config(project, experiments):
    path = project.directory / "experiments.yaml"
    path.write_text(yaml.safe_dump({"experiments": experiments}))
    return path


def test_planted_difference_between_sets_is_reported(study):
    directory = study.directory / "results/sets"
    assert "orientation differs between 007 and NA" in study.output
    page = (directory / "report.html").read_text()
    assert "orientation differs between 007 and NA" in page
    assert page.count('src="data:image/') == len(list(directory.glob("figures/*.png"))) == 6
    gabors = pd.read_csv(directory / "gabors.csv.gz", dtype={"set": str}, na_filter=False)
    assert gabors.groupby(["set", "seed"]).size().to_dict() == {
        (label, seed): 36 for label in ("007", "NA") for seed in range(3)
    }


def test_library_reproduces_experiment_model(study):
    (path,) = study.directory.glob("results/sets/models/NA/*seed1.npz")
    model = ss.load(path)
    with pytest.warns(ss.ConvergenceWarning):
        refitted = ss.FastICA(**model.get_params()).fit(
            ss.split_images(study.directory / "NA", 3)[1]
        )
    np.testing.assert_array_equal(refitted.filters_, model.filters_)


def test_likelihood_table_matches_library(study):
    (row,) = pd.read_csv(study.directory / "results/density/likelihood.csv").itertuples()
    model = ss.load(study.directory / "results/density" / row.file)
    expected = model.estimate_log_likelihood(study.directory / "007/0.npy").estimate
    assert row.estimate == pytest.approx(expected, rel=1e-5)
    assert (
        "Held-out log-likelihood" in (study.directory / "results/density/report.html").read_text()
    )


def test_single_video_group_has_animation_and_no_tests(study):
    assert "one group, so nothing is tested" in study.output
    with Image.open(study.directory / "results/movie/figures/m.gif") as animation:
        assert animation.n_frames == 3


def test_added_sweep_value_trains_only_that_value(study):
    changed = study.experiments["sets"] | {"models": {"m": ICA | {"n_filters": [9, 36]}}}
    _, models = study.plan("experiments", configfile=write_config(study, {"sets": changed}))
    assert len(models) == 3 and all("n_filters-9_" in name for name in models)


def test_too_few_files_to_split_is_rejected_before_training(study):
    configfile = write_config(study, {"sets": study.experiments["sets"] | {"seeds": 4}})
    assert "set split: false" in study.run(
        "experiments", configfile=configfile, expect_failure=True
    )
