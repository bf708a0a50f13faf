"""`--columns`: the cells of a label table that count as evidence beside the shape."""

import re
from collections.abc import Mapping, Sequence

from shapeyard import texts
from shapeyard.datasets.entry import Entry
from shapeyard.datasets.files.rows import MISSING
from shapeyard.datasets.labels.properties import Properties, shape_rows
from shapeyard.datasets.options import EvidenceColumns
from shapeyard.errors import DatasetError
from shapeyard.ragged import Array

_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?")
_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?")
_LONGEST_CELL = 200


def find_evidence(
    entries: list[Entry], asked: Sequence[str], *, for_model: bool
) -> EvidenceColumns:
    """Find the columns that the user asks for, or that a given model was trained with."""
    if not asked:
        return EvidenceColumns()
    properties = Properties(entries)
    option = "the model, which was trained with it" if for_model else "--columns"
    headings = tuple(properties.require(name, option) for name in asked)
    rows = [row.properties or {} for row in shape_rows(entries)]
    columns = [{row.get(heading, "") for row in rows} - MISSING for heading in headings]
    width = max((len(text.encode()) for column in columns for text in column), default=1)
    if width > _LONGEST_CELL:
        raise DatasetError(f"--columns takes numbers and words of up to {_LONGEST_CELL} bytes")
    commas = tuple(map(_meaning_of_commas, columns))
    return EvidenceColumns(headings=headings, commas=commas, width=width)


def cells_of(rows: Sequence[Mapping[str, str] | None], evidence: EvidenceColumns) -> Array:
    """Return (shapes, columns) text. A missing cell is empty, and decimal marks are points."""
    found = (
        "" if (text := (row or {}).get(heading, "")) in MISSING else text.replace(",", comma)
        for row in rows
        for heading, comma in zip(evidence.headings, evidence.commas, strict=True)
    )
    cells = texts.encode(found).astype(f"S{evidence.width}")
    return cells.reshape(len(rows), len(evidence.headings))


def _meaning_of_commas(column: set[str]) -> str:
    """A comma is a decimal mark, unless some cell shows that it parts the thousands."""
    with_commas = [text for text in column if "," in text]
    if all(map(_THOUSANDS.fullmatch, with_commas)) and any("." in text for text in column):
        return ""
    return "." if all(map(_NUMBER.fullmatch, with_commas)) else ","
