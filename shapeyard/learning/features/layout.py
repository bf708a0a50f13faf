"""Features of how all the outlines lie to each other, holes and further components included."""

import math

import numpy as np

from shapeyard.compiled import kernel
from shapeyard.learning.features.curves import Curves, turns
from shapeyard.learning.features.histogram import flattened, folded, ragged_histograms
from shapeyard.learning.features.steps import Steps
from shapeyard.ragged import Array

_RINGS = np.linspace(0.3, 1.7, 5, dtype=np.float32)
_SLOPES, _HARMONICS = 8, 16
_CELLS = np.linspace(-1.75, 1.75, 8, dtype=np.float32)
_DIRECTIONS = 12
_AS_DRAWN_ZOOM = 1.15


def pairs(steps: Steps, distances: int, angles: int) -> Array:
    """Count every two steps by their distance and the angle of each to the line between them."""
    sizes = np.diff(steps.offsets)
    offsets = np.append(0, np.cumsum(sizes * (sizes - 1) // 2))
    chords, samples = np.empty(offsets[-1], np.complex64), np.empty((4, offsets[-1]), np.float32)
    _chords(steps.middles, turns(steps.vectors), steps.shares, steps.offsets, chords, samples)
    samples[1:3] -= turns(chords)
    x, y, z, weights = samples
    counts = ragged_histograms((distances, -angles, -angles), x, y, z, weights, offsets)
    # A negative index counts from the end, as an angle does.
    mirrored = angles // 2 - np.arange(angles)
    return flattened(folded(counts + counts.take(mirrored, axis=2).take(mirrored, axis=3)))


def pairs_along(curves: Curves) -> Array:
    return pairs(Steps.along(curves, 96), 10, 12)


def harmonics(steps: Steps) -> Array:
    """Measure symmetry: how often a turn round the centre meets each slope in each ring."""
    slopes, radii = turns(steps.vectors * steps.middles.conj()), np.abs(steps.middles)
    waves = np.empty((_HARMONICS, len(radii)), np.complex64)
    waves[0], bearings = 1, steps.middles * (1 / np.maximum(radii, 1e-20))
    for order in range(1, _HARMONICS):
        np.multiply(waves[order - 1], bearings, out=waves[order])
    sums = np.zeros((len(steps), _SLOPES, len(_RINGS), _HARMONICS), np.complex64)
    _add_by_direction(
        slopes - 0.25,
        _bells(radii, _RINGS, 0.25) * steps.shares,
        np.ascontiguousarray(waves.T).view(np.float32),
        steps.offsets,
        sums.view(np.float32),
    )
    strength, slope = np.abs(sums).transpose(0, 2, 1, 3), np.arange(_SLOPES // 2 + 1)
    return flattened(strength[:, :, slope] + strength[:, :, -slope])


def unslanted(steps: Steps) -> Array:
    """Count where the outlines run which way, unslanted and stretched halfway to a square."""
    middles, vectors = np.empty((2, len(steps.shares)), np.complex64)
    _unslant(steps.middles, steps.vectors, steps.shares, steps.offsets, middles, vectors)
    return _on_a_grid(middles, vectors, steps.offsets)


def as_drawn(steps: Steps) -> Array:
    """Count where the outlines run which way, with the shape's slant and proportions kept."""
    return _on_a_grid(steps.middles * np.float32(_AS_DRAWN_ZOOM), steps.vectors, steps.offsets)


def _on_a_grid(middles: Array, vectors: Array, offsets: Array) -> Array:
    counts = np.zeros((len(offsets) - 1, _DIRECTIONS, len(_CELLS), len(_CELLS)), np.float32)
    across, down = _bells(middles.real, _CELLS, 0.3), _bells(middles.imag, _CELLS, 0.3)
    _add_by_direction(turns(vectors), across * np.abs(vectors), down.T.copy(), offsets, counts)
    return flattened(counts.transpose(0, 2, 3, 1))


def _bells(values: Array, centres: Array, width: float) -> Array:
    """Return a Gaussian round each centre at each value. It is clipped, as denormals are slow."""
    squares = np.square(np.ascontiguousarray(values) - centres[:, None])
    squares *= -0.5 / width**2
    return np.asarray(np.exp(np.maximum(squares, -20, out=squares), out=squares))


@kernel()
def _chords(
    middles: Array, angles: Array, shares: Array, offsets: Array, chords: Array, samples: Array
) -> None:
    """For each pair: its distance, the angle of the one step and of the other, and its weight."""
    at = np.uint64(0)
    for shape in range(len(offsets) - 1):
        for i in range(offsets[shape], offsets[shape + 1]):
            middle, angle, share = middles[i], angles[i], shares[i]
            for j in range(np.uint64(i + 1), np.uint64(offsets[shape + 1])):
                chords[at] = middles[j] - middle
                samples[1, at], samples[2, at] = angle, angles[j] + np.float32(0.5)
                samples[3, at] = share * shares[j]
                at += np.uint64(1)
    for n in range(len(chords)):
        length = np.sqrt(chords[n].real * chords[n].real + chords[n].imag * chords[n].imag)
        root = np.sqrt(length / np.float32(2.4))
        samples[0, n] = root * np.sqrt(root)


@kernel()
def _add_by_direction(
    angles: Array, weights: Array, values: Array, offsets: Array, sums: Array
) -> None:
    """Add each step's (i, steps) weights times its (steps, j) values to (shapes, angle, i, j)."""
    for shape in range(len(sums)):
        for n in range(np.uint64(offsets[shape]), np.uint64(offsets[shape + 1])):
            low, high, part = _either_side(angles[n], sums.shape[1])
            for direction, share in ((low, 1 - part), (high, part)):
                for i in range(len(weights)):
                    weight = np.float32(share) * weights[i, n]
                    for j in range(values.shape[1]):
                        sums[shape, direction, i, j] += weight * values[n, j]


@kernel()
def _unslant(
    middles: Array,
    vectors: Array,
    shares: Array,
    offsets: Array,
    new_middles: Array,
    new_vectors: Array,
) -> None:
    for shape in range(len(offsets) - 1):
        first, stop = np.uint64(offsets[shape]), np.uint64(offsets[shape + 1])
        xx = xy = yy = 0.0
        for n in range(first, stop):
            x, y = middles[n].real, middles[n].imag
            xx, xy, yy = xx + shares[n] * x * x, xy + shares[n] * x * y, yy + shares[n] * y * y
        slant = min(max(xy / (yy + 1e-9), -1.5), 1.5)
        across = math.sqrt(max(xx - 2 * slant * xy + slant * slant * yy, 0.0)) + 1e-3
        down = math.sqrt(yy) + 1e-3
        width, height = math.sqrt(across * max(across, down)), math.sqrt(down * max(across, down))
        for old, new in ((middles, new_middles), (vectors, new_vectors)):
            for n in range(first, stop):
                new[n] = complex((old[n].real - slant * old[n].imag) / width, old[n].imag / height)


@kernel()
def _either_side(angle: float, count: int) -> tuple[np.uint64, np.uint64, float]:
    """The two of ``count`` directions that an angle lies between, and its way to the second."""
    low = math.floor(angle * count)
    return np.uint64(low % count), np.uint64((low + 1) % count), angle * count - low
