"""`shapeyard inspect`."""

import json
import sys
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from shapeyard.cli.options import Json
from shapeyard.cli.settings import with_settings
from shapeyard.datasets.options import Reading
from shapeyard.errors import ShapeyardError
from shapeyard.report.text import counted
from shapeyard.storage.tables import write_rows

if TYPE_CHECKING:
    from shapeyard.datasets.inspection import Inspection

_CLASSES_SHOWN, _SKIPS_SHOWN = 100, 20


@with_settings
def inspect(
    dataset: Annotated[list[str], typer.Argument(help="A folder, an archive, or files.")],
    reading: Reading,
    sheet: Annotated[
        Path | None, typer.Option(help="Write a contact sheet of the masks to this PNG file.")
    ] = None,
    overlay: Annotated[
        Path | None,
        typer.Option(help="Draw each image with its numbered outlines into this folder."),
    ] = None,
    sample: Annotated[int, typer.Option(min=1, help="Decode at most this many inputs.")] = 2000,
    as_list: Annotated[
        bool, typer.Option("--list", help="Print every shape's label as CSV instead.")
    ] = False,
    overwrite: Annotated[
        bool, typer.Option(help="Replace a sheet or overlays that exist.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Say how a dataset will be read: labels, classes, objects, and what is skipped.

    Example: shapeyard inspect masks/ --sheet sheet.png
    """
    from shapeyard.datasets.contact_sheet import contact_sheet
    from shapeyard.datasets.dataset import open_dataset
    from shapeyard.datasets.inspection import every_shape, inspect_dataset
    from shapeyard.datasets.overlays import write_overlays

    if sheet and sheet.exists() and not overwrite:
        raise ShapeyardError(f"{sheet} exists; choose another --sheet, or pass --overwrite")
    with open_dataset(dataset, reading) as opened:
        if sheet:
            picture = contact_sheet(opened)
            try:
                picture.save(sheet)
            except (OSError, ValueError) as error:
                raise ShapeyardError(f"cannot write {sheet}: {error}") from None
            print(f"Contact sheet: {sheet}", file=sys.stderr)
        if overlay:
            drawn = write_overlays(opened, overlay, sample, overwrite)
            print(f"Overlays: {drawn:,} in {overlay}", file=sys.stderr)
        if as_list:
            shapes = every_shape(opened, sample)
            header = ("source", "item", "label", "group")
            rows = ([getattr(entry, name) for name in header] for entry in shapes)
            if as_json:
                print(json.dumps([dict(zip(header, row, strict=True)) for row in rows]))
            else:
                write_rows(sys.stdout, header, rows)
            return
        found = inspect_dataset(opened, sample)
    if as_json:
        print(json.dumps(asdict(found)))
        return
    for line in _lines(found):
        # Names may hold line breaks and terminal escapes.
        print("".join(each if each.isprintable() else ascii(each)[1:-1] for each in line))


def _lines(found: Inspection) -> list[str]:
    classes = counted(len(found.classes), "class")
    lines = [f"{counted(found.shapes, 'shape')} in {classes}", *found.notes]
    if found.classes:
        sizes = [f"{size:>9,}  {label}" for label, size in found.classes.items()]
        lines += ["Classes:", *_first(sizes, _CLASSES_SHOWN)]
    if found.groups:
        lines.append(f"Groups: {found.groups:,}")
    whole = found.decoded == found.listed
    lines.append(
        f"Decoded: {'all' if whole else f'a sample of {found.decoded:,} of'} {found.listed:,}"
    )
    lines.append(f"Skipped: {len(found.skipped):,}")
    causes = [
        f"  {each.source}{each.item and f' item {each.item}'}: {each.cause}"
        for each in found.skipped
    ]
    return lines + _first(causes, _SKIPS_SHOWN)


def _first(lines: list[str], count: int) -> list[str]:
    more = [f"  and {len(lines) - count:,} more; --json lists all"] if len(lines) > count else []
    return lines[:count] + more
