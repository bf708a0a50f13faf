"""Each point's nearest neighbours, in a time that grows as n log n."""

from collections.abc import Iterator, Sequence

import numpy as np

from shapeyard.compiled import kernel
from shapeyard.ragged import Array

#: Up to this many points are all compared with each other, so the result is exact.
MAX_EXACT = 4000
TREES = 6
_LEAF = 512
_PRODUCTS_AT_A_TIME = 2**21


def nearest_neighbours(
    points: Array, count: int, seed: int = 0, trees: Sequence[int] = range(TREES)
) -> tuple[Array, Array]:
    """Return the rows of each point's ``count`` nearest others, nearest first, and their distances.

    Each of the ``trees`` cuts a large set into small leaves by random planes. A point is compared
    with those that share a leaf with it, so a few of its farther neighbours may be missed.
    """
    points = np.ascontiguousarray(points, np.float32)
    everything = np.arange(len(points))
    rows = np.full((len(points), min(count, len(points) - 1)), -1, np.int32)
    squares = np.full(rows.shape, np.inf, np.float32)
    is_exact = len(points) <= MAX_EXACT
    trees, size = (trees[:1], MAX_EXACT) if is_exact else (trees, max(_LEAF, 4 * count))
    for tree in trees if rows.size else ():
        for leaf in _leaves(points, everything, size, np.random.default_rng([seed, tree])):
            near = points[leaf]
            near -= near.mean(axis=0)  # Small distances lose less to rounding near the origin.
            _keep_nearest(near @ near.T, squared_lengths(near), leaf, rows, squares)
    return rows, np.sqrt(squares)


def nearest_of_all(rows: Sequence[Array], distances: Sequence[Array]) -> tuple[Array, Array]:
    """Merge what `nearest_neighbours` found for the same points in separate trees."""
    all_rows, all_distances = np.hstack(rows), np.hstack(distances)
    order = np.argsort(all_rows, axis=1, kind="stable")
    all_rows, all_distances = (np.take_along_axis(a, order, 1) for a in (all_rows, all_distances))
    all_distances[:, 1:][all_rows[:, 1:] == all_rows[:, :-1]] = np.inf
    order = np.argsort(all_distances, axis=1, kind="stable")[:, : rows[0].shape[1]]
    return np.take_along_axis(all_rows, order, 1), np.take_along_axis(all_distances, order, 1)


def nearest_among(points: Array, queries: Array, count: int) -> Array:
    """Return the rows of the ``count`` points nearest to each query, the nearest first."""
    points, found = points.astype(np.float32), np.empty((len(queries), count), np.int64)
    halves, size = squared_lengths(points) / 2, max(_PRODUCTS_AT_A_TIME // len(points), 1)
    for start in range(0, len(queries), size):
        closeness = queries[start : start + size].astype(np.float32) @ points.T
        closeness -= halves
        # For so few, this is faster than `argpartition`.
        for rank in range(count):
            found[start : start + size, rank] = nearest = closeness.argmax(axis=1)
            closeness[np.arange(len(nearest)), nearest] = -np.inf
    return found


def squared_distances(a: Array, b: Array) -> Array:
    """Return the squared distance from each row of ``a`` to each row of ``b``."""
    return distances_from_products(a @ b.T, squared_lengths(a), squared_lengths(b))


def squared_lengths(points: Array) -> Array:
    return np.asarray(np.einsum("ij,ij->i", points, points))


def distances_from_products(products: Array, rows: Array, columns: Array) -> Array:
    """Turn the products of two sets of points into squared distances, given `squared_lengths`."""
    products *= -2
    products += rows[:, None]
    products += columns
    return np.asarray(np.maximum(products, 0, out=products))


@kernel()
def _keep_nearest(
    products: Array, lengths: Array, leaf: Array, rows: Array, squares: Array
) -> None:
    """Insert each point's fellows in a leaf into its sorted list of the nearest so far."""
    last = rows.shape[1] - 1
    for one in range(len(leaf)):
        point = leaf[one]
        farthest = squares[point, last]
        for other in range(len(leaf)):
            square = max(lengths[one] + lengths[other] - np.float32(2) * products[one, other], 0)
            if not square < farthest or other == one:
                continue
            is_listed = False
            for place in range(last + 1):
                is_listed |= rows[point, place] == leaf[other]
            if is_listed:
                continue
            place = last
            while place and squares[point, place - 1] > square:
                rows[point, place], squares[point, place] = (
                    rows[point, place - 1],
                    squares[point, place - 1],
                )
                place -= 1
            rows[point, place], squares[point, place] = leaf[other], square
            farthest = squares[point, last]


def _leaves(points: Array, rows: Array, size: int, random: np.random.Generator) -> Iterator[Array]:
    """Halve the rows again and again, each time across the line between two of their points."""
    if len(rows) <= size:
        yield rows
        return
    first, second = points[random.choice(rows, 2, replace=False)]
    places = np.empty(len(rows), np.float32)
    _project(points, rows, first - second, places)
    order = np.argpartition(places, len(rows) // 2)
    is_first = np.zeros(len(rows), bool)
    is_first[order[: (len(rows) + 1) // 2]] = True
    for half in (rows[is_first], rows[~is_first]):
        yield from _leaves(points, half, size, random)


@kernel(fastmath={"reassoc", "contract"})
def _project(points: Array, rows: Array, direction: Array, places: Array) -> None:
    """Write ``points[rows] @ direction``, with no copy of the rows."""
    for place in range(len(rows)):
        point, total = points[rows[place]], np.float32(0)
        for n in range(len(direction)):
            total += point[n] * direction[n]
        places[place] = total
