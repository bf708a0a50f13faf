"""The exact Euclidean distance transform, which also tells which arc of the contour is nearest."""

import math

import numpy as np

from shapeyard.compiled import kernel
from shapeyard.ragged import Array

#: Offsets down a column stop here, to fit 16 bits. A grid that tall is far narrower than this.
_FARTHEST = 32_000


def runs_of(mask: Array) -> Array:
    """Return the (runs, 2) first and after-last flat index of each run of pixels in a row.

    ``mask`` is boolean with background all round.
    """
    flat = mask.ravel()
    return np.asarray((flat[1:] != flat[:-1]).nonzero()[0] + 1).reshape(-1, 2)


def distance_transform(mask: Array, runs: Array, arcs: Array) -> tuple[Array, Array]:
    """Return each pixel's distance to the background, and its nearest contour pixel's arc.

    ``runs`` are the mask's `runs_of`, and ``arcs`` is a uint16 image that numbers the contour's
    pixels. Both results are 0 on the background.
    """
    vertical = np.zeros(mask.size, np.int16)
    _along_columns(runs, mask.shape[1], vertical)
    radii, zones = np.zeros(mask.size, np.float32), np.zeros(mask.size, np.uint16)
    work = np.empty((3, mask.shape[1]), np.int64)
    _along_rows(
        vertical, runs, arcs.ravel(), radii, zones, work, np.empty((2, mask.shape[1]), np.int32)
    )
    return radii.reshape(mask.shape), zones.reshape(mask.shape)


@kernel()
def _along_columns(runs: Array, width: int, vertical: Array) -> None:
    """Write the signed number of rows to the nearest background pixel in the same column."""
    for run in range(len(runs)):
        start, stop = runs[run, 0], runs[run, 1]
        above, here = vertical[start - width : stop - width], vertical[start:stop]
        for x in range(len(here)):
            here[x] = max(np.int16(above[x] - 1), np.int16(-_FARTHEST))
    for run in range(len(runs) - 1, -1, -1):
        start, stop = runs[run, 0], runs[run, 1]
        below, here = vertical[start + width : stop + width], vertical[start:stop]
        for x in range(len(here)):
            down, up = np.int16(below[x] + 1), here[x]
            here[x] = down if (down > 0) & (down < np.int16(-up)) else up


@kernel()
def _along_rows(
    vertical: Array, runs: Array, arcs: Array, radii: Array, zones: Array, work: Array, steps: Array
) -> None:
    """Take the lower envelope of the columns' parabolas (Felzenszwalb and Huttenlocher)."""
    width = work.shape[1]
    sites, heights, nearest = work[0], work[1], work[2]
    across, down = steps[0], steps[1]
    for run in range(len(runs)):
        base = runs[run, 0] - 1
        span = runs[run, 1] - base
        offsets = vertical[base : base + span + 1]
        count = _envelope(offsets, sites, heights, across)

        # Each site marks where it takes over. Marks are then carried along with no branch.
        for x in range(span + 1):
            nearest[x] = 0
        for k in range(1, count):
            crossing = (heights[k] - heights[k - 1]) / (2 * (sites[k] - sites[k - 1]))
            nearest[np.uint64(min(max(int(crossing) + 1, 1), span))] = sites[k]
        site = np.uint64(0)
        for x in range(np.uint64(1), np.uint64(span)):
            site = max(site, np.uint64(nearest[x]))
            across[x], down[x] = site - x, offsets[site]

        # The arithmetic has a loop of its own, which vectorises.
        run_radii, run_zones = radii[base : base + span], zones[base : base + span]
        for x in range(np.uint64(1), np.uint64(span)):
            right, below = across[x], down[x]
            run_radii[x] = math.sqrt(np.float32(np.int32(right * right + below * below)))
            # One step back from the nearest background pixel lies a pixel of the contour.
            sideways = abs(right) > abs(below)
            right -= sideways * ((right > 0) - (right < 0))
            below -= (not sideways) * ((below > 0) - (below < 0))
            across[x] = np.int32(right) + np.int32(below) * np.int32(width)
        for x in range(1, span):
            run_zones[np.uint64(x)] = arcs[np.uint64(base + x + across[np.uint64(x)])]


@kernel(inline="always")
def _envelope(offsets: Array, sites: Array, heights: Array, may_count: Array) -> np.int64:
    """Write the lower convex hull of the points (x, x² + offset²), and return its size."""
    span, count = len(offsets) - 1, 1
    # Most sites fall to a test against the run's ends or their neighbours, which vectorises.
    for x in range(span - 1):
        before, own, after = (
            np.int32(offsets[x]),
            np.int32(offsets[x + 1]),
            np.int32(offsets[x + 2]),
        )
        bend = np.int32(np.int32(before * before - own * own) + np.int32(after * after - own * own))
        reach = np.float32(np.int32(x + 1)) * np.float32(np.int32(span - 1 - x))
        may_count[x] = (np.float32(np.int32(own * own)) < reach) & (bend > -2)
    for x in range(span - 1):
        sites[np.uint64(count)] = x + 1
        count += may_count[x]
    sites[0], heights[0], sites[count] = 0, 0, span

    top, one = np.uint64(0), np.uint64(1)
    for k in range(1, count + 1):
        x = sites[k]
        height = x * x + np.int64(offsets[np.uint64(x)]) ** 2
        while top > 0 and (height - heights[top]) * (sites[top] - sites[top - one]) <= (
            heights[top] - heights[top - one]
        ) * (x - sites[top]):
            top -= one
        top += one
        sites[top], heights[top] = x, height
    return np.int64(top) + 1
