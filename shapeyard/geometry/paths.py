"""Skeleton paths (Yang, Bai, Yu and Latecki, eqs. 1-2)."""

from dataclasses import dataclass

import numpy as np

from shapeyard.compiled import kernel
from shapeyard.geometry.skeleton import STEP_LENGTHS, Skeleton
from shapeyard.ragged import Array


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


def skeleton_paths(skeleton: Skeleton, samples: int) -> Paths:
    """Sample the paths between ends (0, 1), (0, 2), … (1, 2), …

    A skeleton with fewer than two ends, such as a thin ring or a dot, has one path: from its
    end, or else its first pixel, to the pixel farthest along it.
    """
    ends = skeleton.ends
    if len(ends) < 2:
        first = ends[0] if len(ends) else 0
        ends = np.array([first, np.argmax(_routes(skeleton, first)[0])])
    count = len(ends) * (len(ends) - 1) // 2
    pixels, lengths = np.empty((count, samples), np.int64), np.empty(count)
    done = 0
    for number, end in enumerate(ends[:-1]):
        distances, toward = _routes(skeleton, end)
        others = ends[number + 1 :]
        _sample(distances, toward, others, pixels[done : done + len(others)])
        lengths[done : done + len(others)] = distances[others]
        done += len(others)
    return Paths(
        pixels=pixels,
        radii=(skeleton.radii[pixels] / skeleton.mean_distance).astype(np.float32),
        lengths=(lengths * skeleton.spacing / skeleton.mean_distance).astype(np.float32),
    )


def both_directions(radii: Array) -> Array:
    """(p, M) paths and then their reverses: one for each ordered pair of ends."""
    return np.concatenate([radii, radii[:, ::-1]])


def _routes(skeleton: Skeleton, source: int) -> tuple[Array, Array]:
    """Each pixel's distance along the skeleton to ``source``, and its next pixel on the way."""
    count = len(skeleton.links)
    distances = np.full(count, np.inf)
    toward, queue = np.empty((2, count + 1), np.int64)
    queued = np.zeros(count, bool)
    _relax(skeleton.links, STEP_LENGTHS, int(source), distances, toward, queue, queued)
    return distances, toward


@kernel()
def _relax(
    links: Array,
    steps: Array,
    source: int,
    distances: Array,
    toward: Array,
    queue: Array,
    queued: Array,
) -> None:
    """Bellman-Ford with a queue, which beats a heap on a graph that is nearly a tree."""
    distances[source], toward[source], queue[0] = 0.0, source, source
    head, tail = 0, 1
    while head != tail:
        pixel = queue[head]
        head = head + 1 if head + 1 < len(queue) else 0
        queued[pixel] = False
        for direction in range(8):
            other = links[pixel, direction]
            if other >= 0 and distances[pixel] + steps[direction] < distances[other] - 1e-9:
                distances[other], toward[other] = distances[pixel] + steps[direction], pixel
                if not queued[other]:
                    queued[other], queue[tail] = True, other
                    tail = tail + 1 if tail + 1 < len(queue) else 0


@kernel()
def _sample(distances: Array, toward: Array, targets: Array, pixels: Array) -> None:
    """Walk back from each target, and note the pixel nearest to each equidistant point."""
    last = pixels.shape[1] - 1
    for path in range(len(targets)):
        pixel = targets[path]
        spacing = distances[pixel] / last
        for sample in range(last, -1, -1):
            twice = 2 * sample * spacing
            while distances[pixel] + distances[toward[pixel]] > twice:
                pixel = toward[pixel]
            pixels[path, sample] = pixel
