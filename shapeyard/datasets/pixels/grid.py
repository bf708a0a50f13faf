"""Small questions about a 2-D array."""

import math

import numpy as np

from shapeyard.ragged import Array


def border(plane: Array) -> Array:
    """Return the outermost pixels, in one row."""
    return np.concatenate([plane[0], plane[-1], plane[1:-1, 0], plane[1:-1, -1]])


def from_each_side(plane: Array) -> tuple[Array, ...]:
    """Return views whose first line is the top, the bottom, the left and the right one."""
    return plane, plane[::-1], plane.T, plane.T[::-1]


def bounding_box(mask: Array) -> tuple[slice, slice]:
    """Return the rows and columns that hold a mask, which must not be empty."""
    rows, columns = np.flatnonzero(mask.any(axis=1)), np.flatnonzero(mask.any(axis=0))
    return slice(int(rows[0]), int(rows[-1]) + 1), slice(int(columns[0]), int(columns[-1]) + 1)


def solid(plane: Array) -> Array:
    """Return which pixels of ``plane[1:-1, 1:-1]`` equal all eight of their neighbours."""
    middle = plane[:, 1:-1]
    flat = (middle == plane[:, :-2]) & (middle == plane[:, 2:])
    stacked = (middle[1:-1] == middle[:-2]) & (middle[1:-1] == middle[2:])
    result: Array = flat[:-2] & flat[1:-1] & flat[2:] & stacked
    return result


def rim_of(mask: Array) -> Array:
    """Return the pixels of a mask that lie beside its ground or on the frame."""
    rim = mask.copy()
    rim[1:-1, 1:-1] &= ~solid(mask)
    return rim


def outline_length(mask: Array) -> int:
    """Return how many pairs of adjacent pixels have one in the mask and one outside it."""
    down, across = mask[1:] != mask[:-1], mask[:, 1:] != mask[:, :-1]
    return int(np.count_nonzero(down) + np.count_nonzero(across))


def row_ends(mask: Array) -> Array:
    """Return the (n, 2) first and last pixels of a mask's rows, which span its convex hull."""
    rows = np.flatnonzero(mask.any(axis=1))
    firsts, lasts = mask[rows].argmax(axis=1), len(mask.T) - 1 - mask[rows, ::-1].argmax(axis=1)
    return np.column_stack([np.tile(rows, 2), np.append(firsts, lasts)]).astype(np.int32)


def is_rectangle(mask: Array) -> bool:
    """Return whether a mask fills its box, or is a turned rectangle with a corner on each side."""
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
    """Return whether a row of values holds two that differ."""
    return bool(np.any(values != values[0]))


def dilated(plane: Array, reach: int) -> Array:
    """Return the largest value within ``reach`` rows and columns of each pixel."""
    result = plane.copy()
    for lines in (result, result.T):
        done = 0
        while done < reach:
            step = min(done + 1, reach - done)
            _spread(lines, step)
            done += step
    return result


def _spread(lines: Array, step: int) -> None:
    before = lines.copy(order="K")
    np.maximum(lines[step:], before[:-step], out=lines[step:])
    np.maximum(lines[:-step], before[step:], out=lines[:-step])


def thinned_out(plane: Array, most_pixels: int) -> Array:
    """Return a view of every n-th row and column, which has about ``most_pixels`` at most."""
    step = thinning_step(plane, most_pixels)
    return plane[::step, ::step]


def thinning_step(plane: Array, most_pixels: int) -> int:
    """Return the n of `thinned_out`."""
    return math.ceil(math.sqrt(plane.size / most_pixels))
