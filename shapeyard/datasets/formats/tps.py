"""TPS files, as tpsDig, geomorph and Momocs write them. Their y points up."""

import json
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from shapeyard.datasets.files.file import File
from shapeyard.datasets.formats.exported import exported_axes
from shapeyard.datasets.formats.numbers import number_reader
from shapeyard.datasets.formats.source import (
    ListedShape,
    Packed,
    PackedFile,
    faulty,
    items_from,
    packed_outline,
)
from shapeyard.datasets.limits import check_bytes
from shapeyard.datasets.outlines.polygons import (
    OWN_UNITS,
    Axes,
    Polygons,
    check_points,
    is_closed,
    reach_of,
)
from shapeyard.errors import UnusableShapeError
from shapeyard.ragged import Array

_KEYWORD = re.compile(r'"?([A-Za-z][A-Za-z0-9]*)\s*=(.*)')
_MAX_CURVES = 500


@dataclass
class _Curve:
    """A POINTS= line and what follows it."""

    line: int
    count: str
    is_outline: bool
    lines: list[str] = field(default_factory=list)


@dataclass
class _Specimen:
    #: By keyword, in capitals.
    fields: dict[str, str] = field(default_factory=dict)
    curves: list[_Curve] = field(default_factory=list)


def open_tps(file: File) -> PackedFile:
    check_bytes(file.size)
    packed = [_packed(specimen) for specimen in _specimens(file)]
    items = items_from([shape.item for shape, _ in packed]) if len(packed) != 1 else [""]
    named = zip(items, packed, strict=True)
    return PackedFile("TPS", [(shape._replace(item=item), body) for item, (shape, body) in named])


def _specimens(file: File) -> Iterator[_Specimen]:
    specimen, curve, section = None, None, ""
    with file.text() as text:
        for number, line in enumerate(map(str.strip, text), 1):
            if not (keyword := _KEYWORD.fullmatch(line)):
                if curve and line:
                    curve.lines.append(line)
                continue
            key, value, curve = keyword[1].upper(), keyword[2].strip(), None
            # Files of outlines alone may leave out the LM=0 that starts a specimen.
            starts_again = key in ("OUTLINES", "CURVES") and specimen and key in specimen.fields
            if key in ("LM", "LM3") or starts_again or not specimen:
                if specimen:
                    yield specimen
                specimen, section = _Specimen(), ""
            if key == "POINTS":
                specimen.curves.append(curve := _Curve(number, value, section == "OUTLINES"))
            else:
                section = key if key in ("OUTLINES", "CURVES") else section
                specimen.fields[key] = value
    if specimen:
        yield specimen


def _packed(specimen: _Specimen) -> Packed:
    fields = specimen.fields
    properties = {key.lower(): fields[key] for key in ("ID", "IMAGE", "COMMENT") if key in fields}
    properties |= _exported_properties(fields.get("COMMENT", ""))
    own_id = fields.get("ID", "")
    alias = fields.get("IMAGE") or (own_id if own_id and not own_id.isdigit() else None)
    shape = ListedShape(own_id, alias=alias, properties=properties)
    axes = exported_axes(properties) or Axes(unit="px")
    if text := fields.get("SCALE"):
        try:
            scale = float(text.replace(",", "."))
        except ValueError:
            scale = 0
        if not 0 < scale < np.inf:
            return faulty(shape, f"SCALE={text[:20]} is no number above 0")
        axes = Axes(unit=properties.get("unit", OWN_UNITS), scale=scale)
    return packed_outline(shape, axes, partial(_polygons, specimen))


def _exported_properties(comment: str) -> dict[str, str]:
    """TPS has no place for a label, so `shapeyard export` writes JSON as the comment."""
    try:
        return {key: str(value) for key, value in json.loads(comment).items()}
    except ValueError, AttributeError, RecursionError:
        return {}


def _polygons(specimen: _Specimen) -> Polygons:
    if "LM3" in specimen.fields:
        raise UnusableShapeError("its points have three dimensions")
    if "CHAIN" in specimen.fields or "RADII" in specimen.fields:
        raise UnusableShapeError("its outline is a chain or radii; save it as coordinates")
    if not specimen.curves:
        raise UnusableShapeError("it has landmarks alone, and no outline or closed curve")
    check_points(sum(len(curve.lines) for curve in specimen.curves))
    outlines = [curve for curve in specimen.curves if curve.is_outline]
    used = outlines or specimen.curves
    cells = [[_cells(line) for line in curve.lines] for curve in used]
    read = number_reader(text for rows in cells for row in rows[:50] for text in row)
    curves = [_points(curve, rows, read) for curve, rows in zip(used, cells, strict=True)]
    return Polygons.nested(curves if outlines else _closed_rings(curves))


def _cells(line: str) -> list[str]:
    cells = [text.rstrip(",") for text in line.replace(";", " ").split()]
    return cells[0].split(",") if len(cells) == 1 else cells


def _points(curve: _Curve, rows: list[list[str]], read: Callable[[str], float]) -> Array:
    try:
        numbers = [read(text) for row in rows for text in row]
    except ValueError as error:
        raise UnusableShapeError(f"below line {curve.line}, {error} is no number") from None
    if not curve.count.isdecimal() or len(numbers) != 2 * int(curve.count):
        raise UnusableShapeError(
            f"line {curve.line} says POINTS={curve.count[:20]}, but {len(numbers):,} numbers follow"
        )
    return np.reshape(numbers, (-1, 2))


def _closed_rings(curves: list[Array]) -> list[Array]:
    """Return the curves that close, alone or laid end to end. Open ones, such as veins, go."""
    if len(curves) > _MAX_CURVES:
        raise UnusableShapeError(f"it is over the limit of {_MAX_CURVES} curves")
    rings, loose = [], [curve for curve in curves if len(curve) > 1]
    while loose:
        ring = loose.pop(0)
        # A curve goes on into another if that is nearer than its own start.
        while loose:
            gaps = np.hypot(*(np.array([each[[0, -1]] for each in loose]) - ring[-1]).T).T
            nearest, end = divmod(int(gaps.argmin()), 2)
            closes = len(ring) > 2 and np.hypot(*(ring[0] - ring[-1])) <= gaps.min()
            if closes or gaps.min() > max(reach_of(ring), reach_of(loose[nearest])):
                break
            ring = np.vstack([ring, loose.pop(nearest)[:: -1 if end else 1]])
        if is_closed(ring):
            rings.append(ring)
    if not rings:
        raise UnusableShapeError("its curves are open, so they enclose no area")
    return rings
