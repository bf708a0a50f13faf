"""`shapeyard dispatch`."""

import json
import sys
from pathlib import Path
from typing import Annotated

import typer

from shapeyard.cli.job_text import dataset_table
from shapeyard.cli.jobs import connect
from shapeyard.cli.options import Json, Overwrite
from shapeyard.cli.progress import live_text

_SOME_FAILED = 3


def dispatch(
    listing: Annotated[
        Path, typer.Argument(help="A TOML file of datasets and their options.", metavar="FILE")
    ],
    out: Annotated[Path, typer.Option(help="The folder for all results and comparison.csv.")],
    overwrite: Overwrite = False,
    as_json: Json = False,
) -> None:
    """Submit several datasets, fetch each result, and compare them. Exit code 3: some failed.

    Run it again to go on after an interruption. It submits nothing twice.

    Example: shapeyard dispatch datasets.toml --out results
    """
    from shapeyard.tasks.dispatching.listing import COMPARISON_FILE

    try:
        with live_text(sys.stderr) as show:
            outcomes = connect().dispatch(
                listing, out, overwrite=overwrite, show=lambda now: show(dataset_table(now))
            )
    except KeyboardInterrupt:
        print("Interrupted. The jobs go on, and the same command follows them.", file=sys.stderr)
        raise
    if as_json:
        print(json.dumps([each.model_dump(mode="json") for each in outcomes]))
    else:
        print(dataset_table(outcomes), f"Comparison: {out / COMPARISON_FILE}", sep="\n")
    if not all(each.folder for each in outcomes):
        raise typer.Exit(_SOME_FAILED)
