"""The arguments and options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

from shapeyard.learning.methods import BUILT_IN

ModelPath = Annotated[Path, typer.Argument(help="A job's model.h5.")]
ResultFolder = Annotated[Path, typer.Option(help="The folder for the result files.")]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace a result that is there.")]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON document on stdout.")]
METHOD_NAMES = ", ".join(BUILT_IN)
Method = Annotated[
    str | None, typer.Option(help=f"One of {METHOD_NAMES}; by default the model's best.")
]
Corrections = Annotated[
    list[Path] | None,
    typer.Option(
        help="A table (source, item, label) that relabels the shapes it lists; may be repeated."
    ),
]
Split = Annotated[
    str,
    typer.Option(
        help="auto keeps the set's own train and test folders, and none pools them. "
        "Or name the column that says train, val or test."
    ),
]
