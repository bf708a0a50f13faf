"""ESRI shapefiles, with their .dbf of attributes and their .prj."""

import io
import logging
import re
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from shapeyard.datasets.files.file import File, split_name
from shapeyard.datasets.files.rows import cell_text
from shapeyard.datasets.formats.source import (
    ListedShape,
    Packed,
    PackedFile,
    no_outline,
    packed_outline,
)
from shapeyard.datasets.outlines.polygons import DEGREES, OWN_UNITS, Axes, Polygons
from shapeyard.errors import UnusableShapeError

#: The files that belong to a .shp of the same name.
SIDECAR = re.compile(r"(.*?)\.(shx|dbf|prj|cpg|sbn|sbx|qix|qpj|qmd|shp\.xml)", re.IGNORECASE)
_UNITS = (("kilomet", "km"), ("met(er|re)", "m"), ("f(oo|ee)t", "ft"))
#: By the last digit of a shape's type. The tens only add heights or measures.
_NO_AREAS = {1: "point", 3: "line", 8: "set of points"}
_POLYGON = 5

logging.getLogger("shapefile").addHandler(logging.NullHandler())


def _sidecars(file: File) -> dict[str, File]:
    stem = split_name(file.key.partition("\0")[0].replace("\\", "/"))[1]
    found = {
        suffix: file.beside(f"{stem}.{suffix}", f"{stem}.{suffix.upper()}")
        for suffix in ("shx", "dbf", "cpg", "prj")
    }
    return {suffix: each for suffix, each in found.items() if each}


def open_shapefile(file: File) -> PackedFile:
    return PackedFile("shapefile", _shapes(file))


def _shapes(file: File) -> Iterator[Packed]:
    import shapefile

    streams = {suffix: io.BytesIO(each.read()) for suffix, each in _sidecars(file).items()}
    axes = _axes(streams.pop("prj").read().decode(errors="replace")) if "prj" in streams else Axes()
    reader = shapefile.Reader(shp=io.BytesIO(file.read()), encodingErrors="replace", **streams)
    records = list(reader.iterRecords(deleted_as_None=True)) if "dbf" in streams else None
    count = 0
    for count, shape in enumerate(reader.iterShapes(), 1):
        record = records[count - 1] if records and count <= len(records) else None
        if records and record is None:
            continue  # It is marked as deleted, or is reported below.
        properties = {k: cell_text(v) for k, v in record.as_dict().items()} if record else None
        # As in a GIS, the first shape's FID is 0.
        listed = ListedShape(str(count - 1), properties=properties)
        yield packed_outline(listed, axes, partial(_polygons, shape))
    if records is not None and len(records) != count:
        raise UnusableShapeError(f"it has {count:,} shapes, but its .dbf has {len(records):,} rows")


def _axes(projection: str) -> Axes:
    if re.match(r'\W*(COMPD_CS\["[^"]*",\s*)?(GEOGCS|GEOGCRS|GEODCRS)', projection, re.IGNORECASE):
        return DEGREES
    # The unit of a projected system comes last, after those of its angles.
    name = "".join(re.findall(r'UNIT\["([^"]*)"', projection)[-1:])
    units = (unit for pattern, unit in _UNITS if re.search(pattern, name, re.IGNORECASE))
    return Axes(unit=next(units, OWN_UNITS))


def _polygons(shape: Any) -> Polygons:
    if not shape.shapeType:
        raise UnusableShapeError("the feature has no geometry")
    if shape.shapeType % 10 != _POLYGON:
        raise no_outline("multipatch" if shape.shapeType > 30 else _NO_AREAS[shape.shapeType % 10])
    return Polygons.of([np.split(np.array(shape.points, float), list(shape.parts)[1:])])
