"""Soft histograms, in which a small change of a sample changes the counts only a little."""

from functools import cache

import numpy as np

from shapeyard.compiled import kernel
from shapeyard.ragged import Array

#: The number of bins on each axis, negated where the axis is a circle.
Bins = tuple[int, int, int]


def histograms(bins: Bins, x: Array, y: Array, z: Array, weights: Array | float = 1.0) -> Array:
    """(rows, *bins) counts of (rows, n) samples, each spread over the eight bins round it.

    The arguments broadcast. Coordinates run from 0 to 1: on a circular axis they wrap, and on
    another they are clipped.
    """
    shape = np.broadcast(x, y, z).shape
    samples = np.empty((4, *(1, *shape)[-2:]), np.float32)
    samples[0], samples[1], samples[2], samples[3] = x, y, z, weights
    counts = np.zeros((samples.shape[1], *map(abs, bins)), np.float32)
    _spread(samples, bins, counts)
    return counts


def flattened(counts: Array) -> Array:
    """A unit vector of the counts to the power 3/8, so that common bins do not drown rare ones."""
    roots = np.sqrt(np.sqrt(counts.ravel()))
    roots *= np.sqrt(roots)
    return np.asarray(roots / np.float32(max(np.sqrt(roots @ roots), 1e-15)))


def folded(counts: Array) -> Array:
    """Counts whose last two axes cannot be told apart, with each pair of bins once."""
    rows, columns = index_pairs(counts.shape[-1], 0)
    return np.asarray(counts[..., rows, columns] + counts[..., columns, rows])


@cache
def index_pairs(count: int, gap: int = 1) -> tuple[Array, ...]:
    return np.triu_indices(count, gap)


@kernel(inline="always")
def _neighbours(coordinate: float, bins: int) -> tuple[int, int, float]:
    if bins < 0:
        place = (coordinate - np.floor(coordinate)) * -bins
        low = min(int(place), -bins - 1)
        return low, low + 1 if low + 1 < -bins else 0, place - low
    place = min(max(coordinate, 0.0), 1.0) * (bins - 1)
    low = int(place)
    return low, min(low + 1, bins - 1), place - low


@kernel()
def _spread(samples: Array, bins: Bins, histograms: Array) -> None:
    for row in range(len(histograms)):
        counts = histograms[row]
        for n in range(samples.shape[2]):
            if not np.isfinite(samples[0, row, n] + samples[1, row, n] + samples[2, row, n]):
                continue
            x0, x1, x = _neighbours(samples[0, row, n], bins[0])
            y0, y1, y = _neighbours(samples[1, row, n], bins[1])
            z0, z1, z = _neighbours(samples[2, row, n], bins[2])
            weight = samples[3, row, n]
            for i, along_x in ((x0, weight * (1 - x)), (x1, weight * x)):
                for j, along_y in ((y0, along_x * (1 - y)), (y1, along_x * y)):
                    counts[np.uint64(i), np.uint64(j), np.uint64(z0)] += along_y * (1 - z)
                    counts[np.uint64(i), np.uint64(j), np.uint64(z1)] += along_y * z
