"""The rows of a text table or of a spreadsheet."""

import csv
import io
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any

from shapeyard.datasets.files.file import File, composed
from shapeyard.datasets.files.suffixes import SPREADSHEET_SUFFIXES
from shapeyard.errors import DatasetError

DELIMITERS = ",;\t| "
#: How R, pandas, Excel and databases write an empty cell.
MISSING = frozenset({"", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "<NA>"})
Row = list[str]
_ROWS_TO_TELL, _CHARACTERS_TO_TELL = 60, 2**17


@dataclass(frozen=True, slots=True)
class Grid:
    """A text file under one delimiter, or one sheet of a spreadsheet."""

    file: File
    delimiter: str = ""
    sheet: str | None = None

    @property
    def name(self) -> str:
        return self.file.name if self.sheet is None else f"{self.file.name}, sheet {self.sheet}"

    def rows(self) -> Iterator[tuple[int, Row]]:
        """Yield line numbers and cells, without empty rows."""
        if self.sheet is not None:
            yield from _sheet_rows(self.file, self.sheet)
            return
        with self.file.text() as text:
            yield from _text_rows(text, self.delimiter, self.name)

    def first_rows(self, count: int) -> list[Row]:
        return _stripped(islice(self.rows(), count))


def grids_of(file: File, merit: Callable[[list[Row]], Any]) -> list[Grid]:
    """Return a spreadsheet's sheets, or a text under the delimiter whose first rows rate best."""
    if file.suffix in SPREADSHEET_SUFFIXES:
        return [Grid(file, sheet=sheet) for sheet in _workbook(file).sheet_names]
    with file.text() as text:
        start = text.read(_CHARACTERS_TO_TELL)
    merits = {}
    for delimiter in DELIMITERS:
        if delimiter in start or delimiter == DELIMITERS[0] or (delimiter == " " and "\t" in start):
            try:
                rows = _text_rows(io.StringIO(start), delimiter, file.name)
                merits[delimiter] = merit(_stripped(islice(rows, _ROWS_TO_TELL)))
            except DatasetError:
                continue  # A wrong delimiter can leave a quotation open.
    return [Grid(file, max(merits, key=merits.__getitem__, default=DELIMITERS[0]))]


def cell(row: Row, column: int | None) -> str:
    return row[column].strip() if column is not None and column < len(row) else ""


def plain_heading(heading: str) -> str:
    """Return a heading without case and separators."""
    return re.sub(r"[\W_]", "", composed(heading).casefold())


def cell_text(value: object) -> str:
    """Write a typed value as a table would show it, so that class 3.0 is class 3."""
    if isinstance(value, float):
        return str(value).removesuffix(".0")
    return "" if value is None else str(value).strip()


def _text_rows(lines: Iterable[str], delimiter: str, name: str) -> Iterator[tuple[int, Row]]:
    if delimiter == " ":
        lines = (line.replace("\t", " ").replace("\u00a0", " ").strip() for line in lines)
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    try:
        for row in reader:
            if any(map(str.strip, row)):
                yield reader.line_num, row
    except csv.Error as error:
        raise DatasetError(f"{name}, line {reader.line_num}: {error}") from None


def _workbook(file: File) -> Any:
    from python_calamine import CalamineWorkbook

    return CalamineWorkbook.from_filelike(io.BytesIO(file.read()))


def _sheet_rows(file: File, name: str) -> Iterator[tuple[int, Row]]:
    has_merges = file.suffix != ".ods"  # calamine cannot tell there.
    sheet = _workbook(file).get_sheet_by_name(name, load_merged_cells=has_merges)
    first_row, first_column = sheet.start or (0, 0)
    rows = sheet.to_python()
    # Cells that are merged down a column show one value for all their rows.
    for (top, left), (bottom, _) in sheet.merged_cell_ranges if has_merges else []:
        if top >= first_row and 0 <= left - first_column < sheet.width:
            merged = rows[top - first_row : bottom - first_row + 1]
            for row in merged[1:]:
                row[left - first_column] = merged[0][left - first_column]
    for number, values in enumerate(rows, first_row + 1):
        if any(row := list(map(cell_text, values))):
            yield number, row


def _stripped(rows: Iterable[tuple[int, Row]]) -> list[Row]:
    return [[each.strip() for each in row] for _, row in rows]
