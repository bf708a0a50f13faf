"""YOLO's segmentation labels: a line for each object, in shares of its image's width and height."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

import numpy as np

from shapeyard.datasets.files.file import File, split_name
from shapeyard.datasets.files.rows import cell_text
from shapeyard.datasets.files.suffixes import IMAGE_SUFFIXES
from shapeyard.datasets.formats.source import ListedShape, Packed, PackedFile, packed_outline
from shapeyard.datasets.limits import blaming_the_file, check_bytes
from shapeyard.datasets.outlines.polygons import IMAGE_AXES, Polygons
from shapeyard.datasets.pixels.image_file import upright_size
from shapeyard.errors import UnusableShapeError

FORMAT = "YOLO labels"
_MAX_YAML_BYTES = 2**20
_SHARE = r"[ \t]+(?:-?[01]?[.,]\d+|[01]\.?|\d(?:\.\d+)?e-\d+)"
_FIRST_LINE = re.compile(rf"\s*\d+(?:\.0+)?(?=.*[.,]\d)(?:{_SHARE}){{4}}(?:\s|$)", re.IGNORECASE)
_SUFFIXES = [".jpg", ".png", *sorted(IMAGE_SUFFIXES), *sorted(map(str.upper, IMAGE_SUFFIXES))]


@dataclass(frozen=True)
class YoloProject:
    """What a data.yaml says."""

    names: dict[int, str]
    has_keypoints: bool = False


def read_project(file: File) -> YoloProject | None:
    """Return None for YAML that names no classes."""
    import yaml

    if file.size > _MAX_YAML_BYTES:
        raise UnusableShapeError(f"YAML over the limit of {_MAX_YAML_BYTES:,} bytes")
    # This loader leaves all values as text, so that the classes "no" and "007" keep their names.
    with blaming_the_file("not valid YAML"), file.text() as text:
        document = yaml.load(text, yaml.BaseLoader)
    names = document.get("names") if isinstance(document, dict) else None
    if not isinstance(names, list | dict):
        return None
    pairs = names.items() if isinstance(names, dict) else enumerate(names)
    known = {int(n): name for n, name in pairs if str(n).isdecimal() and isinstance(name, str)}
    return YoloProject(known, "kpt_shape" in document)


def has_yolo_lines(file: File) -> bool:
    with file.text() as text:
        return bool(_FIRST_LINE.match(text.read(400)))


def image_of(file: File) -> File | None:
    """Find the image where YOLO does: under images/ in place of labels/, or beside the labels."""
    folder, stem, _ = split_name(file.key.partition("\0")[0].replace("\\", "/"))
    steps = folder.split("/")
    folders = [""]
    with suppress(ValueError):
        depth = steps[::-1].index("labels")
        inner = "".join(f"{step}/" for step in steps[len(steps) - depth :])
        folders = [f"{'../' * (depth + 1)}images/{inner}", "", "../" * (depth + 1)]
    return file.beside(*(f"{each}{stem}{suffix}" for each in folders for suffix in _SUFFIXES))


def open_yolo(project: YoloProject, file: File) -> PackedFile:
    if project.has_keypoints:
        raise UnusableShapeError("YOLO keypoints, which are no outlines")
    if not (image := image_of(file)):
        raise UnusableShapeError(
            "YOLO labels are shares of an image's size, and this image is not under images/"
        )
    check_bytes(file.size)
    with blaming_the_file(f"unreadable image {image.name}"), image.open() as stream:
        size = upright_size(stream)
    return PackedFile(FORMAT, _shapes(project, file, image, size))


def _shapes(
    project: YoloProject, file: File, image: File, size: tuple[int, int]
) -> Iterator[Packed]:
    axes = IMAGE_AXES._replace(image_size=size)
    with file.text() as text:
        for number, cells in enumerate(map(str.split, text), 1):
            if not cells:
                continue
            kind = re.sub(r"\.0+$", "", cells[0])
            label = cell_text(project.names.get(int(kind), kind)) if kind.isdecimal() else kind
            shape = ListedShape(str(number), label, "image", alias=image.name)
            yield packed_outline(shape, axes, partial(_polygons, cells[1:], size))


def _polygons(cells: list[str], size: tuple[int, int]) -> Polygons:
    if len(cells) < 6:
        raise UnusableShapeError("it is a bounding box, and no outline")
    # A model's predictions may end in their confidence.
    shares = np.array([text.replace(",", ".") for text in cells[: len(cells) // 2 * 2]], float)
    if np.abs(shares - 0.5).max() > 1:
        raise UnusableShapeError("its coordinates are not shares between 0 and 1")
    return Polygons.of([[shares.reshape(-1, 2) * size[::-1]]], bridged=True)
