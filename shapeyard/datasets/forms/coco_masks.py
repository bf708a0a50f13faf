"""A COCO segmentation, as polygons or as run lengths, drawn into a mask."""

import json

import numpy as np

from shapeyard.datasets.limits import MAX_PIXELS, check_pixels
from shapeyard.errors import UnusableShapeError
from shapeyard.ragged import Array

#: How often the edges of one polygon may cross a row of pixels.
_MAX_CROSSINGS = 10_000_000


def segmentation_mask(body: bytes) -> tuple[Array, tuple[int, int]]:
    """The mask and its origin, from the JSON of ``[height, width, segmentation]``."""
    height, width, segmentation = json.loads(body)
    if isinstance(segmentation, dict):
        mask, origin = _from_runs(segmentation["counts"], *map(int, segmentation["size"]))
    else:
        polygons = segmentation if isinstance(segmentation[0], list) else [segmentation]
        corners = [np.array(each, float).reshape(-1, 2)[:, ::-1] for each in polygons if each]
        mask, origin = _from_polygons(corners, height or MAX_PIXELS, width or MAX_PIXELS)
    if not mask.any():
        raise UnusableShapeError("blank: the segmentation covers no pixel")
    return mask, origin


def _from_runs(counts: str | list[int], height: int, width: int) -> tuple[Array, tuple[int, int]]:
    """Runs go down the columns, and start with the ground."""
    check_pixels(height, width)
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
    """COCO's string form: five bits a character, low bits first, with a sign and a "more" bit.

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


def _from_polygons(polygons: list[Array], height: int, width: int) -> tuple[Array, tuple[int, int]]:
    """The pixels whose centres lie in any polygon. COCO's whole numbers are pixel corners."""
    corners = np.concatenate(polygons)
    if not np.isfinite(corners).all():
        raise UnusableShapeError("a polygon has a corner that is not a number")
    top, left = _first_centre(corners.min(axis=0), (height, width)).tolist()
    bottom, right = _first_centre(corners.max(axis=0), (height, width)).tolist()
    check_pixels(bottom - top, right - left)
    mask = np.zeros((bottom - top, right - left), bool)
    for polygon in polygons:
        _fill(mask, polygon - (top, left))
    return mask, (top, left)


def _first_centre(positions: Array, limit: int | tuple[int, int]) -> Array:
    """The first pixel whose centre is at or past each position, from 0 to `limit`."""
    pixels: Array = np.clip(np.ceil(positions - 0.5), 0, limit).astype(np.int64)
    return pixels


def _fill(mask: Array, polygon: Array) -> None:
    """Even-odd scan lines. Pillow's polygons would add the pixels that the outline touches."""
    start, end = polygon, np.roll(polygon, -1, axis=0)
    first = _first_centre(np.minimum(start[:, 0], end[:, 0]), mask.shape[0])
    spans = _first_centre(np.maximum(start[:, 0], end[:, 0]), mask.shape[0]) - first
    if spans.sum() > _MAX_CROSSINGS:
        raise UnusableShapeError(f"a polygon is over the limit of {_MAX_CROSSINGS:,} row crossings")
    edge = np.repeat(np.arange(len(polygon)), spans)
    if edge.size == 0:
        return
    rows = np.arange(len(edge)) - (np.cumsum(spans) - spans - first)[edge]
    rise, run = (end - start)[edge].T
    crossings = start[edge, 1] + (rows + 0.5 - start[edge, 0]) * run / rise
    columns = _first_centre(crossings, mask.shape[1])
    top, left, bottom, right = rows.min(), columns.min(), rows.max() + 1, columns.max()
    flips = np.zeros((bottom - top, right - left + 1), bool)
    np.logical_xor.at(flips, (rows - top, columns - left), True)
    mask[top:bottom, left:right] |= np.logical_xor.accumulate(flips, axis=1)[:, :-1]
