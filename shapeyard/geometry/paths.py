"""Skeleton paths (Yang, Bai, Yu and Latecki, eqs. 1-2)."""

from dataclasses import dataclass

import numpy as np

from shapeyard.compiled import kernel
from shapeyard.geometry.chain_code import STEP_LENGTHS
from shapeyard.geometry.skeleton import PaperSkeleton
from shapeyard.ragged import Array

_Edges = tuple[Array, Array, Array]


@dataclass(frozen=True, eq=False)
class Paths:
    """The shortest path between each pair of ends, in one direction; the other is its reverse.

    Radii and lengths are in units of the shape's mean distance to the background (eq. 2).
    """

    #: (p, M) the skeleton pixel at each of the equidistant samples.
    pixels: Array
    #: (p, M) float32.
    radii: Array
    #: (p,) float32.
    lengths: Array


def skeleton_paths(skeleton: PaperSkeleton, samples: int) -> Paths:
    """Sample the paths between ends (0, 1), (0, 2), … (1, 2), …

    A skeleton with fewer than two ends, such as a thin ring or a dot, has one path: from its
    end, or else its first pixel, to the pixel farthest along it.
    """
    ends, count = skeleton.ends, len(skeleton.links)
    distances, work = np.empty(count), np.zeros((3, count + 1), np.uint32)
    edges = np.empty(count + 1, np.uint32), np.empty(8 * count, np.uint32), np.empty(8 * count)
    _list_edges(skeleton.links, STEP_LENGTHS, *edges)
    if len(ends) < 2:
        first = int(ends[0]) if len(ends) else 0
        _relax(edges, first, distances, work)
        ends = np.array([first, np.argmax(distances)])
    paths = len(ends) * (len(ends) - 1) // 2
    pixels, lengths = np.empty((paths, samples), np.int64), np.empty(paths)
    _sample(edges, ends, distances, work, pixels, lengths)
    return Paths(
        pixels=pixels,
        radii=(skeleton.radii / skeleton.mean_distance).take(pixels),
        lengths=(lengths * skeleton.spacing / skeleton.mean_distance).astype(np.float32),
    )


def both_directions(radii: Array) -> Array:
    """Return the (p, M) paths and then their reverses: one for each ordered pair of ends."""
    return np.concatenate([radii, radii[:, ::-1]])


@kernel()
def _list_edges(links: Array, steps: Array, offsets: Array, others: Array, lengths: Array) -> None:
    """List each pixel's few links in a row of their own, which spares a test of all eight."""
    count = offsets[0] = 0
    for pixel in range(len(links)):
        for direction in range(8):
            others[count], lengths[count] = links[pixel, direction], steps[direction]
            count += links[pixel, direction] >= 0
        offsets[pixel + 1] = count


@kernel()
def _relax(edges: _Edges, source: int, distances: Array, work: Array) -> None:
    """Write each pixel's distance to ``source``, and in ``work[0]`` its next pixel on the way.

    This is Bellman-Ford with a queue, which beats a heap on a graph that is nearly a tree.
    """
    offsets, others, steps = edges
    toward, queue, queued = work[0], work[1], work[2]
    for pixel in range(len(distances)):
        distances[pixel] = np.inf
    distances[source], toward[source], queue[0] = 0.0, source, source
    head, tail = 0, 1
    while head != tail:
        pixel = queue[head]
        head = head + 1 if head + 1 < len(queue) else 0
        queued[pixel] = 0
        for edge in range(offsets[pixel], offsets[pixel + 1]):
            other, distance = others[edge], distances[pixel] + steps[edge]
            if distance < distances[other] - 1e-9:
                distances[other], toward[other] = distance, pixel
                if not queued[other]:
                    queued[other], queue[tail] = 1, other
                    tail = tail + 1 if tail + 1 < len(queue) else 0


@kernel()
def _sample(
    edges: _Edges, ends: Array, distances: Array, work: Array, pixels: Array, lengths: Array
) -> None:
    """Walk back along each path, and note the pixel nearest to each equidistant point."""
    path, last, toward = 0, pixels.shape[1] - 1, work[0]
    for start in range(len(ends) - 1):
        _relax(edges, ends[start], distances, work)
        for stop in range(start + 1, len(ends)):
            pixel = np.uint32(ends[stop])
            lengths[path] = distances[pixel]
            for sample in range(last, -1, -1):
                twice = 2 * sample * (lengths[path] / last)
                while distances[pixel] + distances[toward[pixel]] > twice:
                    pixel = toward[pixel]
                pixels[path, sample] = pixel
            path += 1
