"""COCO JSON: a shape for each annotation, labelled by its category."""

import json
from collections.abc import Iterator
from typing import Any

from shapeyard.datasets.entry import Content
from shapeyard.datasets.files.rows import cell_text
from shapeyard.datasets.formats.source import ListedShape
from shapeyard.datasets.payload import Form, pack

FORMAT = "COCO JSON"
_CROWD = "a crowd (iscrowd): several objects in one region"


def compact(record: dict[str, Any]) -> dict[str, Any]:
    """Keep a segmentation as text, in a fifth of the memory that its numbers would take."""
    segmentation = record.get("segmentation")
    if not segmentation or not isinstance(segmentation, list | dict):
        return record
    keys = ("id", "image_id", "category_id", "iscrowd")
    text = json.dumps(segmentation, separators=(",", ":"))
    return {key: record[key] for key in keys if key in record} | {"segmentation": text.encode()}


def annotations_in(document: Any) -> list[dict[str, Any]]:
    """Return none unless some have a segmentation. A model's results are a bare list."""
    annotations = document.get("annotations") if isinstance(document, dict) else document
    if not isinstance(annotations, list):
        return []
    annotations = [each if isinstance(each, dict) else {} for each in annotations]
    return annotations if any(map(_is_segmented, annotations)) else []


def _is_segmented(annotation: dict[str, Any]) -> bool:
    return isinstance(annotation.get("segmentation"), bytes)


class CocoFile:
    format = FORMAT

    def __init__(self, document: Any, annotations: list[dict[str, Any]]) -> None:
        document = document if isinstance(document, dict) else {}
        self._annotations = annotations
        self._images = {str(each.get("id")): each for each in document.get("images") or []}
        self._categories = {
            str(each.get("id")): each.get("name") for each in document.get("categories") or []
        }

    def shapes(self) -> Iterator[ListedShape]:
        for number, annotation in enumerate(self._annotations, 1):
            category, image = annotation.get("category_id"), annotation.get("image_id")
            fault = None if _is_segmented(annotation) else "the annotation has no segmentation"
            yield ListedShape(
                str(annotation.get("id", number)),
                cell_text(self._categories.get(str(category)) or category) or None,
                None if image is None else str(image),
                _CROWD if annotation.get("iscrowd") in (1, "1") else fault,
                Content.OUTLINE,
                cell_text(self._images.get(str(image), {}).get("file_name")) or None,
            )

    def payload(self, position: int) -> bytes:
        annotation = self._annotations[position]
        image = self._images.get(str(annotation.get("image_id")), {})
        height, width = int(image.get("height") or 0), int(image.get("width") or 0)
        return pack(Form.COCO, b"[%d,%d,%b]" % (height, width, annotation["segmentation"]))
