"""Soft histograms, in which a small change of a sample changes the counts only a little."""

import numpy as np

from shapeyard.compiled import kernel
from shapeyard.ragged import Array

#: A bin count, negated where the axis is a circle.
Bins = tuple[int, int, int]


def histogram(bins: Bins, x: Array, y: Array, z: Array, weights: Array | None = None) -> Array:
    """Spread each sample linearly over the eight bins round it.

    Coordinates run from 0 to 1. On a circular axis they wrap, and on another they are clipped.
    """
    samples = np.empty((4, *np.broadcast_shapes(x.shape, y.shape, z.shape)), np.float32)
    samples[0], samples[1], samples[2], samples[3] = x, y, z, 1 if weights is None else weights
    counts = np.zeros([abs(count) for count in bins], np.float32)
    _spread(samples.reshape(4, -1), bins, counts)
    return counts


def hellinger(*counts: Array) -> Array:
    """The square roots of the shares: a unit vector, on which rare bins are not drowned."""
    flat = np.concatenate([each.ravel() for each in counts])
    return np.asarray(np.sqrt(flat / max(flat.sum(), 1e-30)))


def folded(counts: Array) -> Array:
    """Counts whose last two axes cannot be told apart, with each pair of bins once."""
    rows, columns = np.triu_indices(counts.shape[-1])
    both = counts[..., rows, columns] + counts[..., columns, rows]
    return np.asarray(both * np.where(rows == columns, np.float32(0.5), np.float32(1)))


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
def _spread(samples: Array, bins: Bins, counts: Array) -> None:
    for sample in range(samples.shape[1]):
        if not np.isfinite(samples[0, sample] + samples[1, sample] + samples[2, sample]):
            continue
        x0, x1, x = _neighbours(samples[0, sample], bins[0])
        y0, y1, y = _neighbours(samples[1, sample], bins[1])
        z0, z1, z = _neighbours(samples[2, sample], bins[2])
        weight = samples[3, sample]
        for i, along_x in ((x0, weight * (1 - x)), (x1, weight * x)):
            for j, along_y in ((y0, along_x * (1 - y)), (y1, along_x * y)):
                counts[np.uint64(i), np.uint64(j), np.uint64(z0)] += along_y * (1 - z)
                counts[np.uint64(i), np.uint64(j), np.uint64(z1)] += along_y * z
