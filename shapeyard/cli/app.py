"""The `shapeyard` command: its subcommands, and errors as one line each."""

import gc
import sys
from typing import Annotated

import typer

from shapeyard import __version__
from shapeyard.cli import (
    classify,
    cluster,
    demo,
    dispatch,
    evaluate,
    export,
    inspect,
    jobs,
    pictures,
    start,
)
from shapeyard.errors import ShapeyardError

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)


def _print_version(asked: bool) -> None:
    if asked:
        print(f"shapeyard {__version__}")
        raise typer.Exit


@app.callback()
def shapeyard(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """Classify 2D shapes and boil each class down to prototypes. Start with `shapeyard demo`."""


for command in (
    *(demo.demo, inspect.inspect, start.run, classify.classify, pictures.explain, export.export),
    *(evaluate.evaluate, classify.similar, pictures.show),
):
    app.command()(command)
for command in (
    *(start.submit, jobs.status, jobs.wait, jobs.fetch, jobs.cancel, jobs.retry, jobs.clean),
    *(dispatch.dispatch, cluster.worker, cluster.workers, cluster.up),
):
    app.command(rich_help_panel="Cluster")(command)


def main() -> None:
    """Run the command line."""
    # Tables on stdout are UTF-8, like those in files, whatever the locale.
    sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")  # type: ignore[union-attr]
    gc.set_threshold(50_000)  # Listing a large set makes millions of objects, and no garbage.
    try:
        app()
    except (ShapeyardError, OSError) as error:
        sys.exit(f"error: {error}")
