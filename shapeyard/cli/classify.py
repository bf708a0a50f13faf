"""`shapeyard classify` and `shapeyard similar`."""

import json
import sys
from collections.abc import Iterable
from typing import Annotated, Any

import typer

from shapeyard.cli.options import Json, Method, ModelPath
from shapeyard.cli.progress import progress_bar
from shapeyard.cli.settings import with_settings
from shapeyard.datasets.options import Reading
from shapeyard.errors import ShapeyardError
from shapeyard.storage.tables import write_rows

Inputs = Annotated[list[str], typer.Argument(help="Files, folders or archives.")]


@with_settings
def classify(
    model: ModelPath,
    inputs: Inputs,
    reading: Reading,
    method: Method = None,
    top: Annotated[int, typer.Option(min=1, help="How many labels to give for a shape.")] = 1,
    as_json: Json = False,
) -> None:
    """Label new shapes with a model, as CSV on stdout.

    Example: shapeyard classify result/model.h5 new-masks/ --top 3
    """
    from shapeyard.inference import queries

    with progress_bar() as progress:
        rows = queries.classify(model, inputs, reading, method, top, progress)
    ranks = range(2, max((len(row.get("top", ())) for row in rows), default=0) + 1)
    header = ["source", "item", "label", "confidence", "familiarity", "unfamiliar"]
    header += [f"{name}_{rank}" for rank in ranks for name in ("label", "confidence")]
    _print(rows, as_json, header, (row | _ranked_columns(row) for row in rows))


def _ranked_columns(row: dict[str, Any]) -> dict[str, Any]:
    """Return a row's top answers as the columns label_1, confidence_1, label_2 and so on."""
    answers = enumerate(row.get("top", ()), start=1)
    return {f"{name}_{rank}": value for rank, each in answers for name, value in each.items()}


@with_settings
def similar(
    model: ModelPath,
    inputs: Inputs,
    reading: Reading,
    top: Annotated[int, typer.Option(min=1, help="How many shapes to list for each.")] = 10,
    as_json: Json = False,
) -> None:
    """List the training shapes that are most like each input, as CSV on stdout.

    Example: shapeyard similar result/model.h5 leaf.png --top 5
    """
    from shapeyard.inference import queries

    with progress_bar() as progress:
        rows = queries.similar(model, inputs, reading, top, progress)
    header = ["source", "item", "rank", "similar_source", "similar_item", "similar_label"]
    lines = (
        row
        | {f"similar_{name}": value for name, value in each.items()}
        | {"rank": rank if each else None, "similarity": each.get("similarity")}
        for row in rows
        for rank, each in enumerate(row.get("similar", [{}]), start=1)
    )
    _print(rows, as_json, [*header, "similarity"], lines)


def _print(
    rows: list[dict[str, Any]], as_json: bool, header: list[str], lines: Iterable[dict[str, Any]]
) -> None:
    if as_json:
        print(json.dumps(rows))
    else:
        header = [*header, "error"]
        write_rows(sys.stdout, header, (map(line.get, header) for line in lines))
    failed = [row for row in rows if "error" in row]
    if len(failed) == len(rows):
        example = "".join(f"; {row['source']}: {row['error']}" for row in failed[:1])
        raise ShapeyardError(f"the input holds no usable shape{example}")
    if failed:
        print(f"{len(failed):,} of {len(rows):,} could not be used; see `error`", file=sys.stderr)
