"""Captions, the summary, the page, and what publishing leaves out."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml
from matplotlib.figure import Figure
from PIL import Image

from scenestats.analysis.gabors import render_gabor
from scenestats.errors import InputError
from scenestats.plots.panels import label_panels
from scenestats.studies.common import captions, published_report
from scenestats.studies.common.chapter import Chapter, read_chapters
from scenestats.studies.common.claims import Case, Claim, Criterion, write_verdicts
from scenestats.studies.common.figures import order_filters
from scenestats.studies.common.report import render_report
from scenestats.studies.common.summary import format_verdicts, summarise_verdicts

TEMPLATES = Path(__file__).parents[2] / "workflow" / "report"
CAPTION_PATHS = [
    path
    for path in sorted(TEMPLATES.glob("*/*.rst"))
    if path.stem not in ("introduction", "methods") and path.parent.name != "experiments"
]
CHAPTER = Chapter("mrf", "A chapter", ["quality"], [], ["mrf/runs.csv", "mrf/null.csv.gz"], [], {})


def create_verdicts(*rows):
    table = pd.DataFrame(rows, columns=["claim", "source", "verdict", "reason"])
    return table.assign(statement="Statement " + table["claim"])


@pytest.fixture
def run_directory(tmp_path):
    """A finished run of one chapter, with one figure and three claims."""
    run = tmp_path / "run"
    for name in ("mrf", "figures/mrf"):
        (run / name).mkdir(parents=True)
    Image.new("L", (80, 40)).save(run / "figures/mrf/quality.png")
    runs = pd.DataFrame({"variant": "main", "model": "mrf", "size": 8, "r2": [0.8, 0.9, 1.0]})
    runs.to_csv(run / "mrf/runs.csv")
    pd.DataFrame({"size": 8, "r2": [0.1, 0.2, 0.6]}).to_csv(run / "mrf/null.csv.gz")
    extension, result, skipped = (
        Claim.from_criteria(
            [Criterion("gain", ["learned"], above=bound)],
            id=f"mrf-{number}",
            statement=f"Statement {number}",
            source=source,
            section="§1",
            control=Case("noise", {"learned": "noise"}),
        )
        for number, source, bound in [(3, "extension", 9), (1, "result", 0), (2, "result", 0)]
    )
    metrics = {"learned": [1, 1.1, 0.9], "noise": [-1, -1.1, -0.9]}
    tables = [extension.evaluate(metrics), result.evaluate(metrics), skipped.skip("needs sound")]
    pd.concat(tables).to_csv(run / CHAPTER.evidence, index=False)
    write_verdicts([run / CHAPTER.evidence], run / "evidence.csv", run / "verdicts.csv")
    config = {"name": "mine", "data": "own", "images": "<b>trip</b>", "video": None, "seeds": 3}
    config["mrf"] = {"sizes": [6, 8]}
    provenance = {"config": config, "versions": {}, "chapters": [CHAPTER._asdict()]}
    (run / "provenance.yaml").write_text(yaml.safe_dump(provenance))
    return run


@pytest.mark.parametrize(
    ("function", "arguments", "expected"),
    [
        (captions.format_mean, ([-1, -2, np.nan],), "−1.50"),
        (captions.format_mean, (-0.001,), "0.00"),
        (captions.format_mean, ([],), "–"),
        (captions.format_percent, ([True, False, False, False],), "25%"),
        (captions.format_percent, ([],), "–"),
        (captions.format_range, ([3, 1, 2], 0), "1 to 3"),
        (captions.format_range, ([1.001, 1.002],), "1.00"),
        (captions.format_interval, ([1, 2, 3],), "2.00 [−0.48, 4.48]"),  # t = 4.303
        (captions.format_interval, ([5],), "5.00"),
        (captions.format_interval, (pd.DataFrame(columns=["effect", "low", "high"]),), "–"),
    ],
)
def test_number_formats(function, arguments, expected):
    assert function(*arguments) == expected


@pytest.mark.parametrize("text", ["*a* `b <c>`_ |d| e_", "<script>", "http://a.example", "1. a"])
def test_table_values_stay_text_in_captions(tmp_path, text):
    pd.DataFrame({"name": [text]}).to_csv(tmp_path / "a.csv")
    finding = '{% macro finding() %}{{ select_rows("a.csv").name[0] }}{% endmacro %}'
    (tmp_path / "a.rst").write_text(f"**Title.** (a) A panel.\n{finding}")
    caption = captions.Captions(tmp_path, tmp_path, {}).render("a")
    assert (caption.title, caption.description) == ("Title.", "<p>(a) A panel.</p>")
    assert "<" not in caption.finding and caption.finding.unescape() == text


@pytest.mark.parametrize("path", CAPTION_PATHS, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_every_caption_has_a_title_and_a_computed_finding(path):
    text = path.read_text(encoding="utf-8")
    assert re.match(r"\*\*[^*]+\.\*\*", text)
    assert "{{" in text.partition("{% macro finding() %}")[2]


def test_summary_counts_each_kind_of_claim():
    verdicts = create_verdicts(
        ("mrf-1", "result", "reproduced", None),
        ("mrf-2", "result", "partly reproduced", None),
        ("mrf-3", "result", "not evaluated", "1 of 3 fits behind 'main' did not converge"),
        ("bubbles-1", "result", "reproduced", None),
        ("bubbles-2", "conjecture", "not supported", None),
        ("restoration-1", "extension", "not evaluated", "needs study=paper"),
    )
    assert list(summarise_verdicts(verdicts).values()) == [
        "Of 3 results, 1 is reproduced, 1 is partly reproduced and 1 is not evaluated. "
        "In this run, a model of whole images learns to detect small, oriented stripes.",
        "The one result is reproduced. In this run, detectors tend to respond strongly at the same "
        "time.",
        "Partly reproduced: “Statement mrf-2”.",
        "Of 2 further claims, 1 is not supported and 1 is not evaluated.",
        "Of all 6 claims, 1 is not evaluated because a fit did not converge and 1 is not "
        "evaluated because this run lacks the data or the experiment.",
    ]


@pytest.mark.parametrize(
    ("verdict", "expected"),
    [("reproduced", "Nowhere"), ("inconclusive", "none of"), ("not reproduced", "and 2 more")],
)
def test_summary_reports_agreement_only_for_decided_results(verdict, expected):
    verdicts = create_verdicts(*((f"mrf-{n}", "result", verdict, None) for n in range(5)))
    summary = summarise_verdicts(verdicts)
    assert expected in summary["Where this run disagrees"]
    assert ("stripes" in summary["The paper on still images"]) == (verdict == "reproduced")


def test_terminal_lists_results_first_with_reasons(run_directory):
    text = format_verdicts(run_directory, [CHAPTER])
    assert re.search(r"reproduced +mrf-1.*mrf-2.*needs sound.*not supported +mrf-3", text, re.S)


def test_page_opens_with_picture_and_summary_and_quotes_the_run(run_directory):
    page = render_report(TEMPLATES / "page.html", run_directory, run_directory / "figures")
    landmarks = ["<img", 'class="summary"', 'id="mrf-1"', 'id="mrf-3"', 'id="terms"']
    positions = [page.index(text) for text in landmarks]
    assert positions == sorted(positions)
    assert "0.900 [0.652, 1.148] for the MRF" in page and "0.20 for random" in page
    assert "&lt;b&gt;trip" in page and "<b>" not in page
    assert set(re.findall(r'href="#([^"]+)"', page)) <= set(re.findall(r'id="([^"]+)"', page))


def test_published_copy_is_drawn_without_private_files(run_directory, tmp_path, monkeypatch):
    def draw_file_count(_, directory):
        file_count = len(list(directory.glob("mrf/private.*")))
        return {"quality": Figure(figsize=(1 + file_count, 1))}

    monkeypatch.setattr(published_report, "create_chapter_figures", draw_file_count)
    (run_directory / "mrf/private.npz").touch()
    chapter, destination = CHAPTER._replace(private_files=["mrf/private.npz"]), tmp_path / "copy"
    provenance = yaml.safe_load((run_directory / "provenance.yaml").read_bytes())
    published_report.publish_chapter(chapter, run_directory, destination, provenance)
    published_report.publish_report(destination, ["mrf", "bubbles"], TEMPLATES / "page.html")
    assert not list(destination.rglob("private.*"))
    assert Image.open(destination / "figures/mrf/quality.png").size == (200, 200)
    rebuilt = render_report(TEMPLATES / "page.html", destination, destination / "figures")
    assert (destination / "report.html").read_text(encoding="utf-8") == rebuilt


def test_unfinished_run_is_an_input_error(tmp_path):
    with pytest.raises(InputError, match="run that study"):
        read_chapters(tmp_path)


def test_panels_are_lettered_once_and_colour_bars_never():
    figure = Figure()
    left, right = figure.subplots(1, 2)
    figure.colorbar(left.imshow(np.eye(2)))
    right.set_title("Title")
    titles = [axes.get_title() for axes in label_panels(label_panels(figure)).axes]
    assert titles == [r"$\mathbf{a}$  ", r"$\mathbf{b}$  Title", ""]
    assert label_panels(Figure().subplots().figure).axes[0].get_title() == ""


def test_filters_are_ordered_by_orientation_across_and_frequency_down():
    shape = {"x": 7.5, "y": 7.5, "length": 2.5, "width": 2.5, "phase": np.pi / 2}
    bank = np.array(
        [
            render_gabor((16, 16), frequency=frequency, orientation=angle, **shape)
            for frequency in np.linspace(0.8, 2.3, 6)
            for angle in np.arange(4) * np.pi / 4
        ]
    )
    shuffled = np.random.default_rng(0).permutation(24)
    assert list(shuffled[order_filters(bank[shuffled], 4)]) == list(range(24))
    assert list(shuffled[order_filters(bank[shuffled], 4, rows=2)]) == [4, 5, 6, 7, 16, 17, 18, 19]
