"""The exact Euclidean distance transform, which also tells which arc of the contour is nearest."""

import math

import numpy as np

from shapeyard.compiled import kernel
from shapeyard.ragged import Array


def distance_transform(mask: Array, arcs: Array) -> tuple[Array, Array]:
    """Each pixel's distance to the background, and the arc of its nearest contour pixel.

    ``mask`` is boolean with background all round. ``arcs`` is a uint16 image that numbers the
    contour's pixels. Both results are 0 on the background.
    """
    height, width = mask.shape
    vertical = np.zeros((height, width), np.int32)
    _along_columns(mask.view(np.uint8), vertical)
    flat = mask.ravel()
    edges = np.flatnonzero(flat[1:] != flat[:-1]) + 1
    radii, zones = np.zeros(mask.size, np.float32), np.zeros(mask.size, np.uint16)
    sites, heights = np.empty((2, width), np.int64)
    _along_rows(vertical.ravel(), edges, arcs.ravel(), radii, zones, sites, heights)
    return radii.reshape(mask.shape), zones.reshape(mask.shape)


@kernel()
def _along_columns(mask: Array, vertical: Array) -> None:
    """The signed number of rows to the nearest background pixel in the same column."""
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
    vertical: Array,
    edges: Array,
    arcs: Array,
    radii: Array,
    zones: Array,
    sites: Array,
    heights: Array,
) -> None:
    """The lower envelope of the columns' parabolas (Felzenszwalb and Huttenlocher), run by run."""
    width = len(sites)
    for run in range(0, len(edges), 2):
        base = edges[run] - 1
        span = edges[run + 1] - base
        offsets = vertical[base : base + span + 1]
        top = -1
        for x in range(span + 1):
            height = x * x + np.int64(offsets[x]) ** 2
            while top > 0 and (height - heights[top]) * (sites[top] - sites[top - 1]) <= (
                heights[top] - heights[top - 1]
            ) * (x - sites[top]):
                top -= 1
            top += 1
            sites[top], heights[top] = x, height

        best = 0
        run_radii, run_zones = radii[base : base + span], zones[base : base + span]
        for x in range(1, span):
            while best < top and heights[best + 1] - heights[best] < 2 * x * (
                sites[best + 1] - sites[best]
            ):
                best += 1
            across, down = sites[best] - x, np.int64(offsets[np.uint64(sites[best])])
            run_radii[x] = math.sqrt(np.float32(across * across + down * down))
            # One step back from the nearest background pixel lies a pixel of the contour.
            back = np.sign(across) if abs(across) > abs(down) else np.sign(down) * width
            run_zones[x] = arcs[np.uint64(base + x + across + down * width - back)]
