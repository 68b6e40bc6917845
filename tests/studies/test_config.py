from pathlib import Path

import pytest
import yaml

from scenestats import InputError
from scenestats.studies.common.config import reject_duplicate_keys
from scenestats.studies.config import Config

CONFIG_TEXT = (Path(__file__).parents[2] / "config.yaml").read_text()


def parse_config(*arguments, text=CONFIG_TEXT, **changes):
    return Config.parse(yaml.safe_load(text.encode()) | changes, arguments)


def test_bom_and_crlf_are_accepted():
    saved = "\ufeff" + CONFIG_TEXT.replace("tol: 0.001", "tol: 1e-3").replace("\n", "\r\n")
    assert "1e-3" in saved and parse_config(text=saved) == parse_config()


def test_paths_and_names_are_read_verbatim(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    (tmp_path / "2024.10").mkdir()
    config = parse_config("images=~/2024.10", "name=007", name=7)
    assert (config.images, config.run_name) == (tmp_path / "2024.10", "007")
    assert str(tmp_path) not in str(config.dump_resolved())


@pytest.mark.parametrize("name", ["published", "Paper", "quick", "../x", "a/b", ".", "a;b", "a\n"])
def test_reserved_and_unsafe_names_are_rejected(name):
    with pytest.raises(InputError, match="name is"):
        parse_config(name=name)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"imagse": "."}, "imagse is '.'; there is no such key"),
        ({"seeds": 0}, "seeds is 0"),
        ({"seeds": True}, "seeds is True; give a number"),
        ({"log": "maybe"}, "log is 'maybe'"),
        ({"downscale": float("nan")}, "downscale is nan"),
        ({"chapters": "mrf, mrf"}, "duplicate value 'mrf'"),
        ({"studies": None}, "studies is None"),
        ({"study": "papre"}, "give one of quick, paper"),
        ({"images": "nowhere"}, "images is 'nowhere'; give a path that exists"),
    ],
)
def test_error_message_is_one_line(changes, message):
    with pytest.raises(InputError, match=message) as error:
        parse_config(**changes)
    assert "\n" not in str(error.value)


@pytest.mark.parametrize(
    ("original", "replacement", "message"),
    [
        ("sizes: [6, 8]", "sizes: [6, 6]", "mrf.sizes .* duplicate value 6"),
        ("sigmas: [15, 25, 50]", "sigmas: [15, '15']", "sigmas .* duplicate value 15"),
        ("amounts: [500, 4000]", "amounts: [500, 500]", "amounts .* duplicate"),
        ("rates: [0.3]", "rates: [0.3, 3e-1]", "rates .* duplicate"),
        ("steps: [20, 80, 320]", "steps: [20, 20]", "steps .* duplicate"),
        ("steps: [20, 80, 320]", "steps: [20, yes]", "steps .* instead of a boolean"),
        ("sizes: [6, 8]", "sizes: []", "mrf.sizes"),
        ("{6: 19,", "{6: 10,", r"tile_sizes\[6\] must be at least 11"),
        ("batch_size: 1000,", "batch_size: 1000000,", "batch_size .* 100000"),
    ],
)
def test_invalid_study_setting_is_rejected(original, replacement, message):
    with pytest.raises(InputError, match=message):
        parse_config(text=CONFIG_TEXT.replace(original, replacement))


def test_duplicate_key_is_rejected_with_its_line(tmp_path):
    path = tmp_path / "config.yaml"
    path.write_text("a: &x {b: 1}\nc: {<<: *x, b: 2}\n")
    reject_duplicate_keys(path)
    path.write_text("models:\n  m: {kind: ica}\n  m: {kind: mrf}\n")
    with pytest.raises(InputError, match="line 3: remove the duplicate key 'm'"):
        reject_duplicate_keys(path)


def test_every_filter_size_has_a_default_tile_size():
    config = parse_config(text=CONFIG_TEXT.replace("sizes: [6, 8]", "sizes: [7, 8]"))
    assert [config.selected_study.mrf.get_tile_size(size) for size in (7, 12)] == [22, 36]


def test_paper_study_has_the_papers_sizes():
    study = parse_config(study="paper").selected_study
    options = {
        m: study.mrf.get_options("main", m, 12, "cpu") for m in ("ica", "overcomplete", "mrf")
    }
    assert [o["n_filters"] for o in options.values()] == [144, 2304, 144]
    assert [o["n_samples"] for o in options.values()] == [20_000, 20_000, 5000]
    assert (options["mrf"]["tile_size"], options["mrf"]["batch_size"], study.seeds) == (36, 20, 10)


def test_log_applies_to_video_only_if_no_images_are_set(tmp_path):
    both = parse_config(images=tmp_path, video=tmp_path, log=True)
    assert [both.get_source("own", name).log for name in ("own_images", "own_video")] == [
        True,
        False,
    ]
    assert parse_config(video=tmp_path, log=True).get_source("own", "own_video").log
