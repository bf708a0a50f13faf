"""`--corrections`: tables that change the labels of the shapes they name, and of no others."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from shapeyard.datasets.entry import Content, Entry, ObjectRow, Skipped
from shapeyard.datasets.files.file import on_disk
from shapeyard.datasets.files.rows import Grid, Row, cell, grids_of, plain_heading
from shapeyard.datasets.labels.guesses import ADVICE, PredictionColumns, guesses_note
from shapeyard.datasets.labels.headings import LABEL_HEADINGS, NAME_HEADINGS, rank_of
from shapeyard.datasets.labels.matching import NameIndex
from shapeyard.datasets.labels.table import label_value
from shapeyard.datasets.limits import blaming_the_file
from shapeyard.errors import DatasetError, UnusableShapeError
from shapeyard.formulas import unescaped

EXCLUDED = "excluded by --corrections"
_YES, _NO = {"true", "yes", "1", "x"}, {"", "false", "no", "0"}
_ROWS_NAMED = 10
_ROWS_TO_HEADER = 50


class Correction(NamedTuple):
    source: str
    #: Empty for every shape of the file.
    item: str
    #: None where the shape is to be excluded.
    label: str | None
    #: The table and the line.
    where: str

    def __str__(self) -> str:
        return f"{self.source}{self.item and '#' + self.item} ({self.where})"


@dataclass
class Corrected:
    """A set after its corrections."""

    entries: list[Entry]
    excluded: list[Skipped] = field(default_factory=list)
    #: The rows for objects that are yet to be cut from their pictures, which may not be there.
    pending: list[Correction] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def corrected(entries: list[Entry], tables: Sequence[Path]) -> Corrected:
    """Apply the tables in turn, so that a later one overrides an earlier one."""
    found = Corrected(entries)
    if not tables:
        return found
    shapes, unmatched = _Shapes(entries), []
    for path in tables:
        rows = list(_read(path, found.notes))
        missed = shapes.take(rows)
        unmatched += missed
        found.notes.append(f"Corrections: {len(rows) - len(missed):,} rows of {path.name}.")
    found.entries = []
    for position, entry in enumerate(entries):
        said = shapes.said.get(position, {})
        if "" in said and said[""].label is None:
            found.excluded.append(Skipped(entry.source, entry.item, EXCLUDED))
            continue
        found.entries.append(_with_corrections(entry, said) if said else entry)
        found.pending += (row._replace(source=entry.source) for item, row in said.items() if item)
    found.notes += unmatched_notes(unmatched)
    return found


def unmatched_notes(rows: Sequence[object]) -> list[str]:
    """Return the sentence that names the rows which match no shape, if there are any."""
    listed = "; ".join(map(str, rows[:_ROWS_NAMED])) + "; …" * (len(rows) > _ROWS_NAMED)
    return [f"Corrections that match no shape: {len(rows):,}. They are {listed}."] if rows else []


class _Shapes:
    """Finds the entries that corrections name."""

    def __init__(self, entries: list[Entry]) -> None:
        self._entries = entries
        self._by_source: dict[str, dict[str, int]] = defaultdict(dict)
        for position, entry in enumerate(entries):
            self._by_source[entry.source][entry.item] = position
        #: For an entry's position, the correction of itself under "", and of its objects by item.
        self.said: dict[int, dict[str, Correction]] = defaultdict(dict)

    def take(self, rows: list[Correction]) -> list[Correction]:
        """Take in the rows of one table, and return those that match nothing."""
        unmatched, seen = [], dict[tuple[str, str], Correction]()
        # A row for one shape comes before a row for its whole file, wherever each stands.
        for row in sorted(rows, key=lambda row: bool(row.item)):
            source = self._source_of(row)
            places = self._places(source, row.item) if source else []
            if not (source and places):
                unmatched.append(row)
            elif (earlier := seen.setdefault((source, row.item), row)).label != row.label:
                raise DatasetError(f"--corrections: {row} contradicts {earlier}; remove one")
            for position, item in places:
                self.said[position] = (self.said[position] if item else {}) | {item: row}
        return unmatched

    def _source_of(self, row: Correction) -> str | None:
        if row.source in self._by_source:
            return row.source
        names = [self._index.names[number] for number in self._index.find(row.source, ())[0]]
        if len(names) > 1:
            raise DatasetError(
                f"--corrections: {row} could be {names[0]} or {names[1]}; give its whole source"
            )
        return names[0] if names else None

    def _places(self, source: str, item: str) -> list[tuple[int, str]]:
        """Return positions of entries, each with the item of an object in it, or with ""."""
        items = self._by_source[source]
        if not item or item in items:
            return [(position, "") for position in ([items[item]] if item else items.values())]
        position = items.get(item.rpartition("/")[0])
        is_uncut = position is not None and self._entries[position].content is Content.PIXELS
        return [(position, item)] if is_uncut and position is not None else []

    @cached_property
    def _index(self) -> NameIndex:
        return NameIndex(list(self._by_source))


def _with_corrections(entry: Entry, said: dict[str, Correction]) -> Entry:
    objects = {row.item: row for row in entry.objects}
    if whole := said.get(""):
        entry = entry.marked(whole.label, entry.group)
        objects = {item: row._replace(label=None) for item, row in objects.items()}
    for item, correction in said.items():
        if item:
            row = objects.get(item, ObjectRow(item))
            objects[item] = row._replace(label=correction.label, excluded=not correction.label)
    return replace(entry, objects=tuple(objects.values()))


def _read(path: Path, notes: list[str]) -> Iterator[Correction]:
    try:
        with blaming_the_file("unreadable table"):
            grids = grids_of(on_disk(str(path), path.name), _headings_known)
            grid = max(grids, key=lambda each: _headings_known(each.first_rows(_ROWS_TO_HEADER)))
            rows = list(grid.rows())
    except UnusableShapeError as error:
        raise DatasetError(f"--corrections {path}: {error}") from error
    yield from _corrections_in(grid, rows, notes)


def _headings_known(rows: list[Row]) -> int:
    return max((sum(column is not None for column in _columns(row)) for row in rows), default=0)


def _columns(headings: Row) -> tuple[int | None, ...]:
    """Return the columns of the source, the item, the label and the exclusion."""
    return tuple(
        min(
            (c for c, heading in enumerate(headings) if rank_of(heading, patterns) < len(patterns)),
            key=lambda column: rank_of(headings[column], patterns),
            default=None,
        )
        for patterns in (NAME_HEADINGS, ("item",), LABEL_HEADINGS[:2], ("excluded?",))
    )


def _corrections_in(
    grid: Grid, rows: list[tuple[int, Row]], notes: list[str]
) -> Iterator[Correction]:
    # A title may stand above the header.
    known = [_headings_known([row]) >= 2 for _, row in rows[:_ROWS_TO_HEADER]]
    rows = rows[known.index(True) :] if any(known) else rows
    headings = rows[0][1] if rows else []
    source, item, label, exclude = _columns(headings)
    predictions = PredictionColumns.among(headings)
    if source is None or (label is None and exclude is None and not predictions):
        raise DatasetError(
            f"--corrections {grid.name} needs the headings source and label, and item where a "
            f"file holds several shapes (its headings: {', '.join(headings[:12]) or 'none'})"
        )
    guesses = used = 0
    for line, row in rows[1:]:
        where = f"{grid.name}, line {line}"
        _check_cells(grid, row, len(headings), where)
        text = predictions.label_by_a_person(row) if predictions else unescaped(cell(row, label))
        guesses += bool(predictions and predictions.has_guess(row))
        if (mark := plain_heading(cell(row, exclude))) not in _YES | _NO:
            raise DatasetError(f"{where}: exclude is true or empty, not {cell(row, exclude)!r}")
        # An empty label is a cell that has not been filled in yet.
        if mark in _YES or label_value(text):
            used += 1
            name, number = unescaped(cell(row, source)), unescaped(cell(row, item))
            new = None if mark in _YES else label_value(text)
            yield Correction(name, label_value(number) or "", new, where)
    if guesses and not used:
        raise DatasetError(f"--corrections {grid.name} holds only a model's guesses; {ADVICE}")
    notes += [guesses_note(grid.name, guesses)] * bool(guesses)


def _check_cells(grid: Grid, row: Row, width: int, where: str) -> None:
    if "\ufffd" in "".join(row):
        raise DatasetError(f"{where}: the text is not UTF-8; save the table as CSV UTF-8")
    if grid.sheet is None and "\n" in "".join(row):
        raise DatasetError(f"{where}: a cell runs over several lines; is a quote unclosed?")
    if grid.sheet is None and any(map(str.strip, row[width:])):
        raise DatasetError(
            f"{where}: the row has more cells than the header; "
            f"put quotes round any cell that holds {grid.delimiter!r}"
        )
