import shlex
import signal
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image

import scenestats as ss
from scenestats.cli import main
from scenestats.cli.console import logger
from scenestats.datasets.registry import list_bundled_paths
from scenestats.io.encoding import write_image
from scenestats.io.pixels import as_stored_image

RGB = np.asarray(Image.open(list_bundled_paths()[0]))[60:108, 180:244]


@pytest.fixture(scope="session")
def input_directory(tmp_path_factory):
    directory = tmp_path_factory.mktemp("samples")
    photos = [ss.read_image(path)[:160, 100:300] for path in list_bundled_paths()[3:7]]
    (directory / "photos").mkdir()
    for index, photo in enumerate(photos):
        write_image(directory / "photos" / f"{index} {{é}}.png", as_stored_image(photo))
    np.save(directory / "clip.npy", [photos[3][t : t + 100, t : t + 100] for t in range(20)])
    options = {"n_filters": 16, "filter_size": 6, "max_steps": 20, "n_samples": 500}
    for name, model in (("mrf", ss.MRF), ("ica", ss.ScoreMatchingICA)):
        model(**options, random_state=0).fit(directory / "photos").save(directory / f"{name}.npz")
    return directory


@pytest.fixture
def run_command(input_directory, tmp_path, monkeypatch, capsys):
    """Run a command line in an empty directory, with the samples in ``in/``."""
    monkeypatch.chdir(tmp_path)
    Path("in").symlink_to(input_directory)
    Image.fromarray(RGB).save("photo.png")
    monkeypatch.setattr(signal, "signal", lambda *args: None)
    monkeypatch.setattr(logger, "handlers", [])

    def run_command(line, code=0):
        monkeypatch.setattr(sys, "argv", ["scenestats", *shlex.split(line)])
        with pytest.raises(SystemExit) as exit_info:
            main()
        out, err = capsys.readouterr()
        assert (exit_info.value.code or 0) == code, err
        return SimpleNamespace(out=out, err=err)

    return run_command
