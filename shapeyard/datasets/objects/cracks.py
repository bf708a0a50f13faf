"""Pieces of one specimen, which a narrow crack has parted."""

import math

import numpy as np

from shapeyard.datasets.objects.proportions import gaps_between
from shapeyard.datasets.pixels.grid import dilated
from shapeyard.geometry.components import Components
from shapeyard.ragged import Array

#: A crack is narrower than this share of the larger piece's size, or than that many pixels.
_WIDTH_SHARE, _WIDTH_PIXELS = 0.08, 3
#: It runs across this share of the smaller piece's width.
_LENGTH_SHARE = 0.6
#: More pieces than this are a pavement of objects, and no broken specimen.
_MOST_PIECES = 5


def whole_specimens(components: Components, numbers: Array) -> list[list[int]]:
    """Group some components, so that the pieces of a cracked specimen are together."""
    groups = {number: [number] for number in numbers.tolist()}
    for first, second in _close_pairs(components, numbers):
        if groups[first] is not groups[second] and _face_each_other(components, first, second):
            joined = groups[first] + groups[second]
            groups.update(dict.fromkeys(joined, joined))
    specimens = []
    for number, group in groups.items():
        if len(group) > _MOST_PIECES:
            specimens.append([number])
        elif number == group[0]:
            specimens.append(group)
    return specimens


def _widest_crack(area: Array) -> Array:
    return np.maximum(np.rint(_WIDTH_SHARE * np.sqrt(area)), _WIDTH_PIXELS).astype(int)


def _close_pairs(components: Components, numbers: Array) -> list[tuple[int, int]]:
    """Return the pairs whose boxes lie within a crack's width, by a sweep from the top."""
    numbers = numbers[np.argsort(components.boxes[numbers, 0], kind="stable")]
    boxes, widths = components.boxes[numbers], _widest_crack(components.areas[numbers])
    stops = np.searchsorted(boxes[:, 0], boxes[:, 2] + widths.max(), side="right")
    pairs = []
    for place, stop in enumerate(stops.tolist()):
        later = slice(place + 1, stop)
        close = gaps_between(boxes[place], boxes[later]) <= np.maximum(widths[later], widths[place])
        pairs += [(int(numbers[place]), other) for other in numbers[later][close].tolist()]
    return pairs


def _face_each_other(components: Components, first: int, second: int) -> bool:
    """Return whether two outlines run side by side and then part at once.

    The outlines of two rounded objects that lie close together part gradually.
    """
    small, large = sorted((first, second), key=components.areas.__getitem__)
    width = int(_widest_crack(components.areas[large]))
    piece, (top, left) = components.cut_out(small, margin=2 * width + 2)
    other = components.seen_through(large, (top, left), piece.shape)
    outline = piece & dilated(~piece, 1)
    near = dilated(other, width + 1)
    if not (length := np.count_nonzero(outline & near)):
        return False
    longer = np.count_nonzero(outline & dilated(near, width))
    across = min(math.sqrt(components.areas[small]), 2 * components.thicknesses[small])
    # Each count runs round both corners of the crack, by about the reach.
    facing = length - width
    parts_at_once = longer - length <= 2.6 * width + 0.1 * facing
    return bool(facing >= _LENGTH_SHARE * across and parts_at_once)
