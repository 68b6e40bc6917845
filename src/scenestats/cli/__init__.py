"""The ``scenestats`` command. Each command imports the library when it runs, so --help is fast."""

import signal
import sys
from typing import Annotated

import typer

from scenestats import __version__
from scenestats.cli import comparison, density, filters, fitting, restoration, workflow
from scenestats.errors import InputError

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
for command in (
    *(fitting.fit, filters.gabors, filters.show, filters.responses, comparison.compare),
    *(restoration.denoise, restoration.inpaint, density.sample, density.evaluate, workflow.init),
):
    app.command()(command)


def _print_version(requested: bool) -> None:
    if requested:
        print(f"scenestats {__version__}")
        raise typer.Exit


@app.callback(epilog="Exit codes: 0 done, 1 out of disk or memory, 2 bad input, 130 interrupted.")
def _parse_global_options(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Learn models of natural images and video, and see what they learn.

    \b
    Examples:
      scenestats fit mrf photos/ -o model.npz
      scenestats show model.npz -o filters.png
      scenestats denoise noisy.png -o clean.png
      scenestats fit --help
    """


def main() -> None:
    """Run the command, and report input and resource errors as one line and an exit code."""
    signal.signal(signal.SIGTERM, lambda signum, _: sys.exit(128 + signum))  # runs cleanup handlers
    try:
        app(prog_name="scenestats")
    except InputError as error:
        _exit_with_error(str(error), 2)
    except OSError as error:
        _exit_with_error(f"{error}; check the disk's free space and permissions", 1)
    except MemoryError:
        _exit_with_error("out of memory; use smaller images or fewer filters", 1)


def _exit_with_error(message: str, exit_code: int) -> None:
    print("Error:", message.replace("\n", r"\n"), file=sys.stderr)
    sys.exit(exit_code)
