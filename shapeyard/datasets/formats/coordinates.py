"""Outlines as x and y in text or spreadsheets: a file for each shape, or one long table."""

import math
import re
from array import array
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property, partial
from itertools import chain, islice

import numpy as np

from shapeyard.datasets.entry import Content
from shapeyard.datasets.files.rows import Row, cell
from shapeyard.datasets.formats.coordinate_columns import ROWS_TO_TELL, CoordinateColumns
from shapeyard.datasets.formats.exported import exported_axes
from shapeyard.datasets.formats.numbers import is_number, number_reader
from shapeyard.datasets.formats.source import ListedShape, Packed, packed_outline
from shapeyard.datasets.limits import check_bytes
from shapeyard.datasets.outlines.polygons import MAX_POINTS, Polygons, is_closed
from shapeyard.errors import DatasetError, UnusableShapeError
from shapeyard.formulas import unescaped
from shapeyard.ragged import Array

FORMAT = "x and y coordinates"
#: A spreadsheet's errors, such as #DIV/0!, are no comments.
_COMMENT = re.compile(r"\s*#(?![^\sa-z]+[!?]$)")
_FIELDS = 4
#: The cells that name a shape, and then those that label it.
_Key = tuple[str, ...]


@dataclass
class _Traced:
    """The rows of one shape."""

    first_row: Row
    #: For each ring, the x, the y, the rank and the line of every point.
    rings: dict[tuple[str, ...], array[float]] = field(default_factory=dict)
    fault: str | None = None

    @property
    def size(self) -> int:
        return sum(map(len, self.rings.values())) // _FIELDS


class CoordinateFile:
    format = FORMAT

    def __init__(self, tables: list[CoordinateColumns]) -> None:
        self._tables = tables

    def shapes(self) -> Iterator[ListedShape]:
        first, *others = self._tables
        # A file that can hold only one shape is not read until that is packed.
        if not (others or first.ids or first.labels):
            return iter([ListedShape(content=Content.OUTLINE, axes=first.axes)])
        return (shape for shape, _ in self._packed)

    def payload(self, position: int) -> bytes:
        shape, payload = self._packed[position]
        if shape.fault:
            raise UnusableShapeError(shape.fault)
        return payload

    @cached_property
    def _packed(self) -> list[Packed]:
        check_bytes(self._tables[0].grid.file.size)
        several = len(self._tables) > 1
        try:
            return [each for table in self._tables for each in _shapes(table, named_sheet=several)]
        except DatasetError as error:  # One broken file of shapes does not stop the set.
            raise UnusableShapeError(str(error)) from None


def _shapes(columns: CoordinateColumns, *, named_sheet: bool) -> Iterator[Packed]:
    found = _traced(columns)
    # The label is part of the name only where the ids start again in each class.
    ids = len(columns.ids)
    are_unique = len({key[:ids] for key in found}) == len(found)
    for key, traced in found.items():
        name = "/".join(key[:ids] if are_unique else key[ids:] + key[:ids])
        properties = {
            heading: cell(traced.first_row, column)
            for column, heading in enumerate(columns.headings)
            if heading and column not in (columns.x, columns.y, columns.order, *columns.rings)
        }
        if axes := exported_axes(properties):
            properties = {heading: unescaped(text) for heading, text in properties.items()}
            name = properties.get("id", name)
        steps = [columns.grid.sheet if named_sheet else "", name if len(found) > 1 else ""]
        item = "/".join(filter(None, steps))
        alias = item if item and not is_number(item) else None
        shape = ListedShape(item, alias=alias, properties=properties or None)
        yield packed_outline(shape, axes or columns.axes, partial(_polygons, traced, columns))


def _traced(columns: CoordinateColumns) -> dict[_Key, _Traced]:
    found: dict[_Key, _Traced] = {}
    key_columns, ids = columns.ids + columns.labels, len(columns.ids)
    key, last_line = ("",) * len(key_columns), 0
    for line, row, point in _points(columns):
        own = tuple([cell(row, column) for column in key_columns])
        # People write a shape's name or label only in its first row.
        if own != key and any(own):
            is_same = ids and own[:ids] == key[:ids] and not any(own[ids:])
            key = key if is_same else own
        traced = found.get(key) or found.setdefault(key, _Traced(row))
        if isinstance(point, str):
            traced.fault = traced.fault or point
            continue
        ring = tuple([cell(row, column) for column in columns.rings])
        points = traced.rings.get(ring) or traced.rings.setdefault(ring, array("d"))
        if points and line > last_line + 1:
            points.extend((math.nan, math.nan, points[-2], points[-1]))
        if len(points) <= _FIELDS * MAX_POINTS:
            points.extend((*point, line))
        last_line = line
    return _without_slips(found, ids)


def _points(columns: CoordinateColumns) -> Iterator[tuple[int, Row, tuple[float, ...] | str]]:
    """Yield each row of data with its x, y and rank, or with what is wrong with it."""
    rows = islice(columns.grid.rows(), columns.skip, None)
    start = list(islice(rows, ROWS_TO_TELL))
    read = number_reader(cell(row, n) for _, row in start for n in (columns.x, columns.y))
    started, words = False, 0
    for line, row in chain(start, rows):
        x_text, y_text, rank = cell(row, columns.x), cell(row, columns.y), cell(row, columns.order)
        try:
            x, y = read(x_text), read(y_text)
        except ValueError:
            if _COMMENT.match(row[0]) or x_text == columns.headings[columns.x]:
                continue
            # Words may stand above the points, as units do, or below them, as a footer does.
            if not re.search(r"\d", x_text if started else x_text + y_text):
                words = words or line * started
                continue
            x, y = math.nan, 0
        if math.isnan(x) and math.isnan(y):
            continue
        if words:
            yield line, row, f"line {words} holds no x and y"
        started, words = True, 0
        if math.isnan(x + y) or _has_more(row, columns):
            yield line, row, f"line {line} does not hold one x and one y"
        else:
            yield line, row, (x, y, read(rank) if is_number(rank) else 0)


def _without_slips(found: dict[_Key, _Traced], ids: int) -> dict[_Key, _Traced]:
    """Give back to its shape a row or two whose label is spelled otherwise."""
    largest = {key[:ids]: key for key in sorted(found, key=lambda key: found[key].size)}
    for key in [key for key in found if found[key].size < 3 and largest[key[:ids]] != key]:
        slip, own = found.pop(key), found[largest[key[:ids]]]
        own.fault = own.fault or slip.fault
        for ring, points in slip.rings.items():
            own.rings.setdefault(ring, array("d")).extend(points)
    return found


def _has_more(row: Row, columns: CoordinateColumns) -> bool:
    return len(row) > len(columns.headings) and any(map(str.strip, row[len(columns.headings) :]))


def _polygons(traced: _Traced, columns: CoordinateColumns) -> Polygons:
    if traced.fault:
        raise UnusableShapeError(traced.fault)
    rings = [_in_order(np.frombuffer(each).reshape(-1, _FIELDS)) for each in traced.rings.values()]
    if columns.has_only_labels and any(map(_closes_early, rings)):
        raise UnusableShapeError("its rows seem to hold several outlines; add a column id")
    if len(rings) == 1:
        return Polygons.of_points(_without_pandas_header(rings[0]))
    return Polygons.nested([ring[~np.isnan(ring[:, 0])] for ring in rings])


def _closes_early(points: Array) -> bool:
    """Tell whether a path is back at its start when it first makes a long jump."""
    if len(steps := np.hypot(*np.diff(points, axis=0).T)) <= 3:
        return False
    jumps = np.flatnonzero(~(steps[:-3] <= 3 * np.nanmedian(steps)))
    return any(jump > 2 and is_closed(points[: jump + 1]) for jump in jumps[:1])


def _in_order(rows: Array) -> Array:
    """Follow the numbers of the points, since a spreadsheet may have been sorted otherwise."""
    ranks = rows[~np.isnan(rows[:, 0]), 2]
    order = rows[:, 2] if len(np.unique(ranks)) == len(ranks) else rows[:, 3]
    return rows[np.argsort(order, kind="stable"), :2]


def _without_pandas_header(points: Array) -> Array:
    """Drop a first row of 0 and 1, which pandas heads columns with, if it lies off the outline."""
    if len(points) < 8 or points[0].tolist() != [0, 1]:
        return points
    steps = np.hypot(*(points - np.roll(points, 1, axis=0)).T)
    return points[1:] if steps[:2].min() > 2 * steps[2:].max() else points
