"""The skeleton pruned by contour partitioning (Bai, Latecki and Liu)."""

import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from shapeyard.compiled import kernel
from shapeyard.geometry.chain_code import STEPS, flat_steps
from shapeyard.geometry.contour import Outlines, trace
from shapeyard.geometry.distance_transform import distance_transform
from shapeyard.geometry.drawing import Canvas, draw_body
from shapeyard.geometry.evolution import convex, evolve
from shapeyard.geometry.thinning import thin
from shapeyard.ragged import Array

#: A shape whose bounding box holds more pixels gets its skeleton on a coarser grid.
MAX_GRID_PIXELS = 2**23
STEP_LENGTHS = np.hypot(*STEPS.T.astype(np.float64))


@dataclass(frozen=True, eq=False)
class Skeleton:
    """A connected set of pixels, one pixel thin, with one loop for each hole."""

    #: (n, 2) pixels in reading order.
    points: Array
    #: (n,) radius of the maximal disc: the distance to the nearest background pixel.
    radii: Array
    #: (n, 8) the linked pixel in each Freeman direction, or -1.
    links: Array
    degrees: Array
    #: The pixels with one link, clockwise along the contour.
    ends: Array
    #: (k, 2) the vertices that curve evolution kept.
    polygon: Array
    #: The mean distance to the background over the whole component: eq. 2's denominator.
    mean_distance: float
    #: Image pixels from one skeleton pixel to the next.
    spacing: int = 1

    @property
    def length(self) -> float:
        return float(((self.links >= 0) @ STEP_LENGTHS).sum()) * self.spacing / 2

    def enlarged(self, factor: int, origin: Array) -> Self:
        shift = origin + factor // 2
        return replace(
            self,
            points=self.points * factor + shift,
            radii=self.radii * factor,
            polygon=self.polygon * factor + shift,
            mean_distance=self.mean_distance * factor,
            spacing=self.spacing * factor,
        )


def pruned_skeleton(outlines: Outlines, vertices: int) -> Skeleton:
    """The skeleton of the largest component, with a branch to each convex vertex that is kept.

    Those vertices cut the contour into arcs, and each hole is an arc of its own. The skeleton
    runs where the nearest arc changes.
    """
    canvas, chains = draw_body(outlines)
    if canvas.mask.size > MAX_GRID_PIXELS:
        factor = math.ceil(math.sqrt(canvas.mask.size / MAX_GRID_PIXELS))
        coarse = trace(_shrunk(canvas.mask, factor))
        return pruned_skeleton(coarse, vertices).enlarged(factor, canvas.origin)

    contour = chains[0]
    kept = evolve(contour, vertices)
    cuts = kept[convex(contour[kept])]
    radii, zones = distance_transform(canvas.mask, _arcs(canvas, chains, cuts))
    tips = _flat(canvas, contour[cuts])
    pixels = thin(radii, zones, tips)
    width = canvas.mask.shape[1]
    links, degrees = np.empty((len(pixels), 8), np.int64), np.zeros(len(pixels), np.int64)
    _link(pixels, flat_steps(width), links, degrees)
    ends = np.flatnonzero(degrees == 1)
    clockwise = (pixels[ends, None] == tips).argmax(axis=1).argsort() if len(ends) else ends
    return Skeleton(
        points=np.column_stack(np.divmod(pixels, width)) + canvas.origin,
        radii=radii.ravel()[pixels],
        links=links,
        degrees=degrees,
        ends=ends[clockwise],
        polygon=contour[kept],
        mean_distance=float(radii.sum()) / int(np.count_nonzero(canvas.mask)),
    )


def _flat(canvas: Canvas, points: Array) -> Array:
    top, left = canvas.origin
    return np.asarray((points[:, 0] - top) * canvas.mask.shape[1] + (points[:, 1] - left))


def _arcs(canvas: Canvas, chains: list[Array], cuts: Array) -> Array:
    """An image in which each outline pixel holds the number of its arc, from 1."""
    arcs = np.zeros(canvas.mask.size, np.uint16)
    passed = np.searchsorted(cuts, np.arange(len(chains[0])), side="right")
    arcs[_flat(canvas, chains[0])] = np.maximum(np.where(passed == 0, len(cuts), passed), 1)
    for number, hole in enumerate(chains[1:], start=len(cuts) + 2):
        arcs[_flat(canvas, hole)] = number
    return arcs


@kernel()
def _link(pixels: Array, moves: Array, links: Array, degrees: Array) -> None:
    """Link neighbours among the sorted pixels so that the only cycles are those round holes."""
    count = len(pixels)
    for direction in range(8):
        other = 0
        for pixel in range(count):
            wanted = pixels[pixel] + moves[direction]
            while other < count - 1 and pixels[other] < wanted:
                other += 1
            links[pixel, direction] = other if pixels[other] == wanted else -1
    for pixel in range(count):
        own = links[pixel]
        # Four diagonal branches can meet in a block of 2 by 2, which loses its top side.
        block_east, block_west = min(own[6], own[7]) >= 0, min(own[6], own[5]) >= 0
        for diagonal in range(1, 8, 2):
            if own[diagonal - 1] >= 0 or own[(diagonal + 1) & 7] >= 0:
                own[diagonal] = -1  # Two straight steps do instead.
        own[0], own[4] = -1 if block_east else own[0], -1 if block_west else own[4]
        for direction in range(8):
            degrees[pixel] += own[direction] >= 0


def _shrunk(mask: Array, factor: int) -> Array:
    """A block is set if any of its pixels is, so that thin parts stay connected."""
    rows = np.logical_or.reduceat(mask, np.arange(0, mask.shape[0], factor), axis=0)
    return np.logical_or.reduceat(rows, np.arange(0, mask.shape[1], factor), axis=1)
