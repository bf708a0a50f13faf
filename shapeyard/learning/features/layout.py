"""Features of how all the outlines lie to each other, holes and further components included."""

import math

import numpy as np

from shapeyard.learning.features.curves import Steps, turns
from shapeyard.learning.features.histogram import flattened, folded, histograms, index_pairs
from shapeyard.ragged import Array

_RINGS = np.linspace(0.3, 1.7, 5, dtype=np.float32)
_HARMONICS = np.arange(16, dtype=np.float32)
_CELLS = np.linspace(-1.75, 1.75, 8, dtype=np.float32)


def pairs(steps: Steps, distances: int, angles: int) -> Array:
    """Every two steps, by their distance and the angle of each to the line between them."""
    first, second = index_pairs(len(steps.middles))
    chords, own = steps.middles.take(second) - steps.middles.take(first), turns(steps.vectors)
    direction, root = turns(chords), np.sqrt(np.abs(chords) / 2.4)
    counts = histograms(
        (distances, -angles, -angles),
        root * np.sqrt(root),
        own[first] - direction,
        own[second] - direction + 0.5,
        steps.shares[first] * steps.shares[second],
    )
    mirrored = (angles // 2 - np.arange(angles)) % angles
    return flattened(folded(counts + counts[..., mirrored, :][..., mirrored]))


def harmonics(steps: Steps) -> Array:
    """How often a turn round the centre meets steps of each slope in each ring: symmetry."""
    bearing = turns(steps.middles)
    slopes = _directions(turns(steps.vectors) - bearing - 0.25, 8) * steps.shares[:, None]
    cells = _outer(_bells(np.abs(steps.middles), _RINGS, 0.25), slopes)
    phases = np.outer(bearing * math.tau, _HARMONICS)
    strength = np.hypot(cells.T @ np.cos(phases), cells.T @ np.sin(phases))
    strength = strength.reshape(len(_RINGS), 8, -1)
    return flattened(strength[:, :5] + strength[:, -np.arange(5)])


def upright(steps: Steps) -> Array:
    """Where the outlines run in which direction, unslanted and stretched halfway to a square."""
    x, y, shares = steps.middles.real, steps.middles.imag, steps.shares
    slant = min(max(float(shares @ (x * y) / (shares @ (y * y) + 1e-9)), -1.5), 1.5)
    x = x - slant * y
    spreads = [math.sqrt(shares @ (axis * axis)) + 1e-3 for axis in (x, y)]
    width, height = (math.sqrt(spread * max(spreads)) for spread in spreads)
    run, rise = steps.vectors.real, steps.vectors.imag
    vectors = (run - slant * rise) / width + 1j * (rise / height)
    places = _outer(_bells(x / width, _CELLS, 0.3), _bells(y / height, _CELLS, 0.3))
    return flattened(places.T @ (_directions(turns(vectors), 12) * np.abs(vectors)[:, None]))


def _bells(values: Array, centres: Array, width: float) -> Array:
    # Clipped, since denormal numbers are slow.
    return np.asarray(np.exp(-0.5 * np.minimum(((values[:, None] - centres) / width) ** 2, 40)))


def _directions(angles: Array, count: int) -> Array:
    away = angles[:, None] - np.arange(count, dtype=np.float32) / count
    return np.asarray(np.maximum(0, 1 - count * np.abs(away - np.rint(away))))


def _outer(a: Array, b: Array) -> Array:
    return np.asarray(a[:, :, None] * b[:, None]).reshape(len(a), -1)
