"""A workaround for the Slurm executor plugin's parsing of ``sacct``."""

import os
import shlex
import shutil
from pathlib import Path

from scenestats.io.files import write_text


def install_sacct_wrapper(directory: Path) -> None:
    """If ``sacct`` exists, shadow it on ``PATH`` with a wrapper that prints plain job states.

    ``sacct`` prints ``CANCELLED by <uid>``, which the plugin treats as a running job forever. The
    plugin uses ``sacct`` even if configured for ``squeue``, where Slurm's ``MinJobAge`` is low.
    """
    wrapper, sacct = directory.absolute() / "sacct", shutil.which("sacct")
    if sacct is None or Path(sacct) == wrapper:
        return
    directory.mkdir(parents=True, exist_ok=True)
    pipeline = f"{shlex.quote(sacct)} \"$@\" | sed 's/CANCELLED by [0-9]*/CANCELLED/'"
    write_text(wrapper, f"#!/usr/bin/env bash\nset -o pipefail\n{pipeline}\n")
    wrapper.chmod(0o755)
    os.environ["PATH"] = f"{wrapper.parent}{os.pathsep}{os.environ['PATH']}"
