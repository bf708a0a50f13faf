"""The medial axis of a shape's largest component, with branches to chosen contour points only."""

import math
from typing import NamedTuple

import numpy as np

from shapeyard.compiled import kernel
from shapeyard.geometry.contour import Outlines, trace
from shapeyard.geometry.distance_transform import distance_transform, runs_of
from shapeyard.geometry.drawing import Canvas, draw_body
from shapeyard.geometry.thinning import thin
from shapeyard.ragged import Array

#: A shape whose bounding box holds more pixels gets its skeleton on a coarser grid.
MAX_GRID_PIXELS = 2**23


class SkeletonGrid(NamedTuple):
    """The largest component, drawn on the grid on which its skeleton is found."""

    canvas: Canvas
    #: The pixels of its outlines: the outer one, then the holes.
    chains: list[Array]
    #: Image pixels from one pixel of the grid to the next.
    spacing: int = 1
    #: Where the grid's point (0, 0) lies in the image.
    shift: Array | int = 0

    def in_image(self, points: Array) -> Array:
        """Return (n, 2) points of the grid in the image's coordinates."""
        return points if self.spacing == 1 else points * self.spacing + self.shift


class MedialAxis(NamedTuple):
    """A connected set of a canvas's pixels, one pixel thin, with one loop for each hole."""

    #: (n,) sorted indices into the flattened canvas.
    pixels: Array
    #: (n, 8) the linked pixel in each Freeman direction, or -1.
    links: Array
    degrees: Array
    #: The flat indices of the contour points that branches were asked to run to.
    tips: Array
    #: For the whole canvas: the distance to the background, and the nearest arc's number.
    distances: Array
    zones: Array


def grid_of(outlines: Outlines) -> SkeletonGrid:
    """Draw the largest component, on a coarser grid if it is huge."""
    canvas, chains = draw_body(outlines)
    if canvas.mask.size <= MAX_GRID_PIXELS:
        return SkeletonGrid(canvas, chains)
    factor = math.ceil(math.sqrt(canvas.mask.size / MAX_GRID_PIXELS))
    coarse = trace(_shrunk(canvas.mask, factor))
    return SkeletonGrid(*draw_body(coarse), factor, canvas.origin + factor // 2)


def medial_axis(grid: SkeletonGrid, cuts: Array) -> MedialAxis:
    """Return the skeleton pruned by contour partitioning (Bai, Latecki and Liu).

    ``cuts`` are sorted indices into the outer contour. They cut it into arcs, and each hole is an
    arc of its own. The skeleton runs where the nearest arc changes.
    """
    canvas = grid.canvas
    contour, arcs = canvas.flat(grid.chains[0]), np.zeros(canvas.mask.size, np.uint16)
    _number_arcs(contour, cuts, arcs)
    for number, hole in enumerate(grid.chains[1:], start=len(cuts) + 2):
        arcs[canvas.flat(hole)] = number
    runs, tips = runs_of(canvas.mask), contour[cuts]
    distances, zones = distance_transform(canvas.mask, runs, arcs)
    pixels = thin(canvas.mask, runs, distances, zones, tips)
    links, degrees = np.empty((len(pixels), 8), np.int64), np.empty(len(pixels), np.int64)
    _link(pixels, canvas.mask.shape[1], links, degrees)
    return MedialAxis(pixels, links, degrees, tips, distances, zones)


@kernel()
def _number_arcs(contour: Array, cuts: Array, arcs: Array) -> None:
    """Write the number of its arc, from 1, to each of the contour's pixels."""
    passed = 0
    for n in range(len(contour)):
        if passed < len(cuts) and cuts[passed] == n:
            passed += 1
        arcs[contour[n]] = passed if passed else max(len(cuts), 1)


@kernel()
def _link(pixels: Array, width: int, links: Array, degrees: Array) -> None:
    """Link neighbours among the sorted pixels so that the only cycles are those round holes."""
    count, above = len(pixels), 0
    for pixel in range(count):
        for direction in range(8):
            links[pixel, direction] = -1
        if pixel and pixels[pixel - 1] == pixels[pixel] - 1:
            links[pixel, 4], links[pixel - 1, 0] = pixel - 1, pixel
        north = pixels[pixel] - width
        while pixels[above] < north - 1:
            above += 1
        other = above
        while pixels[other] <= north + 1:
            direction = 2 + north - pixels[other]
            links[pixel, direction], links[other, direction + 4] = other, pixel
            other += 1
    for pixel in range(count):
        own = links[pixel]
        # Four diagonal branches can meet in a block of 2 by 2, which loses its top side.
        block_east, block_west = min(own[6], own[7]) >= 0, min(own[6], own[5]) >= 0
        for diagonal in range(1, 8, 2):
            if own[diagonal - 1] >= 0 or own[(diagonal + 1) & 7] >= 0:
                own[diagonal] = -1  # Two straight steps do instead.
        own[0], own[4] = -1 if block_east else own[0], -1 if block_west else own[4]
        degree = 0
        for direction in range(8):
            degree += own[direction] >= 0
        degrees[pixel] = degree


def _shrunk(mask: Array, factor: int) -> Array:
    """Return a mask of the blocks that hold any pixel, so that thin parts stay connected."""
    rows = np.logical_or.reduceat(mask, np.arange(0, mask.shape[0], factor), axis=0)
    return np.logical_or.reduceat(rows, np.arange(0, mask.shape[1], factor), axis=1)
