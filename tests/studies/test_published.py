"""The published results, and the pages that quote them."""

import json
import re
from pathlib import Path

import pandas as pd
import pytest
import yaml

import scenestats as ss
from scenestats.studies.common.fingerprints import hash_file
from scenestats.studies.common.publishing import publish_files
from scenestats.studies.config import Config
from scenestats.studies.mrf import claims as mrf_claims

ROOT = Path(__file__).parents[2]
PUBLISHED = ROOT / "results" / "published"
CHAPTERS = sorted(path.parent.name for path in PUBLISHED.glob("*/evidence.csv"))
README = (ROOT / "README.md").read_text(encoding="utf-8")


def test_readme_shows_the_published_verdicts():
    shown = re.findall(r"^\| (\w+-\d+) \| (.+) \| (.+) \|$", README, re.MULTILINE)
    verdicts = pd.read_csv(PUBLISHED / "verdicts.csv")[["claim", "statement", "verdict"]]
    assert shown == list(verdicts.itertuples(index=False, name=None))


@pytest.mark.parametrize("chapter", CHAPTERS)
def test_chapter_was_published_from_the_current_paper_config(chapter):
    config = Config.parse(yaml.safe_load((ROOT / "config.yaml").read_bytes()), ["study=paper"])
    provenance = yaml.safe_load((PUBLISHED / chapter / "provenance.yaml").read_bytes())
    assert provenance["config"] == json.loads(json.dumps(config.dump_resolved(chapter)))


def test_every_published_file_matches_its_provenance():
    records = list(PUBLISHED.rglob("provenance.yaml"))
    expected = {}
    for path in records:
        base = path.parent if path.parents[1].name == "experiments" else PUBLISHED
        checksums = yaml.safe_load(path.read_bytes())["files"]
        expected |= {base / name: checksum for name, checksum in checksums.items()}
    files = set(PUBLISHED.rglob("*.*")) - {*records, *PUBLISHED.glob("*.csv")}
    assert {path: hash_file(path) for path in files} == expected
    assert sum(path.stat().st_size for path in PUBLISHED.rglob("*")) < 25e6


def test_publishing_replaces_only_the_files_of_its_record(tmp_path):
    source, destination = tmp_path / "run", tmp_path / "published"
    source.mkdir()
    for name in "abc":
        (source / f"{name}.csv").write_text(name)
    publish_files(source, ["a.csv"], destination, destination / "first.yaml", {"code": 1})
    publish_files(source, ["b.csv"], destination, destination / "second.yaml", {"code": 1})
    (source / "a.csv").write_text("changed")
    publish_files(source, ["c.csv"], destination, destination / "second.yaml", {"code": 2})
    contents = {path.name: path.read_text() for path in destination.glob("*.csv")}
    assert contents == {"a.csv": "a", "c.csv": "c"}
    records = (yaml.safe_load(path.read_bytes()) for path in sorted(destination.glob("*.yaml")))
    assert [record["code"] for record in records] == [1, 2]


def test_published_fits_and_verdicts_follow_from_the_published_models():
    gabors = pd.read_csv(PUBLISHED / "gabors.csv.gz").query("size == 12")
    fits = ss.fit_gabors(ss.load(PUBLISHED / "models" / "mrf_12.npz").filters_)
    stored = gabors.query("model == 'mrf' and seed == 0")["r2"].to_numpy()
    assert (fits["r2"] - stored).abs().quantile(0.95) < 0.002
    evidence = pd.read_csv(PUBLISHED / "evidence.csv").query("claim == 'mrf-3' and role == 'test'")
    recomputed = pd.DataFrame(mrf_claims.evaluate_filter_extent(gabors[gabors["used"]]))
    assert list(recomputed["estimate"]) == pytest.approx(list(evidence["estimate"]), rel=1e-3)


def test_ci_runs_the_readmes_test_command():
    (line,) = re.findall(r"^.*/pytest$", README, re.MULTILINE)
    assert line.replace(" && ", "\n") in (ROOT / ".ci" / "run").read_text()


@pytest.mark.parametrize(
    "page", [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))], ids=lambda page: page.name
)
def test_relative_links_exist(page):
    links = re.findall(r"\]\((?!http)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [link for link in links if not (page.parent / link).exists()] == []
