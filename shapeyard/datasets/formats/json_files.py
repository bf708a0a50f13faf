"""JSON files, each told by its own structure: COCO, LabelMe or GeoJSON."""

import json
from typing import Any

from shapeyard.datasets.files.file import File
from shapeyard.datasets.formats import coco, geojson, labelme
from shapeyard.datasets.formats.source import ShapeSource
from shapeyard.datasets.limits import blaming_the_file
from shapeyard.errors import UnusableShapeError


def open_json(file: File) -> ShapeSource:
    with blaming_the_file("not valid JSON"):
        document = json.loads(file.read(), object_hook=_compact)
    if labelme.is_labelme(document):
        return labelme.open_labelme(document)
    if features := geojson.features_in(document):
        return geojson.open_geojson(document, features)
    if annotations := coco.annotations_in(document):
        return coco.CocoFile(document, annotations)
    raise UnusableShapeError("JSON without COCO segmentations, LabelMe shapes or GeoJSON features")


def _compact(record: dict[str, Any]) -> dict[str, Any]:
    """Shrink coordinates as soon as they are parsed, since Python's own lists are large."""
    return geojson.compact(record) if "coordinates" in record else coco.compact(record)
