"""GeoJSON: QuPath's annotations and detections, and maps."""

import re
from functools import partial
from typing import Any

import numpy as np

from shapeyard.datasets.files.rows import cell_text
from shapeyard.datasets.formats.exported import exported_axes
from shapeyard.datasets.formats.source import (
    ListedShape,
    PackedFile,
    items_from,
    no_outline,
    packed_outline,
)
from shapeyard.datasets.outlines.polygons import DEGREES, IMAGE_AXES, Axes, Polygons
from shapeyard.errors import UnusableShapeError

Record = dict[str, Any]
_NO_AREAS = {
    "Point": "point",
    "MultiPoint": "set of points",
    "LineString": "line",
    "MultiLineString": "set of lines",
}
_GEOMETRIES = ("Polygon", "MultiPolygon", "GeometryCollection", *_NO_AREAS)
#: WGS 84, and the other geographic systems of EPSG's block from 4000 to 4999 that maps use most.
_GEOGRAPHIC = re.compile(r"CRS:?(84|83|27)|\b(4326|4269|4258|4283|4267|4490|4674|4612|4167|4979)$")


def compact(record: Record) -> Record:
    """Turn a geometry's polygons into arrays. A damaged one stays, and is reported later."""
    if (kind := record.get("type")) in ("Polygon", "MultiPolygon"):
        polygons = [record["coordinates"]] if kind == "Polygon" else record["coordinates"]
        try:
            return {"type": kind, "polygons": Polygons.of(polygons)}
        except (ValueError, TypeError) as error:
            return {"type": kind, "error": error}
    return record


def features_in(document: Any) -> list[Record]:
    """Return the features of a collection, of a bare list as QuPath writes it, or of one."""
    if isinstance(document, dict):
        document = document.get("features", [document])
    if not isinstance(document, list):
        return []
    records = [each if isinstance(each, dict) else {} for each in document]
    features = [{"geometry": each} if each.get("type") in _GEOMETRIES else each for each in records]
    return features if any(isinstance(each.get("geometry"), dict) for each in features) else []


def open_geojson(document: Any, features: list[Record]) -> PackedFile:
    is_qupath = any(map(_is_qupaths, features))
    axes = IMAGE_AXES if is_qupath else _map_axes(document, features)
    tables = [_flattened(feature.get("properties") or {}) for feature in features]
    ids = [cell_text(f.get("id")) or t.get("id", "") for f, t in zip(features, tables, strict=True)]
    items = items_from(ids) if len(features) > 1 else [""]
    packed = []
    for item, feature, properties in zip(items, features, tables, strict=True):
        shape = ListedShape(item, properties=properties)
        if is_qupath:
            shape = shape._replace(label=properties.get("classification") or None, image="image")
        own_axes = exported_axes(properties) or axes
        packed.append(packed_outline(shape, own_axes, partial(_polygons, feature.get("geometry"))))
    return PackedFile("QuPath GeoJSON" if is_qupath else "GeoJSON", packed)


def _is_qupaths(feature: Record) -> bool:
    properties = feature.get("properties") or {}
    kinds = ("annotation", "detection", "cell", "tile", "tmaCore", "tma_core")
    return (
        properties.get("objectType", properties.get("object_type")) in kinds
        or "isLocked" in properties
        or isinstance(properties.get("classification"), dict)
        or bool(re.fullmatch(r"Path\w+Object", str(feature.get("id"))))
    )


def _map_axes(document: Any, features: list[Record]) -> Axes:
    """Coordinates are degrees if they lie in that range, unless the file names a projection."""
    system = document.get("crs") if isinstance(document, dict) else None
    if isinstance(system, dict) and (name := (system.get("properties") or {}).get("name")):
        return DEGREES if _GEOGRAPHIC.search(str(name)) else Axes()
    points = (part.rings.values for each in features for part in _parts(each.get("geometry")))
    # Rounding can carry a pole or the 180th meridian a little too far.
    return Axes() if any((np.abs(each) > (180.001, 90.001)).any() for each in points) else DEGREES


def _parts(geometry: Any) -> list[Polygons]:
    if not isinstance(geometry, dict):
        return []
    if "polygons" in geometry:
        return [geometry["polygons"]]
    return [part for each in geometry.get("geometries") or [] for part in _parts(each)]


def _polygons(geometry: Any) -> Polygons:
    if not geometry:
        raise UnusableShapeError("the feature has no geometry")
    if "error" in geometry:
        raise geometry["error"]
    parts = _parts(geometry)
    if not parts:
        raise no_outline(_NO_AREAS.get(geometry.get("type"), "collection of points or lines"))
    return parts[0] if len(parts) == 1 else Polygons.union(parts)


def _flattened(properties: Record, prefix: str = "") -> dict[str, str]:
    """Name what is nested as in ``metadata.site``. QuPath's class is its ``classification``."""
    flat = {}
    for key, value in properties.items():
        if not isinstance(value, dict | list):
            flat[prefix + key] = cell_text(value)
        elif isinstance(value, dict) and key != "measurements":
            flat |= _flattened(value, f"{prefix}{key}.")
            if key == "classification":
                names = value.get("names") or [value.get("name")]
                flat[prefix + key] = ": ".join(map(cell_text, names))
    return flat
