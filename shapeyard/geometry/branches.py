"""A skeleton as ends, junctions and the branches between them."""

import math
from collections import defaultdict
from dataclasses import dataclass, replace

import numpy as np

from shapeyard.compiled import kernel
from shapeyard.ragged import Array, Ragged

#: Forks are one junction within this share of the radius there, or within that many pixels.
_JUNCTION_SHARE, _JUNCTION_PIXELS = 0.6, 2.9


@dataclass(frozen=True, eq=False)
class Branches:
    """The graph of a skeleton. Nodes and trails are indices into ``points``."""

    #: (n, 2) pixels, and the distance from each to the nearest background pixel.
    points: Array
    radii: Array
    #: The ends, clockwise, and then the junctions. A bare ring or a dot has one node of neither.
    nodes: Array
    ends: int
    junctions: int
    #: The pixels of each branch, from one node to another.
    trails: Ragged

    def lengths(self, strides: Array | None = None) -> Array:
        """Return each branch's length, pixel by pixel or along chords.

        ``strides`` has, for each point, the number of steps that a chord from there spans.
        """
        lengths, trails = np.zeros(len(self.trails)), self.trails
        strides = np.ones(len(self.points), np.int64) if strides is None else strides
        _add_chords(self.points, trails.values, trails.offsets, strides, lengths)
        return lengths


def degrees_of(links: Array) -> Array:
    """Return each pixel's number of links."""
    return np.bitwise_count((links >= 0).view(np.uint64)[:, 0])


def split_into_branches(points: Array, radii: Array, links: Array, ends: Array) -> Branches:
    """Cut linked pixels at their ``ends`` and wherever they fork."""
    degrees = degrees_of(links)
    forks = (degrees > 2).nonzero()[0]
    nodes = np.concatenate([ends, forks]) if len(ends) or len(forks) else np.zeros(1, np.int64)
    count = sum(degrees[nodes].tolist()) // 2
    offsets = np.zeros(count + 1, np.int64)
    trails = np.empty(np.count_nonzero(links >= 0) // 2 + count, np.int64)
    is_node = np.zeros(len(points), bool)
    is_node[nodes] = True
    _walk(links.copy(), nodes, is_node, trails, offsets)
    return Branches(points, radii, nodes, len(ends), len(forks), Ragged(trails, offsets))


def with_crossings_merged(branches: Branches, spacing: int) -> Branches:
    """Make one junction of forks that lie close together, as a grid splits every crossing.

    The widest fork takes in its neighbours, whose branches then start from it.
    ``spacing`` is the distance between neighbouring pixels.
    """
    if branches.junctions < 2:
        return branches
    forks, trails = branches.nodes[branches.ends :], branches.trails
    firsts, lasts = trails.values[trails.offsets[:-1]], trails.values[trails.offsets[1:] - 1]
    reaches = np.maximum(_JUNCTION_SHARE * branches.radii, _JUNCTION_PIXELS * spacing)
    short = (trails.lengths - 1) * spacing <= np.maximum(reaches[firsts], reaches[lasts])
    neighbours = defaultdict(list)
    for trail in short.nonzero()[0].tolist():
        neighbours[int(firsts[trail])].append((int(lasts[trail]), trail))
        neighbours[int(lasts[trail])].append((int(firsts[trail]), trail))
    if not neighbours:
        return branches

    widest_first = forks[(-branches.radii[forks]).argsort(kind="stable")].tolist()
    free, merged = set(widest_first), np.arange(len(branches.points))
    stays = np.ones(len(trails), bool)
    for junction in widest_first:
        pending = [junction] if junction in free else []
        free.discard(junction)
        while pending:
            for fork, trail in neighbours[pending.pop()]:
                apart = math.dist(branches.points[fork], branches.points[junction])
                if fork in free and apart <= reaches[junction]:
                    free.remove(fork)
                    merged[fork], stays[trail] = junction, False
                    pending.append(fork)
    if stays.all():
        return branches
    nodes = branches.nodes[merged[branches.nodes] == branches.nodes]
    trails = Ragged.from_lengths(merged[trails.values[stays[trails.owners]]], trails.lengths[stays])
    return replace(branches, nodes=nodes, junctions=len(nodes) - branches.ends, trails=trails)


@kernel()
def _walk(links: Array, nodes: Array, is_node: Array, trails: Array, offsets: Array) -> None:
    """Follow each link of each node to the next node, and use the links up on the way."""
    trail = size = 0
    for node in nodes:
        for first in range(8):
            if links[node, first] < 0:
                continue
            pixel, direction = node, first
            trails[size] = pixel
            size += 1
            while True:
                following = links[pixel, direction]
                links[pixel, direction] = links[following, (direction + 4) & 7] = -1
                pixel = trails[size] = following
                size += 1
                if is_node[pixel]:
                    break
                direction = 0
                while links[pixel, direction] < 0:
                    direction += 1
            trail += 1
            offsets[trail] = size


@kernel()
def _add_chords(
    points: Array, trails: Array, offsets: Array, strides: Array, lengths: Array
) -> None:
    for trail in range(len(lengths)):
        place, last = offsets[trail], offsets[trail + 1] - 1
        while place < last:
            start = trails[place]
            place = min(place + strides[start], last)
            stop = trails[place]
            down, across = points[stop, 0] - points[start, 0], points[stop, 1] - points[start, 1]
            lengths[trail] += math.sqrt(down * down + across * across)
