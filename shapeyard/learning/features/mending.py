"""Closing a narrow crack, so that a specimen in pieces has one outer contour again."""

import math

import numpy as np

from shapeyard.geometry.contour import Outlines, trace
from shapeyard.geometry.drawing import draw
from shapeyard.ragged import Array

#: The widest crack that is closed, as a share of the root of the shape's area.
WIDEST = 0.07
_WIDEST_AT_LEAST = 2.5  # Pixels.
_MOST_PIECES = 32
_MOST_POINTS_AT_A_TIME = 1_000_000


def mended(outlines: Outlines) -> Outlines:
    """Return the outlines with each narrow gap between two pieces filled."""
    pieces = np.flatnonzero(outlines.areas > 0)[:_MOST_PIECES]
    if len(pieces) < 2:
        return outlines
    # Outlines run through the centres of pixels, which adds one to every gap.
    reach = 1 + max(_WIDEST_AT_LEAST, WIDEST * math.sqrt(outlines.areas.sum()))
    chains = [outlines.points(piece) for piece in pieces]
    bridges = np.concatenate([_bridges(chains, number, reach) for number in range(len(chains))])
    if not len(bridges):
        return outlines
    canvas, parts = draw(outlines), np.linspace(0, 1, 2 * math.ceil(reach))[:, None, None]
    for some in np.array_split(bridges, len(bridges) * len(parts) // _MOST_POINTS_AT_A_TIME + 1):
        points = some[:, 0] + parts * (some[:, 1] - some[:, 0]) - canvas.origin
        # All four pixels round each point, so that neighbouring bridges leave no gap.
        corners = np.floor(points).astype(int), np.ceil(points).astype(int)
        for rows in corners:
            for columns in corners:
                canvas.mask[rows[..., 0], columns[..., 1]] = True
    return trace(canvas.mask)


def _bridges(chains: list[Array], number: int, reach: float) -> Array:
    """Return (k, 2, 2) pairs of pixels: one of this piece, and the nearest across its crack."""
    from scipy.spatial import KDTree

    own, others = chains[number], np.concatenate(chains[:number] + chains[number + 1 :])
    if not len(own := _near_the_box(own, others, reach)):
        return np.empty((0, 2, 2), own.dtype)
    gaps, nearest = KDTree(others).query(own, distance_upper_bound=reach)
    facing = np.isfinite(gaps)
    if facing.any():  # Where the two sides part, the crack has ended.
        facing &= gaps <= np.percentile(gaps[facing], 30) + 1.5
    return np.stack([own[facing], others[nearest[facing]]], axis=1)


def _near_the_box(points: Array, others: Array, reach: float) -> Array:
    """Return the points that lie within ``reach`` of the box round the others."""
    for axis in (0, 1):
        low, high = others[:, axis].min() - reach, others[:, axis].max() + reach
        points = points[(points[:, axis] >= low) & (points[:, axis] <= high)]
    return points
