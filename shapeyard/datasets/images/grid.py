"""Small questions about a 2-D array."""

import numpy as np

from shapeyard.ragged import Array


def border(plane: Array) -> Array:
    """The outermost pixels, in one row."""
    return np.concatenate([plane[0], plane[-1], plane[1:-1, 0], plane[1:-1, -1]])


def bounding_box(mask: Array) -> tuple[slice, slice]:
    """Of a mask that is not empty."""
    rows, columns = np.flatnonzero(mask.any(axis=1)), np.flatnonzero(mask.any(axis=0))
    return slice(int(rows[0]), int(rows[-1]) + 1), slice(int(columns[0]), int(columns[-1]) + 1)


def solid(plane: Array) -> Array:
    """Which pixels of ``plane[1:-1, 1:-1]`` equal all eight neighbours, as edge pixels never do."""
    middle = plane[:, 1:-1]
    flat = (middle == plane[:, :-2]) & (middle == plane[:, 2:])
    stacked = (middle[1:-1] == middle[:-2]) & (middle[1:-1] == middle[2:])
    result: Array = flat[:-2] & flat[1:-1] & flat[2:] & stacked
    return result
