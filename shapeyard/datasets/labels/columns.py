"""Finding a table's header, and its columns of names, labels and groups."""

import re
from collections import Counter
from dataclasses import dataclass

from shapeyard.datasets.files.file import composed, split_name
from shapeyard.datasets.files.rows import Row, cell
from shapeyard.datasets.files.suffixes import SHAPE_SUFFIXES
from shapeyard.datasets.labels import words
from shapeyard.datasets.labels.matching import NameIndex
from shapeyard.datasets.options import Reading
from shapeyard.errors import DatasetError

# Headings without case and separators, the most telling first.
_NAMES = (
    "(image|img|mask|photo|picture)?(file|filename|filepath|path|fname)s?|source",
    "(image|img|mask|photo|picture|file)(name|id)?s?",
    "name|id|(shape|sample|specimen)(name|id)?",
)
_LABELS = (
    "(class|true)?label(name|id)?s?",
    "(class|category|target|species|taxon)(name|id|e?s)?|categories|scientificname",
    "y|type|kind|digit|letter|char|character|genus|breed",
)
_ITEMS = "item|page|instance(id)?|annotation(id)?|line|slice|frame|value|index|label"
_NUMBER = re.compile(r"[-+]?[\d.,]+(e[-+]?\d+)?", re.IGNORECASE)
_DATE = re.compile(r"(\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{4})([ T].*)?")


@dataclass(frozen=True)
class Columns:
    #: How many rows stand before the data.
    skip: int
    headings: Row
    #: None where the rows follow the shapes of one file in order.
    name: int | None
    item: int | None
    group: int | None
    #: The columns that could hold the labels.
    labels: list[int]
    #: Whether a heading, or the user, says that they do.
    sure: bool
    #: Beside a column of species, since alba alone may be an oak or a willow.
    genus: int | None

    def title(self, column: int) -> str:
        return cell(self.headings, column) or str(column + 1)


def _plain(heading: str) -> str:
    return re.sub(r"[\W_]", "", composed(heading).casefold())


def _rank(heading: str, patterns: tuple[str, ...]) -> int:
    """0 for the most telling, and ``len(patterns)`` for one that tells nothing."""
    plain = _plain(heading)
    return next((n for n, each in enumerate(patterns) if re.fullmatch(each, plain)), len(patterns))


def find_columns(
    table: str, rows: list[Row], index: NameIndex, reading: Reading, *, in_order: bool
) -> Columns | None:
    """None if the table names none of the files. ``in_order`` allows one that names nothing."""
    skip = _rows_before_data(rows, index, reading)
    headings, data = rows[skip - 1] if skip else [], rows[skip:]
    if not data:
        return None
    width = max(map(len, data))
    # R gives its column of row numbers no heading at all.
    if (
        len(headings) == width - 1
        and all(row[0].isdigit() for row in data)
        and all(split_name(cell(row, 1))[2].lower() in SHAPE_SUFFIXES for row in data)
    ):
        headings = ["", *headings]
    label, group, name = (
        _asked_for(asked, headings, width)
        for asked in (reading.label_column, reading.groups, reading.name_column)
    )
    ranks = [_rank(cell(headings, column), _LABELS) for column in range(width)]
    if name is None:
        free = [c for c in range(width) if c != label and (ranks[c] > 1 or label is not None)]
        name = _name_column(table, headings, data, free, index, in_order)
        if reading.name_column and name is not None:
            raise missing_column(table, repr(reading.name_column), headings)
    if name is None and not in_order:
        return None
    others = [column for column in range(width) if column != name]
    plain = [_plain(cell(headings, column)) for column in range(width)]
    best = min((ranks[column] for column in others if column != group), default=len(_LABELS))
    if reading.label_column:
        labels = [] if label is None else [label]
    elif best < len(_LABELS):
        labels = _distinct([c for c in others if ranks[c] == best and c != group], data)
        # In a table of specimens, "class" may be Insecta throughout, and "label" each one's tag.
        if not any(_makes_classes(column, data) for column in labels):
            rivals = (c for c in others if c != group and (ranks[c] < 2 or plain[c] == "genus"))
            labels += [column for column in rivals if _makes_classes(column, data)]
    else:
        labels = _distinct(_categorical([c for c in others if c != group], data), data)
    items = (c for c in others if c not in labels and re.fullmatch(_ITEMS, plain[c]))
    sure = bool(labels) and (label is not None or best < len(_LABELS))
    binomial = label is None and [plain[c] for c in labels] == ["species"] and "genus" in plain
    genus = plain.index("genus") if binomial else None
    return Columns(skip, headings, name, next(items, None), group, labels, sure, genus)


def missing_column(table: str, what: str, headings: Row) -> DatasetError:
    listed = ", ".join(headings[:12]) or "none"
    return DatasetError(
        f"{table} has no column {what} in rows that name these files (its headings: {listed})"
    )


def _rows_before_data(rows: list[Row], index: NameIndex, reading: Reading) -> int:
    """The header is the last of them, below any title."""
    asked = {
        _plain(each or "") for each in (reading.name_column, reading.label_column, reading.groups)
    }
    asked = {each for each in asked if each and not each.isdigit()}
    width = Counter(sum(map(bool, row)) for row in rows).most_common(1)[0][0] if rows else 0
    header = 0
    for number, row in enumerate(rows[:50]):
        filled = [each for each in row if each]
        known = sum(
            _plain(each) in asked or _rank(each, _NAMES) < len(_NAMES) or _rank(each, _LABELS) < 2
            for each in filled
        )
        if known >= min(2, max(width, 1)):
            return number + 1
        if len(filled) >= width and any(map(index.key, filled)):
            return header
        if len(filled) >= width and not any(re.search(r"\d\.|^\d+$", each) for each in filled):
            header = number + 1
    return 0


def _asked_for(asked: str | None, headings: Row, width: int) -> int | None:
    """By its heading, or by its number from 1."""
    if not asked:
        return None
    for spelling in (str, _plain):
        if spelling(asked) in (spelled := list(map(spelling, headings))):
            return spelled.index(spelling(asked))
    return int(asked) - 1 if asked.isdecimal() and 0 < int(asked) <= width else None


def _name_column(
    table: str, headings: Row, data: list[Row], free: list[int], index: NameIndex, in_order: bool
) -> int | None:
    keys = {column: [index.key(cell(row, column)) for row in data] for column in free}
    counts = {column: len(set(keys[column]) - {None}) for column in free}
    most = max(counts.values(), default=0)

    def rank(column: int) -> tuple[bool, int, bool]:
        bare_numbers = all(_NUMBER.fullmatch(cell(row, column)) for row in data[:20])
        heading = cell(headings, column)
        return bare_numbers, _rank(heading, _NAMES), bool(headings) and not heading

    # A count or a measurement can equal some numeric names by chance, but then it repeats.
    fitting = [
        column
        for column in free
        if counts[column]
        and (
            rank(column)[1] < len(_NAMES)
            or (2 * counts[column] > most and not rank(column)[0])
            or counts[column] >= 0.9 * max(most, sum(map(bool, keys[column])))
        )
    ]
    fitting.sort(key=lambda column: (rank(column), -counts[column]))
    if not fitting:
        # A long table's first rows may all be about files that are not here.
        headed = [column for column in free if rank(column)[1] < len(_NAMES)]
        return None if in_order else min(headed, key=rank, default=None)
    first, *rest = fitting
    for other in rest:
        alike = rank(other) == rank(first) and counts[other] == counts[first]
        if alike and keys[other] != keys[first]:
            raise DatasetError(
                f"{table}: columns {first + 1} and {other + 1} could both name the files; "
                "pass --name-column with a heading or a number"
            )
    return first


def _categorical(columns: list[int], data: list[Row]) -> list[int]:
    """The columns of words, or a lone column of whole numbers that repeat.

    Others are measurements, dates, or the split into training and test sets.
    """
    values = {column: {cell(row, column) for row in data} - {""} for column in columns}
    filled = [
        column
        for column in columns
        if not any(all(map(kind.fullmatch, values[column])) for kind in (words.SPLIT, _DATE))
    ]
    if len(filled) == 1:
        lone = values[filled[0]]
        fractions = any(re.fullmatch(r"-?\d*[.,]\d*[1-9]\d*", each) for each in lone)
        counts = len(lone) > max(5, 0.9 * len(data)) and all(map(_NUMBER.fullmatch, lone))
        return [] if fractions or counts else filled
    return [
        column
        for column in filled
        if _makes_classes(column, data) and not all(map(_NUMBER.fullmatch, values[column]))
    ]


def _makes_classes(column: int, data: list[Row]) -> bool:
    return 1 < len({cell(row, column) for row in data} - {""}) < len(data)


def _distinct(columns: list[int], data: list[Row]) -> list[int]:
    """Of columns that make the same classes, such as class_id and class_name, the one in words."""
    kept: dict[tuple[int, ...], int] = {}
    for column in sorted(columns, key=lambda c: bool(_NUMBER.fullmatch(cell(data[0], c)))):
        numbers: dict[str, int] = {}
        classes = tuple(numbers.setdefault(cell(row, column), len(numbers)) for row in data)
        kept.setdefault(classes, column)
    return sorted(kept.values())
