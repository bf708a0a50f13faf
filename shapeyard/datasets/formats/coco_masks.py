"""A COCO segmentation, as polygons or as run lengths, drawn into a mask."""

import json

import numpy as np

from shapeyard.datasets.limits import MAX_PIXELS, check_pixels
from shapeyard.datasets.outlines.filling import fill, first_centre
from shapeyard.datasets.outlines.polygons import Polygons
from shapeyard.errors import UnusableShapeError
from shapeyard.geometry.silhouette import Silhouette
from shapeyard.ragged import Array, Ragged

#: A shape's run lengths are unpacked in Python, so their text is bounded.
_MAX_RUN_TEXT = 4_000_000


def segmentation_mask(body: bytes) -> Silhouette:
    """Draw the JSON of ``[height, width, segmentation]``. An unknown size is 0 by 0."""
    height, width, segmentation = json.loads(body)
    if isinstance(segmentation, dict):
        height, width = map(int, segmentation["size"])
        mask, origin = _from_runs(segmentation["counts"], height, width)
    else:
        height, width = height or MAX_PIXELS, width or MAX_PIXELS
        polygons = segmentation if isinstance(segmentation[0], list) else [segmentation]
        rings = [[np.array(each, float).reshape(-1, 2)] for each in polygons if each]
        mask, origin = _from_polygons(Polygons.of(rings), height, width)
    if not mask.any():
        raise UnusableShapeError("blank: the segmentation covers no pixel")
    return Silhouette(mask, origin, image_size=(height, width))


def _from_runs(counts: str | list[int], height: int, width: int) -> tuple[Array, tuple[int, int]]:
    """Runs go down the columns, and start with the ground."""
    check_pixels(height, width)
    if len(counts) > _MAX_RUN_TEXT:
        raise UnusableShapeError(f"the run lengths are over the limit of {_MAX_RUN_TEXT:,}")
    runs = np.array(_unpacked(counts) if isinstance(counts, str) else counts, np.int64)
    if runs.min() < 0 or runs.max() > height * width or runs.sum() != height * width:
        raise UnusableShapeError(f"the run lengths do not add up to {width} by {height} pixels")
    # Whole columns of ground, on the left and on the right, are never drawn.
    left = int(runs[0]) // height
    runs[0] -= left * height
    if len(runs) % 2:
        runs[-1] %= height
    pixels = np.repeat(np.arange(len(runs)) % 2 == 1, runs)
    return np.ascontiguousarray(pixels.reshape(-1, height).T), (0, left)


def _unpacked(text: str) -> list[int]:
    """Read COCO's string form: five bits a character, low first, with a sign and a "more" bit.

    From the fourth on, a run is stored as its difference from the last run of its colour.
    """
    runs: list[int] = []
    value = shift = 0
    for character in text:
        bits = ord(character) - 48
        value |= (bits & 0x1F) << shift
        shift += 5
        if not 0 <= bits < 64 or shift > 60:
            raise UnusableShapeError("the run lengths are not in COCO's string form")
        if not bits & 0x20:
            if bits & 0x10:
                value -= 1 << shift
            runs.append(value + (runs[-2] if len(runs) > 2 else 0))
            value = shift = 0
    return runs


def _from_polygons(polygons: Polygons, height: int, width: int) -> tuple[Array, tuple[int, int]]:
    """Take the pixels whose centres lie in any polygon. COCO's whole numbers are pixel corners."""
    corners = polygons.rings.values
    if not np.isfinite(corners).all():
        raise UnusableShapeError("a polygon has a corner that is not a number")
    left, top = first_centre(corners.min(axis=0), (width, height)).tolist()
    right, bottom = first_centre(corners.max(axis=0), (width, height)).tolist()
    check_pixels(bottom - top, right - left)
    if top == bottom:
        return np.zeros((1, 1), bool), (top, left)
    rings = Ragged(corners - (left, top), polygons.rings.offsets)
    return fill(rings, polygons.owners, (bottom - top, right - left), even_odd=True), (top, left)
