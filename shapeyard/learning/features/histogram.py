"""Soft histograms, in which a small change of a sample changes the counts only a little."""

from functools import cache

import numpy as np

from shapeyard.compiled import kernel
from shapeyard.ragged import Array

#: The number of bins on each axis, negated where the axis is a circle.
Bins = tuple[int, int, int]


def histograms(bins: Bins, x: Array, y: Array, z: Array, weights: Array | None = None) -> Array:
    """(rows, *bins) counts of (rows, n) samples, each spread over the eight bins round it.

    A single row serves for all. Coordinates run from 0 to 1: on a circular axis they wrap, and on
    another they are clipped.
    """
    count = x.shape[-1]
    columns = x, y, z, _ones(count) if weights is None else weights
    x, y, z, weights = (np.ascontiguousarray(c, np.float32).reshape(-1, count) for c in columns)
    counts = np.zeros((max(len(x), len(y), len(z)), *map(abs, bins)), np.float32)
    cells = np.empty((counts[0].size, 8), np.float32)
    places, parts = np.empty(count, np.uint32), np.empty((3, count), np.float32)
    _spread(x, y, z, weights, bins, places, parts, cells, counts)
    return counts


def flattened(counts: Array) -> Array:
    """A unit vector of the counts to the power 3/8, so that common bins do not drown rare ones."""
    roots = np.empty(counts.size, np.float32)
    _flatten(counts.ravel(), roots)
    return roots


def folded(counts: Array) -> Array:
    """Counts whose last two axes cannot be told apart, with each pair of bins once."""
    side = counts.shape[-1]
    pairs = np.empty(counts.size // side * (side + 1) // 2, np.float32)
    _fold(np.ascontiguousarray(counts).reshape(-1, side, side), pairs)
    return pairs


@cache
def index_pairs(count: int) -> tuple[Array, ...]:
    return np.triu_indices(count, 1)


@cache
def _ones(count: int) -> Array:
    return np.ones(count, np.float32)


@kernel()
def _spread(
    x: Array,
    y: Array,
    z: Array,
    weights: Array,
    bins: Bins,
    places: Array,
    parts: Array,
    cells: Array,
    histograms: Array,
) -> None:
    """A sample adds to the eight corners of its cell, which lie together in memory."""
    one = np.float32(1)
    for row in range(len(histograms)):
        for n in range(len(places)):
            places[n] = 0
        _locate(x[row % len(x)], bins[0], places, parts[0])
        _locate(y[row % len(y)], bins[1], places, parts[1])
        _locate(z[row % len(z)], bins[2], places, parts[2])
        cells.fill(0)
        for n in range(len(places)):
            cell, weight = cells[places[n]], weights[0, n]
            u, v, w = parts[0, n], parts[1, n], parts[2, n]
            for i, along_x in ((0, weight * (one - u)), (4, weight * u)):
                for j, along_y in ((0, along_x * (one - v)), (2, along_x * v)):
                    cell[i + j] += along_y * (one - w)
                    cell[i + j + 1] += along_y * w
        _add_corners(cells, histograms[row])


@kernel()
def _locate(coordinates: Array, bins: int, places: Array, parts: Array) -> None:
    """Add one axis to each sample's cell number, and note how far across the cell it lies."""
    zero, one, size = np.float32(0), np.float32(1), np.uint32(abs(bins))
    span, last = np.float32(size if bins < 0 else size - 1), np.float32(size - 1)
    for n in range(len(places)):
        value = coordinates[n] - np.floor(coordinates[n]) if bins < 0 else coordinates[n]
        place = (min(value, one) if value > zero else zero) * span  # NaN counts as 0.
        low = min(np.floor(place), last)
        places[n], parts[n] = places[n] * size + np.uint32(np.int32(low)), place - low


@kernel()
def _add_corners(cells: Array, counts: Array) -> None:
    """Every axis wraps here: past the end of one that is no circle, the corners are empty."""
    size_x, size_y, size_z = counts.shape
    for x in range(size_x):
        for y in range(size_y):
            first = (x * size_y + y) * size_z
            for i, bin_x in ((0, x), (4, x + 1 if x + 1 < size_x else 0)):
                for j, bin_y in ((0, y), (2, y + 1 if y + 1 < size_y else 0)):
                    line = counts[np.uint64(bin_x), np.uint64(bin_y)]
                    carried = cells[first + size_z - 1, i + j + 1]
                    for z in range(size_z):
                        line[z] += carried + cells[np.uint64(first + z), i + j]
                        carried = cells[np.uint64(first + z), i + j + 1]


@kernel(fastmath={"reassoc"})
def _flatten(counts: Array, roots: Array) -> None:
    squares = np.float32(0)
    for i in range(len(counts)):
        root = np.sqrt(np.sqrt(counts[i]))
        roots[i] = root = root * np.sqrt(root)
        squares += root * root
    factor = np.float32(1 / max(np.sqrt(squares), 1e-15))
    for i in range(len(counts)):
        roots[i] *= factor


@kernel()
def _fold(squares: Array, pairs: Array) -> None:
    at = np.uint64(0)
    for square in squares:
        for i in range(len(square)):
            for j in range(i, len(square)):
                pairs[at] = square[i, np.uint64(j)] + square[np.uint64(j), i]
                at += np.uint64(1)
