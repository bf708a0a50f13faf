"""The pixels whose centres lie within polygons, found by scan lines.

The work grows with the pixels and with the crossings of rows, however the polygons overlap.
"""

from collections.abc import Callable

import numpy as np

from shapeyard.errors import UnusableShapeError
from shapeyard.ragged import Array, Ragged

#: How often the edges of one shape may cross a row of pixels.
MAX_CROSSINGS = 10_000_000


def fill(rings: Ragged, owners: Array, shape: tuple[int, int], *, even_odd: bool = False) -> Array:
    """Return the mask of a union of polygons.

    Parameters
    ----------
    rings : Ragged
        Rows of (x, y) points. Pixel (row, column) reaches from (column, row) to one further.
    owners : array
        The polygon of each ring. Within a polygon, a ring inside another is a hole.
    shape : (int, int)
        The height and the width of the mask. What lies beyond is cut off.
    even_odd : bool, default=False
        Whether an area that one ring winds round twice is outside, as in COCO.
    """
    height, width = shape
    # With a spare column, so that no span runs on into the next row.
    size = height * (width + 1)
    ring, place, direction = _crossings(rings, height, width)
    keys, steps = _spans(ring * size + place, direction, _is_odd if even_odd else _is_nonzero)
    keys, steps = _spans(owners[keys // size].astype(np.int64) * size + keys % size, steps, _is_odd)
    places, _ = _spans(keys % size, steps, _is_nonzero)
    lengths = np.diff(places, prepend=0, append=size)
    return np.repeat(np.arange(len(lengths)) % 2 == 1, lengths).reshape(height, -1)[:, :-1]


def edges_of(rings: Ragged) -> tuple[Array, Array, Array]:
    """Return each edge's upper end, its lower end, and 1 or -1 for the way that it runs.

    Ordered ends make all that follows the same to the last bit, whichever way a ring runs.
    """
    following = np.arange(1, len(rings.values) + 1)
    filled = rings.lengths > 0
    following[rings.offsets[1:][filled] - 1] = rings.offsets[:-1][filled]
    start, end = rings.values, rings.values[following]
    is_level = start[:, 1] == end[:, 1]
    forwards = np.where(is_level, start[:, 0] < end[:, 0], start[:, 1] < end[:, 1])[:, None]
    direction = np.where(forwards[:, 0], 1, -1).astype(np.int8)
    return np.where(forwards, start, end), np.where(forwards, end, start), direction


def first_centre(positions: Array, limit: int | tuple[int, int]) -> Array:
    """Return the first pixel whose centre is at or past each position, from 0 to ``limit``."""
    pixels: Array = np.clip(np.ceil(positions - 0.5), 0, limit).astype(np.int64)
    return pixels


def _crossings(rings: Ragged, height: int, width: int) -> tuple[Array, Array, Array]:
    """Return the ring, the flat pixel and the direction of each crossing of a row's middle."""
    upper, lower, direction = edges_of(rings)
    first = first_centre(upper[:, 1], height)
    counts = first_centre(lower[:, 1], height) - first
    if counts.sum() > MAX_CROSSINGS:
        raise UnusableShapeError(
            f"the outline is over the limit of {MAX_CROSSINGS:,} crossings of pixel rows"
        )
    edge = np.repeat(np.arange(len(counts)), counts)
    rows = np.arange(len(edge)) - (np.cumsum(counts) - counts - first)[edge]
    run, rise = (lower - upper).T
    columns = upper[edge, 0] + (rows + 0.5 - upper[edge, 1]) * run[edge] / rise[edge]
    return rings.owners[edge], rows * (width + 1) + first_centre(columns, width), direction[edge]


def _spans(keys: Array, steps: Array, is_inside: Callable[[Array], Array]) -> tuple[Array, Array]:
    """Return the keys at which the running sum of steps goes inside (1) or outside (-1)."""
    order = np.argsort(keys)
    inside = is_inside(np.cumsum(steps[order], dtype=np.int32)).view(np.int8)
    changes = np.diff(inside, prepend=np.int8(0))
    return keys[order][changes != 0], changes[changes != 0]


def _is_odd(sums: Array) -> Array:
    return np.asarray(sums % 2 == 1)


def _is_nonzero(sums: Array) -> Array:
    return np.asarray(sums != 0)
