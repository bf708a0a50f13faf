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
    """A point's forces are all taken where it stands, so that none waits for the one before."""
    count, each = neighbours.shape
    for done in range(passes):
        rate = 1 - done / passes
        for point in range(count):
            own_x, own_y, move_x, move_y = places[point, 0], places[point, 1], 0.0, 0.0
            for draw in range(1 + _PUSHES):
                # Knuth's linear congruential generator, whose high bits are the random ones.
                state = state * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
                share = np.int64(state >> np.uint64(11)) * 2.0**-53
                # Squaring the share favours the nearer neighbours.
                other = int(share * count) if draw else neighbours[point, int(share**2 * each)]
                x, y = places[other, 0] - own_x, places[other, 1] - own_y
                square = x * x + y * y
                if draw:
                    force = -2 * rate / ((0.1 + square) * (1 + square))
                else:
                    # The pull fades at close range, which leaves room for a tight group's shapes.
                    force = 0.5 * rate * square / ((_ROOM + square) * (1 + square))
                    places[other, 0] -= force * x
                    places[other, 1] -= force * y
                move_x, move_y = move_x + force * x, move_y + force * y
            places[point, 0], places[point, 1] = own_x + move_x, own_y + move_y
