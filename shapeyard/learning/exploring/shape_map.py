"""Two coordinates for each shape, so that neighbours lie together on a map.

Each point is pulled towards one of its neighbours and pushed from a few random points, over and
over, as in LargeVis and UMAP. The work grows as the number of points.
"""

import numpy as np

from shapeyard.compiled import kernel
from shapeyard.learning.exploring.space import ShapeSpace
from shapeyard.ragged import Array

_MOST_PASSES, _LEAST_PASSES = 1000, 300
#: A set gets as many passes as make about this many pulls.
_PULLS = 5_000_000
_PUSHES = 5
_ROOM = 4.0
_FIRST_SPREAD = 5.0


def map_coordinates(space: ShapeSpace) -> Array:
    """Return (points, 2) coordinates. The map's longer side runs from 0 to 1."""
    centred = space.smoothed - space.smoothed.mean(axis=0)
    axes = np.linalg.eigh(centred.T @ centred)[1][:, :-3:-1]
    places = np.zeros((len(space), 2), np.float32)
    places[:, : axes.shape[1]] = centred @ axes
    random = np.random.default_rng(space.seed)
    places = places * (_FIRST_SPREAD / (places.std() + 1e-9)) + random.normal(0, 0.01, places.shape)
    places = places.astype(np.float32)
    if len(space) > 1:
        passes = min(max(_PULLS // len(space), _LEAST_PASSES), _MOST_PASSES)
        _settle(places, space.neighbours.astype(np.int32), passes, np.uint64(space.seed))
    places -= places.min(axis=0)
    return np.asarray(places / (places.max() or 1))


@kernel()
def _settle(places: Array, neighbours: Array, passes: int, state: np.uint64) -> None:
    count, each = neighbours.shape
    for done in range(passes):
        rate = 1 - done / passes
        for point in range(count):
            for draw in range(1 + _PUSHES):
                # Knuth's linear congruential generator, whose high bits are the random ones.
                state = state * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
                share = (state >> np.uint64(11)) / 2.0**53
                # Squaring the share favours the nearer neighbours.
                other = int(share * count) if draw else neighbours[point, int(share**2 * each)]
                x, y = places[other, 0] - places[point, 0], places[other, 1] - places[point, 1]
                square = x * x + y * y
                # The pull fades at close range, which leaves room to draw a tight group's shapes.
                force = -2 / (0.1 + square) if draw else 0.5 * square / (_ROOM + square)
                force *= rate / (1 + square)
                places[point, 0] += force * x
                places[point, 1] += force * y
                if not draw:
                    places[other, 0] -= force * x
                    places[other, 1] -= force * y
