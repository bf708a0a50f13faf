"""Finding the columns of a table of x and y, and telling it from any other table."""

import re
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from shapeyard.datasets.files.file import File
from shapeyard.datasets.files.rows import Grid, Row, cell, grids_of, plain_heading
from shapeyard.datasets.formats.numbers import is_number, number_reader
from shapeyard.datasets.outlines.polygons import DEGREES, IMAGE_AXES, OWN_UNITS, Axes
from shapeyard.errors import DatasetError

ROWS_TO_TELL = 5000
_UNIT = re.compile(
    r"(.+?)[\s_(\[/.]+(px|pixels?|nm|[uµμ]m|microns?|mm|cm|m|km|in|deg|°)[\])]?", re.I
)
_UNIT_NAMES = {"pixel": "px", "pixels": "px", "micron": "um", "microns": "um", "°": "deg"}
_AROUND = "(?:coord(?:inate)?s?|pos(?:ition)?|point|vertex|contour|outline|value|p)?"
#: The headings of x and y, and what they say of the axes.
_PAIRS = (
    ("x", "y", Axes()),
    (f"{_AROUND}x{_AROUND}", f"{_AROUND}y{_AROUND}", Axes()),
    ("easting", "northing", Axes()),
    ("lon|long|longitude|lng", "lat|latitude", DEGREES),
    ("col|column|axis1", "row|axis0", IMAGE_AXES),
)
_THING = "shape|specimen|sample|object|outline|contour|polygon|feature|cell|roi|individual|item"
_ID = re.compile(
    f"(?:{_THING}|image|img|file|frame|slice|)(?:id|name|no|nr|num|number|)|source|group|fid"
)
_LABEL = re.compile("(?:label|class|category|species|genus|taxon|type)(?:id|name|)")
_RING = re.compile("(?:part|ring|piece|hole|subgroup)(?:id|no|)")
_WORD = re.compile(r"[^\W\d]{3,}")
_ORDER = re.compile("(?:point|vertex|pt|node)(?:id|no|nr|num|number|index|order|)|order|seq")


@dataclass(frozen=True, slots=True)
class CoordinateColumns:
    grid: Grid
    #: How many rows stand before the data.
    skip: int
    headings: tuple[str, ...]
    x: int
    y: int
    axes: Axes
    #: Whether headings say that these are coordinates.
    headed: bool
    #: The columns that name a shape, and those that further tell shapes apart.
    ids: tuple[int, ...] = ()
    labels: tuple[int, ...] = ()
    #: The columns that tell a shape's rings apart, and the one that orders its points.
    rings: tuple[int, ...] = ()
    order: int | None = None

    @property
    def has_only_labels(self) -> bool:
        """Whether nothing but their labels tells its shapes apart."""
        return bool(self.ids) and all(
            _LABEL.fullmatch(plain_heading(self.headings[column])) for column in self.ids
        )


def coordinate_columns(file: File, id_heading: str | None = None) -> list[CoordinateColumns]:
    """Return the columns of a text, or of each sheet, that holds outlines."""
    found = (_columns(grid, id_heading) for grid in grids_of(file, _merit))
    return [columns for columns in found if columns]


def _merit(rows: list[Row]) -> tuple[bool, float, int]:
    """Prefer the delimiter that sets headings apart, and then that leaves no cell half a number."""
    counts = [(sum(map(is_number, row)), sum(map(bool, row))) for row in rows]
    shares = [numbers / cells for numbers, cells in counts if numbers >= 2]
    return any(map(_headed_pair, rows[:20])), sum(shares), len(shares)


def _columns(grid: Grid, id_heading: str | None) -> CoordinateColumns | None:
    try:
        rows = grid.first_rows(ROWS_TO_TELL)
    except DatasetError:
        return None
    skip = next((n + 1 for n, row in enumerate(rows[:50]) if _headed_pair(row)), 0)
    if headed := bool(skip):
        headings = rows[skip - 1]
        headings = headings[1:] if headings[0] == "#" and grid.delimiter == " " else headings
    else:
        starts = range(min(50, len(rows) - 2))
        skip = next((n for n in starts if _is_data(rows[n : n + 3])), len(rows))
        headings = rows[skip - 1] if skip else []
    data = [row for row in rows[skip:] if sum(map(is_number, row)) >= 2 and row[0][:1] != "#"]
    if len(data) < max(3, len(rows[skip:]) / 2):
        return None
    width = max(map(len, data))
    # R gives its column of row names no heading.
    if len(headings) == width - 1 and _are_row_names([row[0] for row in data]):
        headings = ["", *headings]
    values = [[cell(row, column) for row in data] for column in range(width)]
    if pair := _headed_pair(headings) if headed else _unheaded_pair(values):
        x, y, axes = pair
        if not all(is_number(cell(data[0], n)) for n in (x, y)):
            return None
        # Cells beyond a header are left to be reported, since a decimal comma may have split one.
        width = len(headings) if headed else width
        values = (values + [[""] * len(data)] * width)[:width]
        titles = tuple(headings[:width]) if len(headings) >= width else ("",) * width
        found = CoordinateColumns(grid, skip, titles, x, y, axes, headed)
        return _with_roles(found, values, id_heading, whole=len(rows) < ROWS_TO_TELL)
    return None


def _is_data(rows: list[Row]) -> bool:
    numeric = [tuple(n for n, text in enumerate(row) if is_number(text)) for row in rows]
    return len(numeric[0]) >= 2 and numeric[0] == numeric[1] == numeric[2]


def _headed_pair(row: Row) -> tuple[int, int, Axes] | None:
    if not any(map(str.isalpha, "".join(row))):
        return None
    units = [_UNIT.fullmatch(text) for text in row]
    plain = [
        plain_heading(unit[1] if unit else text) for unit, text in zip(units, row, strict=True)
    ]
    for x_pattern, y_pattern, axes in _PAIRS:
        x, y = (
            next((n for n, text in enumerate(plain) if re.fullmatch(pattern, text)), None)
            for pattern in (x_pattern, y_pattern)
        )
        if x is not None and y is not None:
            unit = (units[x] or ["", "", OWN_UNITS])[2].casefold().replace("μ", "u")
            unit = _UNIT_NAMES.get(unit, unit)
            return x, y, axes if unit == OWN_UNITS else axes._replace(unit=unit)
    return None


def _unheaded_pair(values: list[list[str]]) -> tuple[int, int, Axes] | None:
    """Return the two numeric columns that are left without counters, ids and a constant z."""
    numeric = [n for n, column in enumerate(values) if all(map(is_number, column))]
    if len(numeric) > 2 and _counts_up(values[numeric[0]]):
        del numeric[0]
    for end in (0, -1):
        if len(numeric) > 2 and _is_one_run_each(values[numeric[end]]):
            del numeric[end]
    if len(numeric) > 2 and _counts_up(values[numeric[0]]):
        del numeric[0]
    return (numeric[0], numeric[1], Axes()) if len(numeric) == 2 else None


def _with_roles(
    found: CoordinateColumns, values: list[list[str]], id_heading: str | None, *, whole: bool
) -> CoordinateColumns | None:
    """Say what the other columns do. Return None where each row is about another thing."""
    others = [n for n, column in enumerate(values) if n not in (found.x, found.y) and any(column)]
    plain = [plain_heading(heading) for heading in found.headings]

    def headed(pattern: re.Pattern[str]) -> tuple[int, ...]:
        return tuple(n for n in others if plain[n] and pattern.fullmatch(plain[n]))

    def repeats(column: int) -> bool:
        return 2 * len(set(values[column])) <= len(values[column]) + 1

    asked = tuple(n for n in others if id_heading and plain[n] == plain_heading(id_heading))
    named, rings = asked or headed(_ID), headed(_RING)
    ids, labels = tuple(filter(repeats, named)), headed(_LABEL)
    if any(not repeats(n) and not all(map(is_number, filter(None, values[n]))) for n in others):
        if not ids:
            return None
    elif named and not ids and labels:
        return None
    if not ids:
        runs = [n for n in others if n not in rings and _is_one_run_each(values[n])]
        ids = tuple([n for n in runs if n not in labels and _changes(values[n])] or runs)
    is_sure = found.headed and not found.axes.degrees and (bool(ids) or not named)
    if not is_sure and not _is_a_path(found, values, ids, whole=whole):
        return None
    order = next(iter(headed(_ORDER)), None)
    # What changes only with the id, such as the site, tells apart shapes whose ids start again.
    starts = {n for column in ids for n in _changes(values[column])}
    if starts and 3 * len(starts) < len(values[0]):
        steady = (n for n in others if n not in rings and _changes(values[n]) <= starts)
        labels = tuple(sorted({*labels, *steady}))
    labels = tuple(n for n in labels if n not in ids)
    return replace(found, ids=ids, labels=labels, rings=rings, order=order)


def _is_a_path(
    found: CoordinateColumns, values: list[list[str]], ids: tuple[int, ...], *, whole: bool
) -> bool:
    """Tell whether the first shape's rows lead round something, as no table of measures does."""
    # Any words above the two columns that were taken for x and y without saying so.
    titles = ["" if found.headed else plain_heading(found.headings[n]) for n in (found.x, found.y)]
    if any(_ID.fullmatch(text) or _LABEL.fullmatch(text) for text in filter(None, titles)):
        return False
    rows = [n for n in range(len(values[0])) if all(values[c][n] == values[c][0] for c in ids)]
    read = number_reader(values[found.x] + values[found.y])
    try:
        points = np.array([[read(values[c][n]) for n in rows] for c in (found.x, found.y)])
    except ValueError:
        return False
    steps, extent = np.diff(points), np.ptp(points, axis=1, keepdims=True)
    if len(rows) < 3 or not extent.all():
        return len(rows) >= 3 and not whole
    # Ids count up beside labels that repeat.
    repeats = 3 * len(set(points[1].tolist())) <= len(rows)
    if whole and len(rows) > 3 and (steps[0] > 0 if repeats else steps[0] == 1).all():
        return False
    # A few rows under headings such as area and length are no outline.
    is_titled = found.grid.delimiter != " " and all(map(_WORD.fullmatch, titles))
    if len(rows) < 30 and not is_titled:
        return True
    return bool(np.median(np.abs(steps / extent).max(axis=0)) < 0.25)


def _counts_up(column: list[str]) -> bool:
    """Tell whether whole numbers go up by one, though they may start again."""
    if column[0] not in ("0", "1") or not all(map(str.isdecimal, column)):
        return False
    return all(int(b) == int(a) + 1 or b == column[0] != a for a, b in pairwise(column))


def _are_row_names(column: list[str]) -> bool:
    if all(map(str.isdecimal, column)):
        return all(int(a) < int(b) for a, b in pairwise(column))
    return not any(map(is_number, column))


def _changes(column: list[str]) -> set[int]:
    return {row for row, (a, b) in enumerate(pairwise(column)) if a != b}


def _is_one_run_each(column: list[str]) -> bool:
    """Tell whether each value fills one run of rows, as a shape's id does."""
    runs = 1 + len(_changes(column))
    return runs == len(set(column)) and 3 * runs <= len(column)
