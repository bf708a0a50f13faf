"""The length of an outline and the centre of its area, from the edges of its pixels."""

import math

import numpy as np

from shapeyard.compiled import kernel
from shapeyard.geometry.chain_code import STEPS
from shapeyard.ragged import Array

_WEST = 4
#: Lines are fitted to this many neighbouring pixel edges.
_WINDOW = 8
#: The mean square distance of a digital straight line's edges from the true line, roughly.
_GRID_NOISE = 0.06


def pixel_edges(start: Array, code: Array) -> tuple[Array, Array]:
    """Return the edges between a closed chain and the background, in order.

    The first array has the (n, 2) midpoints, and the second the Freeman direction that each faces.
    """
    room = 2 * len(code) + 4
    midpoints, sides = np.empty((room, 2)), np.empty(room, np.int64)
    count = _list_edges(start, code, STEPS, midpoints, sides)
    return midpoints[:count], sides[:count]


def outline_length(midpoints: Array, sides: Array) -> float:
    """Return the length of the smooth outline that `pixel_edges` are a staircase of.

    Each edge counts by its projection on the outline's direction there. That direction comes from
    lines fitted to the runs of edges that hold it. The straightest runs weigh most, so that a
    corner is not rounded off.
    """
    return float(_projected_length(midpoints, sides, np.zeros((len(sides), 2))))


@kernel()
def first_moments(midpoints: Array, sides: Array) -> tuple[float, float]:
    """Return the sums of the enclosed pixels' rows and columns, negative for a hole."""
    rows = columns = 0.0
    for edge, side in enumerate(sides):
        sign = 0.5 if side in (0, 6) else -0.5
        if side & 2:
            rows += sign * midpoints[edge, 0] ** 2
        else:
            columns += sign * midpoints[edge, 1] ** 2
    return rows, columns


@kernel()
def _list_edges(start: Array, code: Array, steps: Array, midpoints: Array, sides: Array) -> int:
    """Retrace the walk that gave the chain, which starts on its first pixel's west side."""
    row, column, side, taken, count = start[0] + 0, start[1] + 0, _WEST, 0, 0
    while count == 0 or taken < len(code) or side != _WEST:
        midpoints[count, 0] = row + steps[side, 0] / 2
        midpoints[count, 1] = column + steps[side, 1] / 2
        sides[count] = side
        count += 1
        turn = (side - code[taken]) & 7 if taken < len(code) else 0
        if turn in (1, 2):
            row, column = row + steps[code[taken], 0], column + steps[code[taken], 1]
            side, taken = (side + 2) & 7 if turn == 1 else side, taken + 1
        else:
            side = (side - 2) & 7
    return count


@kernel()
def _projected_length(midpoints: Array, sides: Array, axes: Array) -> float:
    """Sum the projections. ``axes`` gathers each edge's direction as (cos 2θ, sin 2θ)."""
    count = len(sides)
    window = max(2, min(_WINDOW, count // 4))
    for first in range(count):
        y = x = yy = xx = xy = 0.0
        # A negative index wraps round the closed outline.
        for edge in range(first - window + 1, first + 1):
            down = midpoints[edge, 0] - midpoints[first, 0]
            across = midpoints[edge, 1] - midpoints[first, 1]
            y, x = y + down, x + across
            yy, xx, xy = yy + down * down, xx + across * across, xy + down * across
        yy, xx, xy = yy - y * y / window, xx - x * x / window, xy - x * y / window
        elongation = math.sqrt((xx - yy) ** 2 + 4 * xy * xy) + 1e-12
        residual = (xx + yy - elongation) / (2 * window)
        weight = 1 / (elongation * (residual + _GRID_NOISE) ** 2)
        for edge in range(first - window + 1, first + 1):
            axes[edge, 0] += weight * (xx - yy)
            axes[edge, 1] += weight * 2 * xy
    length = 0.0
    for edge in range(count):
        cosine = axes[edge, 0] / (math.sqrt(axes[edge, 0] ** 2 + axes[edge, 1] ** 2) + 1e-12)
        length += math.sqrt(max(0.0, 1 + cosine if sides[edge] & 2 else 1 - cosine) / 2)
    return length
