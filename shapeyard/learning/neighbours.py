"""Each point's nearest neighbours, in a time that grows as n log n."""

from collections.abc import Iterator

import numpy as np

from shapeyard.ragged import Array

#: Up to this many points are all compared with each other, so the result is exact.
MAX_EXACT = 4000
_TREES = 6
_LEAF = 512


def nearest_neighbours(points: Array, count: int, seed: int = 0) -> tuple[Array, Array]:
    """Return the rows of each point's ``count`` nearest others, nearest first, and their distances.

    A large set is cut into small leaves by random planes, several times over. A point is compared
    with those that share a leaf with it, so a few of its farther neighbours may be missed.
    """
    count = min(count, len(points) - 1)
    if len(points) <= MAX_EXACT:
        return _within(points, np.arange(len(points)), count)
    random = np.random.default_rng(seed)
    rows = np.full((len(points), count), -1, np.int32)
    distances = np.full(rows.shape, np.inf, np.float32)
    for _ in range(_TREES):
        for leaf in _leaves(points, np.arange(len(points)), max(_LEAF, 4 * count), random):
            found, apart = _within(points, leaf, count)
            apart[(found[:, :, None] == rows[leaf, None]).any(axis=2)] = np.inf
            found, apart = np.hstack([rows[leaf], found]), np.hstack([distances[leaf], apart])
            rows[leaf], distances[leaf] = _nearest_first(found, apart, count)
    return rows, distances


def squared_distances(a: Array, b: Array) -> Array:
    """Return the squared distance from each row of ``a`` to each row of ``b``."""
    squares = [np.einsum("ij,ij->i", each, each) for each in (a, b)]
    return np.asarray(np.maximum(squares[0][:, None] + squares[1] - 2 * (a @ b.T), 0))


def _within(points: Array, rows: Array, count: int) -> tuple[Array, Array]:
    near = points[rows].astype(np.float32)
    near -= near.mean(axis=0)  # Small distances lose less to rounding near the origin.
    squares = squared_distances(near, near)
    np.fill_diagonal(squares, np.inf)
    columns = np.argpartition(squares, count, axis=1)[:, :count]
    apart = np.sqrt(np.take_along_axis(squares, columns, axis=1))
    return _nearest_first(rows[columns], apart, count)


def _nearest_first(rows: Array, distances: Array, count: int) -> tuple[Array, Array]:
    order = np.lexsort((rows, distances))[:, :count]
    return np.take_along_axis(rows, order, axis=1), np.take_along_axis(distances, order, axis=1)


def _leaves(points: Array, rows: Array, size: int, random: np.random.Generator) -> Iterator[Array]:
    """Halve the rows again and again, each time across the line between two of their points."""
    if len(rows) <= size:
        yield rows
        return
    first, second = points[random.choice(rows, 2, replace=False)].astype(np.float32)
    order = np.argpartition(points[rows] @ (first - second), len(rows) // 2)
    for half in np.array_split(rows[order], 2):
        yield from _leaves(points, np.sort(half), size, random)
