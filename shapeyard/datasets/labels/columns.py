"""Finding a table's header, and its columns of names, labels and groups."""

import re
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass

from shapeyard.datasets.files.file import split_name
from shapeyard.datasets.files.rows import Row, cell, plain_heading
from shapeyard.datasets.files.suffixes import NAMEABLE_SUFFIXES
from shapeyard.datasets.labels.class_columns import class_columns
from shapeyard.datasets.labels.guesses import PredictionColumns
from shapeyard.datasets.labels.headings import ITEM_HEADING, LABEL_HEADINGS, NAME_HEADINGS, rank_of
from shapeyard.datasets.labels.matching import NameIndex
from shapeyard.datasets.layout import words
from shapeyard.datasets.options import Reading
from shapeyard.errors import DatasetError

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
    #: Where each class has a column, its name. The first of them then stands for all in `labels`.
    classes: dict[int, str]
    #: Where the table is one of Shapeyard's own, whose labels are mostly a model's guesses.
    predictions: PredictionColumns | None = None

    def others(self, label: int | None) -> dict[int, str]:
        """Return the headings of the columns that neither name the shapes nor hold the labels."""
        taken = {self.name, self.item, label, *(self.classes if label in self.classes else ())}
        headings = () if self.predictions else enumerate(map(str.strip, self.headings))
        return {column: heading for column, heading in headings if heading and column not in taken}

    def title(self, column: int) -> str:
        if column in self.classes:
            return f"{self.classes[column]} and {len(self.classes) - 1:,} more, one for each class,"
        return cell(self.headings, column) or str(column + 1)


def find_columns(
    table: str,
    rows: list[Row],
    index: NameIndex,
    reading: Reading,
    wanted: Collection[str],
    *,
    in_order: bool,
) -> Columns | None:
    """Return None if the table names no file. ``in_order`` allows one that names nothing.

    The columns that are ``wanted`` for another purpose are not guessed to hold the labels.
    """
    skip = _rows_before_data(rows, index, reading)
    headings, data = rows[skip - 1] if skip else [], rows[skip:]
    if not data:
        return None
    width = max(map(len, data))
    # R gives its column of row numbers no heading at all.
    if (
        len(headings) == width - 1
        and all(row[0].isdigit() for row in data)
        and all(split_name(cell(row, 1))[2].lower() in NAMEABLE_SUFFIXES for row in data)
    ):
        headings = ["", *headings]
    label, group, name = (
        _asked_for(asked, headings, width)
        for asked in (reading.label_column, reading.groups, reading.name_column)
    )
    ranks = [rank_of(cell(headings, column), LABEL_HEADINGS) for column in range(width)]
    if name is None:
        free = [c for c in range(width) if c != label and (ranks[c] > 1 or label is not None)]
        name = _name_column(table, headings, data, free, index, in_order)
        if reading.name_column and name is not None:
            raise missing_column(table, repr(reading.name_column), headings)
    if name is None and not in_order:
        return None
    others = [column for column in range(width) if column != name]
    plain = [plain_heading(cell(headings, column)) for column in range(width)]
    classes = (
        {}
        if reading.label_column
        else class_columns([c for c in others if c != group], headings, data)
    )
    rest = [column for column in others if column != group and column not in classes]
    best = min((ranks[column] for column in rest), default=len(LABEL_HEADINGS))
    classes = classes if best == len(LABEL_HEADINGS) else {}
    if reading.label_column:
        labels = [] if label is None else [label]
    elif classes:
        labels = [min(classes)]
    elif best < len(LABEL_HEADINGS):
        labels = _distinct([c for c in others if ranks[c] == best and c != group], data)
        # In a table of specimens, "class" may be Insecta throughout, and "label" each one's tag.
        if not any(_makes_classes(column, data) for column in labels):
            rivals = (c for c in others if c != group and (ranks[c] < 2 or plain[c] == "genus"))
            labels += [column for column in rivals if _makes_classes(column, data)]
    else:
        spare = [c for c in others if c != group and plain[c] not in map(plain_heading, wanted)]
        labels = _distinct(_categorical(spare, data), data)
    if predictions := PredictionColumns.among(headings):
        labels, best, classes = _labels_by_people(table, headings, predictions, label), 0, {}
    items = (
        c
        for c in others
        if c not in labels and c not in classes and ITEM_HEADING.fullmatch(plain[c])
    )
    sure = bool(labels) and (label is not None or best < len(LABEL_HEADINGS))
    binomial = label is None and [plain[c] for c in labels] == ["species"] and "genus" in plain
    genus = plain.index("genus") if binomial else None
    item = next(items, None)
    return Columns(skip, headings, name, item, group, labels, sure, genus, classes, predictions)


def _labels_by_people(
    table: str, headings: Row, predictions: PredictionColumns, asked: int | None
) -> list[int]:
    if asked in predictions.answers - {predictions.label}:
        raise DatasetError(f"{table}: column {cell(headings, asked)} holds a model's guesses")
    columns = (asked, predictions.label, predictions.given)
    return [column for column in columns if column is not None][:1]


def missing_column(table: str, what: str, headings: Row) -> DatasetError:
    listed = ", ".join(headings[:12]) or "none"
    return DatasetError(
        f"{table} has no column {what} in rows that name these files (its headings: {listed})"
    )


def _rows_before_data(rows: list[Row], index: NameIndex, reading: Reading) -> int:
    """Count the rows of any title, and the header below them."""
    asked = {
        plain_heading(each or "")
        for each in (reading.name_column, reading.label_column, reading.groups)
    }
    asked = {each for each in asked if each and not each.isdigit()}
    width = Counter(sum(map(bool, row)) for row in rows).most_common(1)[0][0] if rows else 0
    header = 0
    for number, row in enumerate(rows[:50]):
        filled = [each for each in row if each]
        known = sum(
            plain_heading(each) in asked
            or rank_of(each, NAME_HEADINGS) < len(NAME_HEADINGS)
            or rank_of(each, LABEL_HEADINGS) < 2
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
    """Find a column by its heading, or by its number from 1."""
    if not asked:
        return None
    for spelling in (str, plain_heading):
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
        return bare_numbers, rank_of(heading, NAME_HEADINGS), bool(headings) and not heading

    # A count or a measurement can equal some numeric names by chance, but then it repeats.
    fitting = [
        column
        for column in free
        if counts[column]
        and (
            rank(column)[1] < len(NAME_HEADINGS)
            or (2 * counts[column] > most and not rank(column)[0])
            or counts[column] >= 0.9 * max(most, sum(map(bool, keys[column])))
        )
    ]
    fitting.sort(key=lambda column: (rank(column), -counts[column]))
    if not fitting:
        # A long table's first rows may all be about files that are not here.
        headed = [column for column in free if rank(column)[1] < len(NAME_HEADINGS)]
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
    """Return the columns of words, or a lone column of whole numbers that repeat.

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
    """Keep the one in words of columns that make the same classes, as class_id and class_name."""
    kept: dict[tuple[int, ...], int] = {}
    for column in sorted(columns, key=lambda c: bool(_NUMBER.fullmatch(cell(data[0], c)))):
        numbers: dict[str, int] = {}
        classes = tuple(numbers.setdefault(cell(row, column), len(numbers)) for row in data)
        kept.setdefault(classes, column)
    return sorted(kept.values())
