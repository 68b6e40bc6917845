"""The whole workflow on a tiny config, run once; then the jobs that each change would rerun."""

import re
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import scenestats as ss
from scenestats.datasets.registry import list_bundled_paths, read_bundled_photographs
from scenestats.preprocessing.images import ImageDataset

PUBLISHED = Path(__file__).parents[2] / "results" / "published"


@pytest.fixture(scope="module")
def study(project):
    shutil.copytree(PUBLISHED, project.directory / "results/published")
    project.output = project.run()
    return project


@pytest.fixture
def append_to_file(study):
    """Append to one of the project's files, for the duration of a test."""
    originals = {}

    def append_text(name, text):
        path = study.directory / name
        originals[path] = path.read_text()
        path.write_text(originals[path] + text)

    yield append_text
    for path, text in originals.items():
        path.write_text(text)


def test_run_writes_verdicts_figures_and_report(study):
    run = study.directory / "results" / "quick"
    verdicts, page = pd.read_csv(run / "verdicts.csv"), (run / "report.html").read_text()
    skipped = set(verdicts.query("verdict == 'not evaluated'")["claim"])
    assert {"mrf-6", "mrf-7", "mrf-9", "bubbles-2"} <= skipped
    assert verdicts["claim"].is_unique
    assert set(verdicts["claim"]) >= set(pd.read_csv(PUBLISHED / "verdicts.csv")["claim"])
    assert all(statement in study.output for statement in verdicts["statement"])
    assert "results/quick/figures" in study.output
    opening_finding = re.search(r"<figcaption><p>.*?</p>", page, re.DOTALL)[0]
    assert len(re.findall(r"\d%", opening_finding)) == 3
    figures = list(run.glob("figures/*/*.png"))
    assert all(figure.with_suffix(".pdf").exists() for figure in figures)
    assert page.count('src="data:image/') == len(figures) == page.count("src=")
    assert len(pd.read_csv(run / "gabors.csv.gz").groupby(["model", "size", "seed"])) == 8


def test_library_reproduces_workflow_filters(study):
    trained = ss.load(study.directory / "results/quick/models/mrf_6.npz")
    dataset = ImageDataset.prepare(read_bundled_photographs(), side=trained.tile_size + 16)
    with pytest.warns(ss.ConvergenceWarning):
        refitted = ss.MRF(**trained.get_params()).fit(dataset)
    np.testing.assert_array_equal(refitted.filters_, trained.filters_)


def test_comment_reruns_nothing(study, append_to_file):
    append_to_file("src/scenestats/models/mrf.py", "# a comment\n")
    append_to_file("workflow/scripts/fit_model.py", "# a comment\n")
    assert "Nothing to be done" in study.run()


def test_added_seed_trains_only_that_seed(study):
    _, models = study.plan("--config", "seeds=3")
    assert models == {"fastica_6_2", "ica_6_2", "overcomplete_6_2", "mrf_6_2"}


def test_option_reruns_only_dependent_jobs(study):
    rules, models = study.plan("mrf", "--config", "studies={quick: {mrf: {overcompleteness: 3}}}")
    assert models == {"overcomplete_6_0", "overcomplete_6_1"}
    assert "prepare_dataset" not in rules


@pytest.mark.parametrize(
    ("module", "expected"),
    [("models/fastica", {"fastica"}), ("models/ica", {"ica", "overcomplete"})],
)
def test_model_code_retrains_only_that_model(study, append_to_file, module, expected):
    append_to_file(f"src/scenestats/{module}.py", "CHANGED = True\n")
    assert {name.split("_")[0] for name in study.plan()[1]} == expected


def test_plot_code_trains_nothing(study, append_to_file):
    append_to_file("src/scenestats/studies/mrf/clique_figure.py", "CHANGED = True\n")
    assert study.plan()[0] == {"draw_mrf", "write_report", "all"}


def test_dependency_version_reruns_only_the_jobs_that_import_it(study):
    metadata = study.directory / "site-packages" / "statsmodels-99.dist-info" / "METADATA"
    metadata.parent.mkdir(parents=True)
    metadata.write_text("Name: statsmodels\nVersion: 99\n")
    rules, models = study.plan()
    shutil.rmtree(metadata.parent)
    assert "evaluate_mrf" in rules and not models


def test_published_figures_redraw_without_training(study):
    assert not re.search(r"rule (?!redraw_|figures)\w+:", study.run("figures"))
    redrawn, published = (
        {path.relative_to(directory) for path in directory.glob("*/*.png")}
        for directory in (study.directory / "results/redrawn", PUBLISHED / "figures")
    )
    assert redrawn == published != set()
    page = (study.directory / "results/redrawn/report.html").read_text(encoding="utf-8")
    assert page.count('src="data:image/') == len(published)


def test_snakemake_report_builds(study):
    study.run("--report", "snakemake.html")
    assert "histograms" in (study.directory / "snakemake.html").read_text()


def test_publishing_one_chapter_needs_only_that_chapter(study):
    rules, _ = study.plan("publish", "--config", "study=paper", "chapters=bubbles")
    assert {"publish", "draw_bubbles"} <= rules
    assert not rules & {"fit", "evaluate_mrf", "evaluate_restoration"}


def test_cuda_requests_a_gpu_for_score_matching_only(study):
    output = study.run("mrf", "--dry-run", "--forcerun", "fit", "--config", "device=cuda")
    requests = re.findall(r"wildcards: .*fit=\S+/([a-z]+)_6_0\n.*gpu=(\d)", output)
    assert dict(requests) == {"fastica": "0", "ica": "1", "overcomplete": "1", "mrf": "1"}


def test_paper_study_never_falls_back_to_other_data(study):
    output = study.run("mrf", "--config", "study=paper", "data_dir=envs", expect_failure=True)
    assert "is missing" in output and "Traceback" not in output
    assert not list(study.directory.glob("results/paper/**/*.npz"))


def test_name_without_data_is_rejected(study):
    assert "add images=" in study.run("--config", "name=mine", expect_failure=True)


def test_workflow_runs_from_any_directory(study, tmp_path):
    shutil.copy(list_bundled_paths()[2], tmp_path)
    model_path = "results/own/work/mrf/main/ica_6_0.npz"
    study.run(
        model_path,
        *("--snakefile", study.directory / "Snakefile", "--directory", tmp_path),
        *("--config", "images=camera.png", "log=true", "downscale=2"),
        configfile=study.directory / "tiny.yaml",
        cwd=tmp_path.parent,
    )
    model = ss.load(tmp_path / model_path)
    assert (model.log, model.downscale) == (True, 2)
    assert not (study.directory / "results/own").exists()
