"""The convex hull of a shape's pixels, and its calipers."""

import math
from typing import NamedTuple

import numpy as np

from shapeyard.compiled import kernel
from shapeyard.ragged import Array


class Hull(NamedTuple):
    """The size of a convex hull, in pixels."""

    #: The number of pixels whose centres lie within the hull of the shape's pixel centres.
    area: float
    #: The largest and the smallest distance between two parallel lines that hold the shape.
    length: float
    width: float


def hull_of(points: Array) -> Hull:
    """Measure the convex hull of (n, 2) pixels.

    A shape's true edge lies between its outermost pixel centres and the next line of centres. So
    the calipers stand half way to that line: half a pixel out from a side that follows the grid,
    and hardly at all from a slanting one.

    >>> hull_of(np.array([(0, 0), (0, 9), (3, 9), (3, 0)]))[::2]
    (40.0, 4.0)
    """
    return Hull(*_measure(_corners(points)))


def _corners(points: Array) -> Array:
    """Return the (k, 2) corners of the hull, in order, by Andrew's monotone chain."""
    top, bottom = _rows(points)
    extremes = np.empty((bottom - top + 1, 2), np.int64)
    corners = np.empty((2 * len(extremes) + 1, 2), np.int64)
    return corners[: _chain(points, top, extremes, corners)]


@kernel()
def _rows(points: Array) -> tuple[int, int]:
    top = bottom = points[0, 0]
    for point in range(len(points)):
        top, bottom = min(top, points[point, 0]), max(bottom, points[point, 0])
    return top, bottom


@kernel()
def _chain(points: Array, top: int, extremes: Array, corners: Array) -> int:
    """Walk down the rows' first pixels and up their last ones, and keep the left turns."""
    for row in range(len(extremes)):
        extremes[row, 0], extremes[row, 1] = 2**40, -(2**40)
    for point in range(len(points)):
        row, column = points[point, 0] - top, points[point, 1]
        extremes[row, 0] = min(extremes[row, 0], column)
        extremes[row, 1] = max(extremes[row, 1], column)
    count, height = 0, len(extremes)
    for side in range(2):
        floor = count
        for place in range(height):
            row = height - 1 - place if side else place
            if extremes[row, 0] > extremes[row, 1]:
                continue
            column = extremes[row, side]
            while count >= floor + 2:
                r0, c0 = corners[count - 2, 0], corners[count - 2, 1]
                r1, c1 = corners[count - 1, 0], corners[count - 1, 1]
                if (r1 - r0) * (column - c1) > (c1 - c0) * (row - r1):
                    break
                count -= 1
            corners[count, 0], corners[count, 1] = row, column
            count += 1
    return count


@kernel()
def _measure(corners: Array) -> tuple[float, float, float]:
    twice_area = on_sides = 0
    perimeter, longest, width = 0.0, 0, math.inf
    for corner in range(len(corners)):
        row, column = corners[corner - 1, 0], corners[corner - 1, 1]
        down, across = corners[corner, 0] - row, corners[corner, 1] - column
        if down == 0 and across == 0:
            continue
        side, centres = math.sqrt(down * down + across * across), math.gcd(down, across)
        twice_area += row * across - column * down
        on_sides, perimeter, depth = on_sides + centres, perimeter + side, 0
        for other in range(len(corners)):
            rows, columns = corners[other, 0] - row, corners[other, 1] - column
            depth = max(depth, abs(rows * across - columns * down))
            longest = max(longest, rows * rows + columns * columns)
        # Lines of pixel centres parallel to this side lie `centres / side` apart.
        width = min(width, (depth + centres) / side)
    if on_sides == 0:
        return 1.0, 1.0, 1.0
    # Pick's theorem counts the centres within a polygon.
    area = (abs(twice_area) + on_sides) / 2 + 1
    return area, math.sqrt(longest) + on_sides / perimeter, width
