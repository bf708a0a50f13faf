"""Labels and groups from tables."""

import re
import sys
from dataclasses import dataclass, replace
from itertools import islice
from typing import NamedTuple

from shapeyard.datasets.entry import Entry
from shapeyard.datasets.files.file import File, composed, split_name
from shapeyard.datasets.files.rows import cell, first_rows, rows_of
from shapeyard.datasets.labels.columns import Columns, find_columns
from shapeyard.datasets.labels.matching import Fit, NameIndex
from shapeyard.datasets.options import Reading
from shapeyard.errors import DatasetError

_ROWS_TO_TELL = 500
#: How R, pandas, Excel and databases write an empty cell.
_MISSING = {"", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "<NA>"}
_WHOLE = re.compile(r"(-?\d+)\.0")


@dataclass(frozen=True)
class LabelTable:
    file: File
    delimiter: str
    columns: Columns


class _Said(NamedTuple):
    label: str | None
    group: str | None
    fit: Fit


class Tables:
    """Reads tables against a set's entries. Rows name files, or the items of a set's only file."""

    def __init__(self, entries: list[Entry], reading: Reading) -> None:
        self._reading = reading
        self._sources = NameIndex(list(dict.fromkeys(entry.source for entry in entries)))
        self._has_items = any(entry.item for entry in entries)
        one_file = len(self._sources.names) == 1 and self._has_items
        self._items = NameIndex([entry.item for entry in entries]) if one_file else None
        self._said: dict[str | tuple[str, str], _Said] = {}
        self._alike: dict[_Said, _Said] = {}

    def open(self, file: File) -> LabelTable | None:
        """None if it is not about these shapes."""
        for index in filter(None, (self._sources, self._items)):
            delimiter, rows = first_rows(file, index.key, _ROWS_TO_TELL)
            in_order = index is self._items
            columns = find_columns(file.name, rows, index, self._reading, in_order=in_order)
            if columns and (in_order or not self._items or columns.item is not None):
                return LabelTable(
                    file, delimiter, replace(columns, item=None) if in_order else columns
                )
        return None

    def read(self, table: LabelTable, label: int | None) -> tuple[int, int]:
        """Take in a table's rows. Returns how many of them name a shape, and how many do not."""
        file, columns = table.file, table.columns
        items = self._items if columns.item is None else None
        index = items or self._sources
        folder, stem, _ = split_name(file.name)
        matched = unmatched = 0
        for position, (line, row) in enumerate(
            islice(rows_of(file, table.delimiter), columns.skip, None)
        ):
            where = f"{file.name}, line {line}"
            name, values = cell(row, columns.name), [cell(row, c) for c in (label, columns.group)]
            genus = _value(cell(row, columns.genus))
            if genus and _value(values[0]) and not _has_genus(values[0], genus):
                values[0] = f"{genus} {values[0]}"
            if "\ufffd" in name + "".join(values):
                raise DatasetError(f"{where}: the text is not UTF-8; save the table as CSV UTF-8")
            if any("\n" in value for value in (name, *values)):
                raise DatasetError(f"{where}: a cell runs over several lines; is a quote unclosed?")
            if columns.name is None:
                numbers, fit = [position][: len(index.names) - position], ()  # type: list[int], Fit
            else:
                numbers, fit = index.find(name, (folder, stem.partition("_")[0], values[0]))
            if len({split_name(index.names[number])[0] for number in numbers}) > 1:
                first, second = (index.names[number] for number in (numbers[0], numbers[-1]))
                raise DatasetError(
                    f"{where}: {name!r} could be {first} or {second}; add folders to the names"
                )
            if numbers and columns.headings and any(map(str.strip, row[len(columns.headings) :])):
                raise DatasetError(
                    f"{where}: the row has more cells than the header; "
                    f"put quotes round any cell that holds {table.delimiter!r}"
                )
            item = cell(row, columns.item) if self._has_items else ""
            said = _Said(_value(values[0]), _value(values[1]), fit)
            for found in (index.names[number] for number in numbers):
                key = (self._sources.names[0], found) if items else (found, item) if item else found
                self._take(key, self._alike.setdefault(said, said), where)
            matched, unmatched = matched + bool(numbers), unmatched + (not numbers)
        # A table that counts from 1 where a stack counts from 0 would shift every label.
        if items and (unmatched or (columns.name is None and matched != len(index.names))):
            raise DatasetError(
                f"{file.name} has {matched + unmatched:,} rows that do not pair up with the items "
                f"{index.names[0]} to {index.names[-1]} of {self._sources.names[0]}; give it one "
                "row for each, or pass --labels-from none"
            )
        return matched, unmatched

    def _take(self, key: str | tuple[str, str], said: _Said, where: str) -> None:
        before = self._said.get(key, said)
        for old, new in ((before.label, said.label), (before.group, said.group)):
            if old and new and old != new and before.fit[:2] == said.fit[:2]:
                name = key if isinstance(key, str) else " item ".join(key)
                raise DatasetError(
                    f"{where}: {name} is {new!r} here but {old!r} in an earlier row; "
                    "remove one, or choose one table with --labels"
                )
        worse, better = sorted((before, said), key=lambda each: each.fit[:2])
        if worse != better:
            better = _Said(better.label or worse.label, better.group or worse.group, better.fit)
        self._said[key] = better

    def said_of(self, entry: Entry) -> tuple[str | None, str | None]:
        """The label and the group."""
        said = self._said.get((entry.source, entry.item)) or self._said.get(entry.source)
        return (said.label, said.group) if said else (None, None)


def _has_genus(species: str, genus: str) -> bool:
    """In full or by its initial."""
    return species.casefold().startswith((genus.casefold(), f"{genus[0].casefold()}."))


def _value(text: str) -> str | None:
    if text in _MISSING:
        return None
    # pandas writes class 3 as 3.0 once any cell of its column is empty.
    whole = _WHOLE.fullmatch(text)
    return sys.intern(whole[1] if whole else composed(text))
