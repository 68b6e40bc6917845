import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from scenestats.datasets.registry import list_bundled_paths

ROOT = Path(__file__).parents[2]


class Project:
    """A copy of the workflow and the package, with the tiny config."""

    def __init__(self, directory):
        self.directory = directory
        for name in ("workflow", "profiles", "envs", "src"):
            shutil.copytree(ROOT / name, directory / name)
        for name in ("Snakefile", "config.yaml", "tests/tiny.yaml"):
            shutil.copy(ROOT / name, directory)

    def copy_photographs(self, name, indices):
        (self.directory / name).mkdir()
        for index in indices:
            shutil.copy(list_bundled_paths()[index], self.directory / name)
        return self.directory / name

    def start(self, *arguments, configfile="tiny.yaml", **options):
        command = [sys.executable, "-m", "snakemake", "--cores", "2", "--configfile", configfile]
        paths = os.pathsep.join(str(self.directory / name) for name in ("src", "site-packages"))
        return subprocess.Popen(
            [*command, "--nocolor", *map(str, arguments)],
            **{"cwd": self.directory} | options,
            env=os.environ | {"PYTHONPATH": paths},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )

    def run(self, *arguments, expect_failure=False, **options):
        process = self.start(*arguments, **options)
        output, _ = process.communicate()
        assert bool(process.returncode) == expect_failure, output
        return output

    def plan(self, *arguments, **options):
        """Return the rules that a run would execute, and the models that it would train."""
        output = self.run("--dry-run", *arguments, **options)
        models = re.findall(r"^rule fit:\n.*\n +output: \S+/(\S+)\.npz", output, re.MULTILINE)
        return set(re.findall(r"^(?:local)?rule (\w+):", output, re.MULTILINE)), set(models)


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    return Project(tmp_path_factory.mktemp("workflow") / "project")
