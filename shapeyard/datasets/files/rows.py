"""The rows of a CSV or TSV table."""

import csv
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import islice

from shapeyard.datasets.files.file import File
from shapeyard.errors import DatasetError

DELIMITERS = ",;\t| "
Row = list[str]


def rows_of(file: File, delimiter: str) -> Iterator[tuple[int, Row]]:
    """Line numbers and cells, without empty rows."""
    with file.text() as text:
        lines = (line.replace("\t", " ").strip() for line in text) if delimiter == " " else text
        reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
        try:
            for row in reader:
                if any(map(str.strip, row)):
                    yield reader.line_num, row
        except csv.Error as error:
            raise DatasetError(f"{file.name}, line {reader.line_num}: {error}") from None


def first_rows(file: File, is_name: Callable[[str], object], count: int) -> tuple[str, list[Row]]:
    """The delimiter that sets the most file names apart, and the first rows under it."""

    def merit(rows: list[Row]) -> tuple[int, int]:
        split = [row for row in rows[:200] if len(row) > 1]
        widths = Counter(map(len, split))
        return sum(any(map(is_name, row[:20])) for row in split), max(widths.values(), default=0)

    readings = {}
    for delimiter in DELIMITERS:
        try:
            readings[delimiter] = _stripped(islice(rows_of(file, delimiter), 200))
        except DatasetError:
            continue  # a wrong delimiter can leave a quotation open
    delimiter = max(readings, key=lambda each: merit(readings[each]), default=",")
    return delimiter, _stripped(islice(rows_of(file, delimiter), count))


def _stripped(rows: Iterator[tuple[int, Row]]) -> list[Row]:
    return [[cell.strip() for cell in row] for _, row in rows]


def cell(row: Row, column: int | None) -> str:
    return row[column].strip() if column is not None and column < len(row) else ""
