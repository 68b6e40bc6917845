"""``scenestats init``."""

import shlex
from pathlib import Path
from typing import Annotated

from typer import Argument

from scenestats.cli.console import Quiet, logger
from scenestats.errors import InputError
from scenestats.io.files import as_path, write_atomically

TEMPLATE_PATHS = ("Snakefile", "config.yaml", "workflow", "profiles", "envs")
PACKAGE_DIRECTORY = Path(__file__).parents[1]


def init(
    directory: Annotated[Path, Argument(help="Created if it does not exist.")], quiet: Quiet = False
) -> None:
    """Copy the Snakemake workflow into a directory.

    No file is overwritten.

    \b
    Example:
      scenestats init study && cd study && snakemake --cores 8
    """
    # A wheel contains the workflow inside the package; a checkout has it at its root.
    source = (
        PACKAGE_DIRECTORY / "template"
        if (PACKAGE_DIRECTORY / "template").is_dir()
        else PACKAGE_DIRECTORY.parents[1]
    )
    directory = as_path(directory)
    if directory.is_file():
        raise InputError(f"{directory} is a file; give the name of a directory")
    contents = {
        directory / path.relative_to(source): path.read_bytes()
        for part in TEMPLATE_PATHS
        for path in (source / part, *sorted((source / part).rglob("*")))
        if not path.is_dir() and path.parent.name != "__pycache__"
    }
    for path, content in contents.items():
        if path.exists() and path.read_bytes() != content:
            raise InputError(
                f"{path} exists and differs from the template; move it, or give a new directory"
            )
    for path, content in contents.items():
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            with write_atomically(path) as temporary_path:
                temporary_path.write_bytes(content)
    logger.info("Now run: cd %s && snakemake --cores 8", shlex.quote(str(directory)))
