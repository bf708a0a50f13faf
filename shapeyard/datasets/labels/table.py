"""Reading the rows of label tables against a set's shapes."""

import re
import sys
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

from shapeyard.datasets.entry import Content, Entry, ObjectRow
from shapeyard.datasets.files.file import File, composed, split_name
from shapeyard.datasets.files.rows import MISSING, Grid, Row, cell, grids_of, plain_heading
from shapeyard.datasets.labels.class_columns import marked_class
from shapeyard.datasets.labels.columns import Columns, find_columns
from shapeyard.datasets.labels.matching import Fit, NameIndex
from shapeyard.datasets.objects.options import Objects
from shapeyard.datasets.options import Reading
from shapeyard.errors import DatasetError
from shapeyard.formulas import unescaped

_ROWS_TO_TELL = 500
_WHOLE = re.compile(r"(-?\d+)\.0")


class Naming(Enum):
    """What the rows of a table name."""

    FILES = auto()
    #: The photograph that shapes were traced on, or the shapes' own names.
    ALIASES = auto()
    #: The items of a set's only file.
    ITEMS = auto()


@dataclass(frozen=True)
class LabelTable:
    grid: Grid
    columns: Columns
    naming: Naming
    #: How many of its first rows name a shape.
    matches: int


class RowValues(NamedTuple):
    """What a table says of a shape."""

    label: str | None = None
    group: str | None = None
    #: The headings and the cells of the table's other columns.
    others: tuple[tuple[str, str], ...] = ()


#: How a row names a shape, that name, and the row's item, which may be empty.
_Key = tuple[Naming, str, str]


class LabelTables:
    """Collects what tables say of a set's entries."""

    def __init__(
        self, entries: list[Entry], reading: Reading, wanted: Collection[str] = ()
    ) -> None:
        self._reading, self._wanted = reading, wanted
        #: How many labels were passed over as a model's guesses, and how many were taken.
        self.guesses = self.labels_taken = 0
        sources = list(dict.fromkeys(entry.source for entry in entries))
        self._indexes = {Naming.FILES: NameIndex(sources)}
        if aliases := list(dict.fromkeys(entry.alias for entry in entries if entry.alias)):
            self._indexes[Naming.ALIASES] = NameIndex(aliases)
        if len(sources) == 1 and any(entry.item for entry in entries):
            self._indexes[Naming.ITEMS] = NameIndex([entry.item for entry in entries])
        self._has_items = any(entry.item for entry in entries)
        #: By naming and name, and then by item. Equal rows share one value, to save memory.
        self._whole: dict[Naming, dict[str, tuple[RowValues, Fit]]] = defaultdict(dict)
        self._by_item: dict[tuple[Naming, str], dict[str, tuple[RowValues, Fit]]] = {}
        self._shared: dict[tuple[RowValues, Fit], tuple[RowValues, Fit]] = {}

    def open(self, file: File) -> list[LabelTable]:
        """Return the tables of a file, or of its sheets, that may be about these shapes."""
        tables = [table for grid in grids_of(file, self._merit) if (table := self._open(grid))]
        return [table for table in tables if table.matches] or tables[:1]

    def _merit(self, rows: list[Row]) -> tuple[int, int]:
        """Prefer the delimiter that sets the most names apart."""
        split = [row for row in rows if len(row) > 1]
        indexes = self._indexes.values()
        named = sum(any(index.key(c) for index in indexes for c in row[:20]) for row in split)
        return named, max(Counter(map(len, split)).values(), default=0)

    def _open(self, grid: Grid) -> LabelTable | None:
        rows, tables = grid.first_rows(_ROWS_TO_TELL), []
        for naming, index in self._indexes.items():
            by_items = naming is Naming.ITEMS
            columns = find_columns(
                grid.name, rows, index, self._reading, self._wanted, in_order=by_items
            )
            if not columns:
                continue
            if naming is Naming.FILES and Naming.ITEMS in self._indexes and columns.item is None:
                continue
            matches = sum(bool(index.key(cell(row, columns.name))) for row in rows[columns.skip :])
            columns = replace(columns, item=None) if by_items else columns
            tables.append(LabelTable(grid, columns, naming, matches))

        def merit(table: LabelTable) -> tuple[int, bool, bool]:
            heading = plain_heading(cell(table.columns.headings, table.columns.name))
            by_items = table.naming is Naming.ITEMS
            is_own_id = heading in ("id", "fid", "item") or not table.matches
            return table.matches, table.columns.item is not None, by_items and is_own_id

        return max(tables, key=merit, default=None)

    def read(self, table: LabelTable, label: int | None) -> tuple[int, int]:
        """Take in a table's rows. Return how many of them name a shape, and how many do not."""
        grid, columns, index = table.grid, table.columns, self._indexes[table.naming]
        folder, stem, _ = split_name(grid.file.name)
        others, matched, unmatched = columns.others(label), 0, 0
        for position, (line, row) in enumerate(islice(grid.rows(), columns.skip, None)):
            where, name = f"{grid.name}, line {line}", cell(row, columns.name)
            name = unescaped(name) if columns.predictions else name
            texts = [cell(row, label), cell(row, columns.group)]
            if "\ufffd" in (joined := name + "".join(texts)):
                raise DatasetError(f"{where}: the text is not UTF-8; save the table as CSV UTF-8")
            if "\n" in joined:
                raise DatasetError(f"{where}: a cell runs over several lines; is a quote unclosed?")
            if columns.name is None:
                numbers, fit = [position][: len(index.names) - position], ()  # type: list[int], Fit
            else:
                numbers, fit = index.find(name, (folder, stem.partition("_")[0], texts[0]))
            matched, unmatched = matched + bool(numbers), unmatched + (not numbers)
            if numbers:
                names = [index.names[number] for number in numbers]
                _check_row(table, row, names, where)
                cells = tuple((heading, cell(row, c)) for c, heading in others.items())
                values = RowValues(
                    _label_in(row, label, columns, where), label_value(texts[1]), cells
                )
                self.labels_taken += bool(values.label)
                if columns.predictions and label == columns.predictions.label:
                    self.guesses += columns.predictions.has_guess(row)
                for found in names:
                    key = table.naming, found, label_value(cell(row, columns.item)) or ""
                    self._take(key, self._shared.setdefault((values, fit), (values, fit)), where)
        grid.file.check_unchanged()
        # A table that counts from 1 where a stack counts from 0 would shift every label.
        is_counted = table.naming is Naming.ITEMS and index.names[0].rpartition("/")[2].isdecimal()
        is_shifted = (
            is_counted and unmatched and (columns.name is None or matched < len(index.names))
        )
        if is_shifted or (columns.name is None and (unmatched or matched != len(index.names))):
            raise DatasetError(
                f"{grid.name} has {matched + unmatched:,} rows that do not pair up with the items "
                f"{index.names[0]} to {index.names[-1]} of {self._indexes[Naming.FILES].names[0]}; "
                "give it one row for each, or pass --labels-from none"
            )
        return matched, unmatched

    def _take(self, key: _Key, said: tuple[RowValues, Fit], where: str) -> None:
        naming, name, item = key
        rows = self._by_item.setdefault((naming, name), {}) if item else self._whole[naming]
        (old, old_fit), (new, new_fit) = rows.get(item or name, said), said
        for before, now in zip(old[:2], new[:2], strict=True):
            if before and now and before != now and old_fit[:2] == new_fit[:2]:
                raise DatasetError(
                    f"{where}: {name}{item and f' item {item}'} is {now!r} here but {before!r} in "
                    "an earlier row; remove one, or choose one table with --labels"
                )
        if old != new:
            (worse, _), (better, fit) = sorted(((old, old_fit), said), key=lambda each: each[1][:2])
            others = tuple((dict(worse.others) | dict(better.others)).items())
            said = RowValues(better.label or worse.label, better.group or worse.group, others), fit
        rows[item or name] = said

    def applied(self, entries: list[Entry], *, labels: bool) -> Iterator[Entry]:
        """Yield the entries with the tables' groups and properties, and their labels if wanted."""
        # With one row for each picture, a column such as "item" or "index" numbers no objects.
        numbers_objects = self._reading.objects is Objects.EACH or any(
            len(rows) > 1 for rows in self._by_item.values()
        )
        for entry in entries:
            values, objects = self._values_of(entry)
            if objects and not (numbers_objects or self._has_items):
                values, objects = next(iter(objects.values())), {}
            label, group = values.label if labels else entry.label, values.group or entry.group
            entry = entry.marked(label, group, values.others)
            if objects:
                rows = (
                    ObjectRow(item, v.label if labels else None, v.group, dict(v.others) or None)
                    for item, v in objects.items()
                )
                entry = replace(entry, objects=tuple(rows))
            yield entry

    def _values_of(self, entry: Entry) -> tuple[RowValues, dict[str, RowValues]]:
        """Return what is said of an entry, and by item of the objects yet to be found in it."""
        names = {Naming.ITEMS: entry.item, Naming.FILES: entry.source, Naming.ALIASES: entry.alias}
        objects: dict[str, RowValues] = {}
        for naming, name in names.items() if self._by_item else ():
            rows = self._by_item.get((naming, name or ""), {})
            if entry.item in rows:
                return rows[entry.item][0], {}
            if entry.content is Content.PIXELS:
                objects |= {
                    item.rpartition("/")[2]: values
                    for item, (values, _) in rows.items()
                    if item.rpartition("/")[0] == entry.item
                }
            elif len(rows) == 1 and not entry.item:
                return next(iter(rows.values()))[0], {}
        for naming, whole in self._whole.items():
            if said := whole.get(names[naming] or ""):
                return said[0], objects
        return RowValues(), objects


def _check_row(table: LabelTable, row: Row, names: list[str], where: str) -> None:
    headings = table.columns.headings
    if len(names) > 1 and len({split_name(name)[0] for name in names}) > 1:
        raise DatasetError(
            f"{where}: {cell(row, table.columns.name)!r} could be {names[0]} or {names[-1]}; "
            "add folders to the names"
        )
    is_longer = 0 < len(headings) < len(row)
    if is_longer and table.grid.sheet is None and any(map(str.strip, row[len(headings) :])):
        raise DatasetError(
            f"{where}: the row has more cells than the header; "
            f"put quotes round any cell that holds {table.grid.delimiter!r}"
        )


def _label_in(row: Row, column: int | None, columns: Columns, where: str) -> str | None:
    if columns.predictions and column is not None and column == columns.predictions.label:
        return label_value(columns.predictions.label_by_a_person(row))
    if column in columns.classes:
        return label_value(marked_class(row, columns.classes, where))
    label, genus = label_value(cell(row, column)), label_value(cell(row, columns.genus))
    # A species may have its genus already, in full or by its initial.
    if (
        label
        and genus
        and not label.casefold().startswith((genus.casefold(), f"{genus[0].casefold()}."))
    ):
        return sys.intern(f"{genus} {label}")
    return label


@lru_cache(maxsize=4096)
def label_value(text: str) -> str | None:
    """Return the label that a cell means, and None for an empty one."""
    if (text := text.rstrip("\0")) in MISSING:
        return None
    # pandas writes class 3 as 3.0 once any cell of its column is empty.
    whole = _WHOLE.fullmatch(text)
    return sys.intern(whole[1] if whole else composed(text))
