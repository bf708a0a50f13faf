"""CSV in which users' text stays text."""

import csv
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TextIO

from shapeyard.formulas import escaped


def write_rows(stream: TextIO, header: Sequence[str], rows: Iterable[Iterable[object]]) -> None:
    """A cell that a spreadsheet would run as a formula gets an apostrophe in front."""
    writer = csv.writer(stream, lineterminator="\n")
    writer.writerow(map(spelled, header))
    writer.writerows(map(spelled, row) for row in rows)


def write_table(path: Path, header: Sequence[str], rows: Iterable[Iterable[object]]) -> None:
    with create_table(path) as stream:
        write_rows(stream, header, rows)


def create_table(path: Path) -> TextIO:
    return path.open("w", encoding="utf-8", errors="backslashreplace", newline="")


def spelled(value: object) -> object:
    if value is None or type(value) is float:  # The writer spells these itself, and faster.
        return value
    if isinstance(value, bytes):
        value = value.decode()
    if isinstance(value, str):
        return escaped(value)
    if isinstance(value, bool):
        return "true" if value else "false"
    return str(value)
