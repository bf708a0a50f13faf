"""COCO JSON: a shape for each annotation, labelled by its category."""

import json
from collections.abc import Iterator
from typing import Any

from shapeyard.datasets.files.file import File
from shapeyard.datasets.formats.source import ListedShape
from shapeyard.datasets.limits import blaming_the_file
from shapeyard.datasets.payload import Form, pack
from shapeyard.errors import UnusableShapeError


class CocoFile:
    def __init__(self, file: File) -> None:
        with blaming_the_file("not valid JSON"):
            document = json.loads(file.read(), object_hook=_compact)
        # A model's results are a bare list of annotations.
        if not isinstance(document, dict):
            document = {"annotations": document}
        annotations = document.get("annotations")
        if not isinstance(annotations, list) or not any(
            isinstance(each, dict) and each.get("segmentation") for each in annotations
        ):
            raise UnusableShapeError("JSON without COCO segmentations")
        self._annotations = [each if isinstance(each, dict) else {} for each in annotations]
        self._images = {str(each.get("id")): each for each in document.get("images") or []}
        self._categories = {
            str(each.get("id")): each.get("name") for each in document.get("categories") or []
        }

    def parts(self) -> Iterator[ListedShape]:
        for number, annotation in enumerate(self._annotations, 1):
            category, image = annotation.get("category_id"), annotation.get("image_id")
            label = self._categories.get(str(category)) or category
            yield ListedShape(
                str(annotation.get("id", number)),
                None if label is None else str(label).strip() or None,
                None if image is None else str(image),
                None if annotation.get("segmentation") else "the annotation has no segmentation",
            )

    def payload(self, part: int) -> bytes:
        annotation = self._annotations[part]
        image = self._images.get(str(annotation.get("image_id")), {})
        height, width = int(image.get("height") or 0), int(image.get("width") or 0)
        return pack(Form.COCO, b"[%d,%d,%b]" % (height, width, annotation["segmentation"]))


def _compact(record: dict[str, Any]) -> dict[str, Any]:
    """Keep a segmentation as text, in a fifth of the memory that its numbers would take."""
    if not record.get("segmentation"):
        return record
    kept = {key: record[key] for key in ("id", "image_id", "category_id") if key in record}
    text = json.dumps(record["segmentation"], separators=(",", ":"))
    return kept | {"segmentation": text.encode()}
