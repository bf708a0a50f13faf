"""ImageJ's regions of interest: a .roi file, or the zip that its ROI Manager saves."""

import re
import zipfile
from functools import partial
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np

from shapeyard.datasets.files.archives import roi_members
from shapeyard.datasets.files.file import File, split_name
from shapeyard.datasets.formats.source import (
    ListedShape,
    Packed,
    PackedFile,
    faulty,
    items_from,
    no_outline,
    packed_outline,
)
from shapeyard.datasets.limits import blaming_the_file, check_bytes
from shapeyard.datasets.outlines.figures import closed_spline, rectangle
from shapeyard.datasets.outlines.polygons import IMAGE_AXES, Polygons
from shapeyard.errors import UnusableShapeError
from shapeyard.ragged import Array

if TYPE_CHECKING:
    from roifile import ImagejRoi

FORMAT = "ImageJ ROI"
#: ImageJ names a region by its slice and its position, which say nothing of its class.
_DEFAULT_NAME = re.compile(r"[\d-]+")
_NO_AREAS = {"POINT": "point", "ANGLE": "measured angle", "NOROI": "region of nothing"}
_MOVE, _LINE, _QUADRATIC, _CUBIC, _CLOSE = range(5)
_STEPS = np.linspace(0, 1, 17)[1:, None]


def open_rois(file: File) -> PackedFile:
    if file.suffix == ".roi":
        return PackedFile(FORMAT, [_packed(ListedShape(), file.read())])
    with file.open() as stream, zipfile.ZipFile(stream) as archive:
        members = roi_members(archive)
        check_bytes(sum(each.file_size for each in members))
        names = [split_name(each.filename.replace("\\", "/"))[1] for each in members]
        shapes = (
            ListedShape(item, image="image", alias=None if _DEFAULT_NAME.fullmatch(name) else name)
            for item, name in zip(items_from(names), names, strict=True)
        )
        return PackedFile(FORMAT, map(_packed, shapes, map(archive.read, members), strict=False))


def _packed(shape: ListedShape, content: bytes) -> Packed:
    from roifile import ImagejRoi

    try:
        with blaming_the_file("damaged ROI"):
            roi = ImagejRoi.frombytes(content)
    except UnusableShapeError as error:
        return faulty(shape, str(error))
    # People sort regions into classes by ImageJ's numbered groups. 0 is no group.
    group = str(roi.group or "")
    properties = {"name": roi.name, "group": group, "slice": str(roi.position or "")}
    shape = shape._replace(label=group or None, properties=properties | _own_properties(roi.props))
    return packed_outline(shape, IMAGE_AXES, partial(_polygons, roi))


def _own_properties(text: str) -> dict[str, str]:
    pairs = (line.partition(":") for line in text.splitlines())
    return {key.strip(): value.strip() for key, colon, value in pairs if colon}


def _polygons(roi: ImagejRoi) -> Polygons:
    from roifile import ROI_OPTIONS

    kind = roi.roitype.name
    if roi.subtype.name in ("TEXT", "IMAGE"):
        raise UnusableShapeError(f"it is an overlay of {roi.subtype.name.lower()}, and no region")
    if roi.multi_coordinates is not None:
        return Polygons.of([_path_rings(roi.multi_coordinates)])
    if kind in ("RECT", "OVAL"):
        low, high = (roi.left, roi.top), (roi.right, roi.bottom)
        box = (roi.xd, roi.yd), (roi.xd + roi.widthd, roi.yd + roi.heightd)
        first, last = box if roi.widthd and roi.heightd else (low, high)
        radius = np.inf if kind == "OVAL" else roi.rounded_rect_arc_size / 2
        return Polygons.of([[rectangle(first, last, radius)]])
    if kind not in ("POLYGON", "FREEHAND", "TRACED"):
        raise no_outline(_NO_AREAS.get(kind, "line"))
    points = np.asarray(roi.coordinates(), float)
    return Polygons.of(
        [[closed_spline(points) if roi.options & ROI_OPTIONS.SPLINE_FIT else points]]
    )


def _path_rings(path: Array) -> list[Array]:
    """Follow the Java path of a composite region. roifile itself refuses curved segments."""
    rings: list[list[Array]] = []
    at = 0
    while at < len(path):
        verb = int(path[at])
        count = {_MOVE: 1, _LINE: 1, _QUADRATIC: 2, _CUBIC: 3, _CLOSE: 0}[verb]
        points = path[at + 1 : at + 1 + 2 * count].astype(float).reshape(count, 2)
        at += 1 + 2 * count
        if verb == _MOVE:
            rings.append([])
        if count > 1:
            controls = [rings[-1][-1][-1], *points]
            while len(controls) > 1:  # De Casteljau's construction
                controls = [a + _STEPS * (b - a) for a, b in pairwise(controls)]
            points = controls[0]
        if count:
            rings[-1].append(points)
    return [np.vstack(ring) for ring in rings]
