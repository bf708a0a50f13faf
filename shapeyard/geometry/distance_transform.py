"""The exact Euclidean distance transform, which also tells which arc of the contour is nearest."""

import math

import numpy as np

from shapeyard.compiled import kernel
from shapeyard.ragged import Array


def distance_transform(mask: Array, arcs: Array) -> tuple[Array, Array]:
    """Return each pixel's distance to the background, and its nearest contour pixel's arc.

    ``mask`` is boolean with background all round. ``arcs`` is a uint16 image that numbers the
    contour's pixels. Both results are 0 on the background.
    """
    height, width = mask.shape
    vertical = np.zeros((height, width), np.int32)
    _along_columns(mask.view(np.uint8), vertical)
    flat = mask.ravel()
    edges = (flat[1:] != flat[:-1]).nonzero()[0] + 1
    radii, zones = np.zeros(mask.size, np.float32), np.zeros(mask.size, np.uint16)
    work = np.empty((3, width), np.int64)
    _along_rows(vertical.ravel(), edges, arcs.ravel(), radii, zones, work)
    return radii.reshape(mask.shape), zones.reshape(mask.shape)


@kernel()
def _along_columns(mask: Array, vertical: Array) -> None:
    """Write the signed number of rows to the nearest background pixel in the same column."""
    height, width = mask.shape
    for row in range(1, height):
        above, here, inside = vertical[row - 1], vertical[row], mask[row]
        for column in range(width):
            here[column] = above[column] - 1 if inside[column] else 0
    for row in range(height - 2, 0, -1):
        below, here = vertical[row + 1], vertical[row]
        for column in range(width):
            down = below[column] + 1
            here[column] = down if (down > 0) & (down < -here[column]) else here[column]


@kernel()
def _along_rows(
    vertical: Array, edges: Array, arcs: Array, radii: Array, zones: Array, work: Array
) -> None:
    """Take the lower envelope of the columns' parabolas (Felzenszwalb and Huttenlocher)."""
    width = work.shape[1]
    sites, heights, nearest = work[0], work[1], work[2]
    for run in range(0, len(edges), 2):
        base = edges[run] - 1
        span = edges[run + 1] - base
        offsets = vertical[base : base + span + 1]
        count = _envelope(offsets, sites, heights)

        # Each site marks where it takes over. Marks are then carried along with no branch.
        for x in range(span + 1):
            nearest[x] = 0
        for k in range(1, count):
            crossing = (heights[k] - heights[k - 1]) / (2 * (sites[k] - sites[k - 1]))
            nearest[np.uint64(min(max(int(crossing) + 1, 1), span))] = sites[k]
        site = 0
        run_radii, run_zones = radii[base : base + span], zones[base : base + span]
        for x in range(1, span):
            site = max(site, nearest[x])
            across, down = site - x, int(offsets[np.uint64(site)])
            run_radii[x] = math.sqrt(np.float32(across * across + np.int64(down) ** 2))
            # One step back from the nearest background pixel lies a pixel of the contour.
            sideways = (across > 0) - (across < 0)
            back = sideways if abs(across) > abs(down) else ((down > 0) - (down < 0)) * width
            run_zones[x] = arcs[np.uint64(base + site + down * width - back)]


@kernel(inline="always")
def _envelope(offsets: Array, sites: Array, heights: Array) -> np.int64:
    """Write the lower convex hull of the points (x, x² + offset²), and return its size."""
    span, count = len(offsets) - 1, 1
    sites[0] = heights[0] = 0
    # Most sites fall to a test against the run's ends or their neighbours, which needs no branch.
    for x in range(1, span):
        before, own = np.int64(offsets[np.uint64(x - 1)]) ** 2, np.int64(offsets[x]) ** 2
        after = np.int64(offsets[np.uint64(x + 1)]) ** 2
        sites[np.uint64(count)], heights[np.uint64(count)] = x, x * x + own
        count += bool((own < x * (span - x)) & (2 * own < before + after + 2))
    sites[count], heights[count] = span, span * span

    top, one = np.uint64(0), np.uint64(1)
    for k in range(1, count + 1):
        x, height = sites[k], heights[k]
        while top > 0 and (height - heights[top]) * (sites[top] - sites[top - one]) <= (
            heights[top] - heights[top - one]
        ) * (x - sites[top]):
            top -= one
        top += one
        sites[top], heights[top] = x, height
    return np.int64(top) + 1
