"""The skeleton that is measured: the branches that matter, whatever the angle and the size.

The medial axis has a branch to every bump of the outline. A branch is significant if its tip
sticks well out of the disc at its fork. A corner of a rectangle sticks out by 0.41 of that disc's
radius, and the spokes of a round end not at all.
"""

import math
from dataclasses import dataclass

import numpy as np

from shapeyard.compiled import kernel
from shapeyard.geometry.branches import (
    Branches,
    degrees_of,
    split_into_branches,
    with_crossings_merged,
)
from shapeyard.geometry.chain_code import flat_steps
from shapeyard.geometry.contour import Outlines
from shapeyard.geometry.evolution import convex, evolve
from shapeyard.geometry.medial_axis import MedialAxis, grid_of, medial_axis
from shapeyard.ragged import Array

#: A tip must stick out by this share of the radius at its fork, and by that many pixels.
_LEAST_SHARE, _LEAST_PIXELS = 0.2, 1.2
#: The steps of a digital straight line have a relevance of at most 1.11, and the tip of a line
#: one pixel wide has at least 1.57.
_CORNER_RELEVANCE = 1.5
#: Arcs are numbered in 16 bits, and the holes need numbers too.
_MAX_CORNERS = 60_000
#: Pixel by pixel, a slanting line is up to 8% too long. Chords of this many steps are not.
_STEPS_PER_CHORD = 4
#: A branch this many radii long has left its disc, even if it curls back to it.
_CURLED = 2
#: The grid can make a fork's neighbour this much narrower, though it is the better centre.
_RADIUS_NOISE = 0.8


@dataclass(frozen=True, eq=False)
class SignificantSkeleton:
    """The significant branches of a shape's largest component. Lengths are in pixels."""

    branches: Branches
    #: The length of each branch.
    lengths: Array
    #: The shape's width at each of the branches' points: the diameter of the disc there.
    widths: Array


def significant_skeleton(outlines: Outlines) -> SignificantSkeleton:
    """Return the skeleton of the largest component, with each end running out to the outline.

    >>> from shapeyard.geometry.contour import trace
    >>> branches = significant_skeleton(trace(np.ones((20, 80)))).branches
    >>> branches.ends, branches.junctions
    (4, 2)
    """
    grid = grid_of(outlines)
    corners = evolve(grid.chains[0], _MAX_CORNERS, _CORNER_RELEVANCE)
    axis = medial_axis(grid, corners[convex(grid.chains[0], corners)])
    moves, distances = flat_steps(axis.distances.shape[1]), axis.distances.ravel()
    pixels, links = _pruned(axis, moves)
    ends, radii = (degrees_of(links) == 1).nonzero()[0], distances[pixels]
    clockwise = ends[axis.zones.ravel()[pixels[ends]].argsort(kind="stable")]
    points = grid.in_image(grid.canvas.points(pixels))
    branches = split_into_branches(points, radii * grid.spacing, links, clockwise)
    branches = with_crossings_merged(branches, grid.spacing)
    widths = np.empty(len(pixels))
    _widths(distances, pixels, moves, widths)
    # The axis of a wide part cannot bend within a radius, and only the grid makes it seem to.
    strides = np.maximum(radii.astype(np.int64), _STEPS_PER_CHORD)
    return SignificantSkeleton(branches, branches.lengths(strides), widths * grid.spacing)


def _pruned(axis: MedialAxis, moves: Array) -> tuple[Array, Array]:
    """Return the flat indices and the links of the pixels that stay, and of the run-outs."""
    count, width = len(axis.pixels), axis.distances.shape[1]
    distances = axis.distances.ravel()
    work, degrees, stays = np.empty((3, count), np.int64), axis.degrees.copy(), np.ones(count, bool)
    _prune(axis.pixels, width, distances, axis.links, degrees, work, np.zeros(count), stays)

    kept, numbers, blunt, limits = stays.nonzero()[0], work[0], work[1], work[2]
    ends, room = _find_blunt_ends(axis.pixels, axis.links, distances, stays, numbers, blunt, limits)
    pixels, links = np.empty(len(kept) + room, np.int64), np.empty((len(kept) + room, 8), np.int64)
    links.fill(-1)
    _copy_kept(axis.pixels, axis.links, kept, numbers, pixels, links)
    count = _run_out(blunt[:ends], limits, distances, moves, pixels, links, len(kept))
    return pixels[:count], links[:count]


@kernel()
def _find_blunt_ends(
    pixels: Array,
    links: Array,
    distances: Array,
    stays: Array,
    numbers: Array,
    blunt: Array,
    limits: Array,
) -> tuple[int, int]:
    """Number the pixels that stay, and list the ends that pruning made with their longest run-outs.

    Return the number of those ends, and the sum of their limits.
    """
    count = ends = room = 0
    for pixel in range(len(pixels)):
        numbers[pixel], before, after = count if stays[pixel] else -1, 0, 0
        for direction in range(8):
            if links[pixel, direction] >= 0:
                before, after = before + 1, after + stays[links[pixel, direction]]
        if stays[pixel] and after == 1 and before > 1:
            # The outline lies no farther from a blunt end than an insignificant tip can.
            limit = int(distances[pixels[pixel]] * (1 + _LEAST_SHARE) + _LEAST_PIXELS + 1)
            blunt[ends], limits[ends] = count, limit
            ends, room = ends + 1, room + limit
        count += stays[pixel]
    return ends, room


@kernel()
def _copy_kept(
    pixels: Array, links: Array, kept: Array, numbers: Array, new_pixels: Array, new_links: Array
) -> None:
    for place in range(len(kept)):
        new_pixels[place] = pixels[kept[place]]
        for direction in range(8):
            if links[kept[place], direction] >= 0:
                new_links[place, direction] = numbers[links[kept[place], direction]]


@kernel()
def _prune(
    pixels: Array,
    width: int,
    distances: Array,
    links: Array,
    degrees: Array,
    work: Array,
    reaches: Array,
    stays: Array,
) -> None:
    """Clear ``stays`` on the insignificant branches.

    The skeleton is peeled from its tips down to its loops, or else to its widest pixel. That gives
    each pixel a parent and its farthest tip. Branches are then judged from the inside out.
    """
    order, parents, tips = work[0], work[1], work[2]
    root, links_total, peeled = 0, 0, 0
    for pixel in range(len(pixels)):
        root = pixel if distances[pixels[pixel]] > distances[pixels[root]] else root
        links_total += degrees[pixel]
        tips[pixel], parents[pixel] = pixel, -1
    if links_total >= 2 * len(pixels):
        root = -1
    for tip in range(len(pixels)):
        pixel = tip
        while degrees[pixel] == 1 and pixel != root:
            direction = 0
            while links[pixel, direction] < 0 or degrees[links[pixel, direction]] == 0:
                direction += 1
            parent = parents[pixel] = links[pixel, direction]
            degrees[pixel], degrees[parent] = 0, degrees[parent] - 1
            order[peeled] = pixel
            peeled += 1
            reach = reaches[pixel] + (math.sqrt(2) if direction & 1 else 1.0)
            if reach > reaches[parent]:
                reaches[parent], tips[parent] = reach, tips[pixel]
            pixel = parent

    for place in range(peeled - 1, -1, -1):
        pixel = order[place]
        parent, linked = parents[pixel], 0
        for direction in range(8):
            linked += links[parent, direction] >= 0
        stays[pixel] = stays[parent]
        if stays[pixel] and (linked > 2 or parent == root):
            fork, tip = pixels[parent], pixels[tips[pixel]]
            stays[pixel] = _sticks_out(distances, width, fork, tip, reaches[pixel])


@kernel()
def _sticks_out(distances: Array, width: int, fork: int, tip: int, way: float) -> bool:
    """Return whether a branch's tip lies well outside the disc at its fork.

    The grid can put a fork a pixel off the disc's centre, so its neighbours' discs count too.
    """
    radius = distances[fork]
    if way > _CURLED * (radius + _LEAST_PIXELS):
        return True
    tip, beyond = _outermost(distances, width, fork, tip), math.inf
    for down in range(-1, 2):
        for across in range(-1, 2):
            centre = fork + down * width + across
            if distances[centre] >= radius - _RADIUS_NOISE:
                # A radius ends in the middle of a background pixel, one step past any tip.
                reach = _apart(tip, centre, width) + 1
                beyond = min(beyond, reach - distances[centre])
    return bool(beyond >= max(_LEAST_SHARE * radius, _LEAST_PIXELS))


@kernel()
def _outermost(distances: Array, width: int, fork: int, tip: int) -> int:
    """Move a tip up to two steps away from its fork, since a vertex can lie beside its corner."""
    for _ in range(2):
        start = tip
        for down in range(-1, 2):
            for across in range(-1, 2):
                pixel = start + down * width + across
                if distances[pixel] and _apart(pixel, fork, width) > _apart(tip, fork, width):
                    tip = pixel
    return tip


@kernel()
def _apart(first: int, second: int, width: int) -> float:
    down, across = first // width - second // width, first % width - second % width
    return math.sqrt(down * down + across * across)


@kernel()
def _run_out(
    blunt: Array,
    limits: Array,
    distances: Array,
    moves: Array,
    pixels: Array,
    links: Array,
    count: int,
) -> int:
    """Carry each end that has lost its spokes straight on to the outline, and return the count."""
    width = moves[6]
    for place, end in enumerate(blunt):
        start, behind, came_from = pixels[end], end, -1
        for _ in range(int(2 * distances[start]) + 2):
            onward = choices = 0
            for direction in range(8):
                if links[behind, direction] >= 0 and links[behind, direction] != came_from:
                    onward, choices = links[behind, direction], choices + 1
            if choices != 1:
                break
            behind, came_from = onward, behind
        down = start // width - pixels[behind] // width
        across = start % width - pixels[behind] % width
        longer, last = max(abs(down), abs(across)), end
        for step in range(1, limits[place] + 1):
            pixel = start + round(step * down / longer) * width + round(step * across / longer)
            direction = 0
            while moves[direction] != pixel - pixels[last]:
                direction += 1
            if distances[pixel] == 0 or links[last, direction] >= 0:
                break
            pixels[count] = pixel
            links[last, direction], links[count, (direction + 4) & 7] = count, last
            last, count = count, count + 1
    return count


@kernel()
def _widths(distances: Array, pixels: Array, moves: Array, widths: Array) -> None:
    """Write the diameter at each pixel, allowing for a true axis that runs between two pixels."""
    for place, pixel in enumerate(pixels):
        span = 2.0 * distances[pixel] + 1
        for direction in range(4):
            sides = distances[pixel + moves[direction]] + distances[pixel - moves[direction]]
            span = min(span, sides + (2 * math.sqrt(2) if direction & 1 else 2.0))
        # Both distances reach half a pixel past the edge.
        widths[place] = max(span, 2.0 * distances[pixel]) - 1
