"""LabelMe JSON: the objects of one photograph."""

import base64
from functools import partial
from typing import Any

import numpy as np

from shapeyard.datasets.entry import Content
from shapeyard.datasets.files.rows import cell_text
from shapeyard.datasets.formats.source import (
    ListedShape,
    Packed,
    PackedFile,
    faulty,
    no_outline,
    packed_outline,
)
from shapeyard.datasets.limits import MAX_PIXELS, blaming_the_file
from shapeyard.datasets.outlines.figures import ellipse, rectangle
from shapeyard.datasets.outlines.polygons import IMAGE_AXES, Axes, Polygons
from shapeyard.datasets.payload import pack_mask
from shapeyard.datasets.pixels.raster import from_file
from shapeyard.errors import UnusableShapeError
from shapeyard.ragged import Array

FORMAT = "LabelMe JSON"
_NO_OBJECTS = ("__ignore__", "_background_")
_POLYGONS = ("polygon", "rotation", "oriented_rectangle")
_REGIONS = (*_POLYGONS, "rectangle", "circle")


def is_labelme(document: Any) -> bool:
    if not isinstance(document, dict) or not isinstance(shapes := document.get("shapes"), list):
        return False
    return "imagePath" in document or any(isinstance(s, dict) and "points" in s for s in shapes)


def open_labelme(document: dict[str, Any]) -> PackedFile:
    size = int(document.get("imageHeight") or 0), int(document.get("imageWidth") or 0)
    axes = IMAGE_AXES._replace(image_size=size if all(size) else None)
    # Regions that share a label and a group are one object, which takes the first one's number.
    objects: dict[object, tuple[int, list[dict[str, Any]]]] = {}
    for number, drawn in enumerate(document["shapes"], 1):
        group, is_region = drawn.get("group_id"), _kind(drawn) in _REGIONS
        key = (str(drawn.get("label")), str(group)) if is_region and group is not None else number
        objects.setdefault(key, (number, []))[1].append(drawn)
    image = cell_text(document.get("imagePath")) or None
    return PackedFile(FORMAT, (_packed(*each, image, axes) for each in objects.values()))


def _kind(drawn: dict[str, Any]) -> str:
    return str(drawn.get("shape_type") or "polygon").strip().lower()


def _packed(number: int, regions: list[dict[str, Any]], image: str | None, axes: Axes) -> Packed:
    label = cell_text(regions[0].get("label")) or None
    shape = ListedShape(str(number), label, image or "image", alias=image)
    if label in _NO_OBJECTS:
        return faulty(shape, f"it is labelled {label}, so it is no object")
    if _kind(regions[0]) != "mask":
        return packed_outline(shape, axes, partial(_polygons, regions))
    try:
        with blaming_the_file("damaged mask"):
            mask = from_file(base64.b64decode(regions[0]["mask"])).planes[0] > 0
            left, top = map(int, np.min(regions[0]["points"], axis=0))
    except UnusableShapeError as error:
        return faulty(shape, str(error))
    payload = pack_mask(mask, (top, left), axes.image_size or (MAX_PIXELS, MAX_PIXELS))
    return shape._replace(content=Content.OUTLINE), payload


def _polygons(regions: list[dict[str, Any]]) -> Polygons:
    return Polygons.of([[_ring(_kind(each), np.array(each["points"], float))] for each in regions])


def _ring(kind: str, points: Array) -> Array:
    if kind in _POLYGONS:
        return points
    if kind == "rectangle":
        return rectangle(points.min(axis=0), points.max(axis=0))
    if kind == "circle":
        radius = np.hypot(*(points[1] - points[0]))
        return ellipse(points[0] - radius, points[0] + radius)
    raise no_outline({"points": "set of points", "linestrip": "line"}.get(kind, kind[:20]))
