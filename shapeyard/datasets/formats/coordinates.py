"""Outlines as x and y in text or spreadsheets: a file for each shape, or one long table."""

import math
from array import array
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property, partial
from itertools import chain, islice

import numpy as np

from shapeyard.datasets.entry import Content
from shapeyard.datasets.files.rows import MISSING, Row, cell
from shapeyard.datasets.formats.coordinate_columns import ROWS_TO_TELL, CoordinateColumns
from shapeyard.datasets.formats.exported import exported_axes, exported_text
from shapeyard.datasets.formats.numbers import is_number, number_reader
from shapeyard.datasets.formats.source import ListedShape, Packed, packed_outline
from shapeyard.datasets.limits import check_bytes
from shapeyard.datasets.outlines.polygons import MAX_POINTS, Polygons
from shapeyard.errors import DatasetError, UnusableShapeError
from shapeyard.ragged import Array

FORMAT = "x and y coordinates"


@dataclass
class _Traced:
    """The rows of one shape."""

    first_row: Row
    #: For each ring, the x, the y and the rank of every point.
    rings: dict[tuple[str, ...], "array[float]"] = field(default_factory=dict)
    fault: str | None = None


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
            properties = {heading: exported_text(text) for heading, text in properties.items()}
            name = properties.get("id", name)
        steps = [columns.grid.sheet if named_sheet else "", name if len(found) > 1 else ""]
        item = "/".join(filter(None, steps))
        alias = item if item and not is_number(item) else None
        shape = ListedShape(item, alias=alias, properties=properties or None)
        yield packed_outline(shape, axes or columns.axes, partial(_polygons, traced))


def _traced(columns: CoordinateColumns) -> dict[tuple[str, ...], _Traced]:
    rows = islice(columns.grid.rows(), columns.skip, None)
    start = list(islice(rows, ROWS_TO_TELL))
    read = number_reader(cell(row, n) for _, row in start for n in (columns.x, columns.y))
    found: dict[tuple[str, ...], _Traced] = {}
    key_columns, key = columns.ids + columns.labels, ("",) * len(columns.ids + columns.labels)
    traced, last_line = None, 0
    words: tuple[_Traced | None, int] | None = None
    for line, row in chain(start, rows):
        try:
            point = (
                read(cell(row, columns.x)),
                read(cell(row, columns.y)),
                _rank(row, columns, read),
            )
        except ValueError:
            point = None
        if point is None or (math.isnan(point[0]) and math.isnan(point[1])):
            text = cell(row, columns.x)
            if point or row[0].lstrip().startswith("#") or text == columns.headings[columns.x]:
                continue
            # Words may end a file, as a footer does.
            if not any(map(str.isdigit, text)):
                words = words or (traced, line)
                continue
        # People write a shape's name only in its first row.
        if any(own := tuple([cell(row, column) for column in key_columns])):
            key = own
        traced = found.get(key) or found.setdefault(key, _Traced(row))
        if words:
            (words[0] or traced).fault, words = f"line {words[1]} holds no x and y", None
        if point is None or math.isnan(point[0] + point[1]) or _has_more(row, columns):
            traced.fault = traced.fault or f"line {line} does not hold one x and one y"
            continue
        ring = tuple([cell(row, column) for column in columns.rings])
        points = traced.rings.get(ring) or traced.rings.setdefault(ring, array("d"))
        if points and line > last_line + 1:
            points.extend((math.nan, math.nan, points[-1]))
        if len(points) <= 3 * MAX_POINTS:
            points.extend(point)
        last_line = line
    return found


def _rank(row: Row, columns: CoordinateColumns, read: Callable[[str], float]) -> float:
    text = cell(row, columns.order)
    return read(text) if text not in MISSING and is_number(text) else 0


def _has_more(row: Row, columns: CoordinateColumns) -> bool:
    return len(row) > len(columns.headings) and any(map(str.strip, row[len(columns.headings) :]))


def _polygons(traced: _Traced) -> Polygons:
    if traced.fault:
        raise UnusableShapeError(traced.fault)
    rings = [_in_order(np.frombuffer(each).reshape(-1, 3)) for each in traced.rings.values()]
    if len(rings) == 1:
        return Polygons.of_points(_without_pandas_header(rings[0]))
    return Polygons.nested([ring[~np.isnan(ring[:, 0])] for ring in rings])


def _in_order(rows: Array) -> Array:
    """Follow the numbers of the points, since a spreadsheet may have been sorted otherwise."""
    ranks = rows[~np.isnan(rows[:, 0]), 2]
    if len(np.unique(ranks)) == len(ranks):
        rows = rows[np.argsort(rows[:, 2], kind="stable")]
    return rows[:, :2]


def _without_pandas_header(points: Array) -> Array:
    """Drop a first row of 0 and 1, which pandas heads columns with, if it lies off the outline."""
    if len(points) < 8 or points[0].tolist() != [0, 1]:
        return points
    steps = np.hypot(*(points - np.roll(points, 1, axis=0)).T)
    return points[1:] if steps[:2].min() > 2 * steps[2:].max() else points
