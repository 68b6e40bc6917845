"""The manual's examples run as they are written, on small files and with short training."""

import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path
from types import ModuleType

import av
import numpy as np
import pytest
import tifffile
from PIL import Image
from scipy.io import savemat
from skimage import data

from scenestats.cli import app
from scenestats.cli.console import logger
from scenestats.models.registry import COMMANDS

pytestmark = pytest.mark.filterwarnings("ignore::scenestats.ConvergenceWarning")

ROOT = Path(__file__).parents[1]
PAGES = [
    "README.md",
    *sorted(path.relative_to(ROOT).as_posix() for path in ROOT.glob("docs/**/*.md")),
]


def read_code_blocks(page, language):
    text = (ROOT / page).read_text(encoding="utf-8")
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.MULTILINE | re.DOTALL)


@pytest.fixture(autouse=True)
def example_directory(tmp_path, monkeypatch):
    """Create the files that the examples name, and shorten the default training."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(logger, "handlers", [])
    for entry in COMMANDS.values():
        defaults = entry.get_class().__init__.__kwdefaults__
        monkeypatch.setitem(defaults, "max_steps", 3)
        monkeypatch.setitem(defaults, "n_samples", 1000)
    images = (data.astronaut(), data.coffee(), data.rocket(), data.chelsea())
    color_photos = [image[100:300, 100:400] for image in images]
    photos = [np.asarray(Image.fromarray(photo).convert("L")) for photo in color_photos]
    for directory in ("photos", "clips", "noisy", "scans"):
        Path(directory).mkdir()
    for index, photo in enumerate(color_photos):
        Image.fromarray(photo).save(f"photos/{index}.png")
    for name in ("photo", "noisy", "stimulus", "more", "noisy/a", "scans/a"):
        Image.fromarray(photos[0][:48, :64]).save(f"{name}.png")
    for name in ("mask", "dust"):
        Image.fromarray(np.eye(48, 64, dtype=bool)).save(f"{name}.png")
    stack = np.stack([photo[:48, :64] for photo in photos[:2]])
    tifffile.imwrite("stack.ome.tif", stack, metadata={"axes": "ZYX"})
    shutil.copy(ROOT / "tests/compatibility/format1/MRF.npz", "model.npz")
    savemat("A.mat", {"A": np.random.default_rng(0).normal(size=(64, 4))})
    with av.open("clips/pan.mp4", "w") as container:
        stream = container.add_stream("libx264", rate=25, width=128, height=96)
        for t in range(30):
            window = photos[3][t : t + 96, t : t + 128].copy()
            container.mux(stream.encode(av.VideoFrame.from_ndarray(window, format="gray")))
        container.mux(stream.encode())


@pytest.mark.parametrize("page", [page for page in PAGES if read_code_blocks(page, "python")])
def test_python_examples(page, monkeypatch):
    """The blocks of one page share a module, as they would in one script."""
    module = ModuleType("example")
    monkeypatch.setitem(sys.modules, module.__name__, module)
    for index, block in enumerate(read_code_blocks(page, "python"), start=1):
        exec(compile(block, f"{page}, block {index}", "exec"), vars(module))


@pytest.mark.parametrize("page", ["docs/library.md", "docs/own-data.md"])
def test_shell_examples(page):
    lines = "".join(read_code_blocks(page, "sh")).splitlines()
    assert lines
    for program, *arguments in (shlex.split(line, comments=True) for line in lines):
        assert program in ("scenestats", "snakemake")
        if program == "snakemake":
            app(["init", "."], standalone_mode=False)
            subprocess.run([sys.executable, "-m", program, "--dry-run", *arguments], check=True)
        else:
            assert not app(arguments, standalone_mode=False)
            assert Path(arguments[arguments.index("-o") + 1 if "-o" in arguments else -1]).exists()
