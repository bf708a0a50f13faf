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


def is_rectangle(mask: Array) -> bool:
    """Whether a mask fills its box, or is a turned rectangle with a corner on each side of it."""
    height, width = mask.shape
    if (area := np.count_nonzero(mask)) >= 0.99 * mask.size:
        return True
    top, bottom, left, right = (
        np.flatnonzero(edge).mean() for edge in (mask[0], mask[-1], mask[:, 0], mask[:, -1])
    )
    # Its diagonals halve each other, are equally long, and span its area.
    one, other = complex(bottom - top, height), complex(width, right - left)
    return bool(
        abs(complex(top + bottom - width, height - left - right)) < 0.15 * abs(one)
        and abs(abs(one) / abs(other) - 1) < 0.05
        and 0.95 < abs((one * other.conjugate()).imag) / 2 / area < 1.05
    )


def varies(values: Array) -> bool:
    return bool(np.any(values != values[0]))
