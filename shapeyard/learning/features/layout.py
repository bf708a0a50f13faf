"""Features of how all the outlines lie to each other, holes and further components included."""

import math

import numpy as np

from shapeyard.compiled import kernel
from shapeyard.learning.features.curves import Curve, turns
from shapeyard.learning.features.histogram import flattened, folded, histograms
from shapeyard.learning.features.steps import Steps
from shapeyard.ragged import Array

_RINGS = np.linspace(0.3, 1.7, 5, dtype=np.float32)
_SLOPES, _HARMONICS = 8, 16
_CELLS = np.linspace(-1.75, 1.75, 8, dtype=np.float32)
_DIRECTIONS = 12
_AS_DRAWN_ZOOM = 1.15


def pairs(steps: Steps, distances: int, angles: int) -> Array:
    """Count every two steps by their distance and the angle of each to the line between them."""
    count = len(steps.shares) * (len(steps.shares) - 1) // 2
    chords, samples = np.empty(count, np.complex64), np.empty((4, count), np.float32)
    _chords(steps.middles, turns(steps.vectors), steps.shares, chords, samples)
    samples[1:3] -= turns(chords)
    counts = histograms((distances, -angles, -angles), *samples)
    both_hands = np.empty_like(counts)
    _add_mirror_image(counts[0], both_hands[0])
    return flattened(folded(both_hands))


def pairs_along(curves: list[Curve]) -> Array:
    return pairs(Steps.along(curves, 96), 10, 12)


def harmonics(steps: Steps) -> Array:
    """Measure symmetry: how often a turn round the centre meets each slope in each ring."""
    slopes = turns(steps.vectors * steps.middles.conj())
    sums = np.zeros((len(_RINGS), _SLOPES, 2 * _HARMONICS), np.float32)
    strength = np.zeros((len(_RINGS), _SLOPES // 2 + 1, _HARMONICS), np.float32)
    _harmonics(steps.middles, slopes, steps.shares, np.empty_like(sums[0, 0]), sums, strength)
    return flattened(strength)


def unslanted(steps: Steps) -> Array:
    """Count where the outlines run which way, unslanted and stretched halfway to a square."""
    middles, vectors = np.empty((2, len(steps.shares)), np.complex64)
    _unslant(steps.middles, steps.vectors, steps.shares, middles, vectors)
    return _on_a_grid(middles, vectors)


def as_drawn(steps: Steps) -> Array:
    """Count where the outlines run which way, with the shape's slant and proportions kept."""
    return _on_a_grid(steps.middles * np.float32(_AS_DRAWN_ZOOM), steps.vectors)


def _on_a_grid(middles: Array, vectors: Array) -> Array:
    counts = np.zeros((len(_CELLS), len(_CELLS), _DIRECTIONS), np.float32)
    _directions_by_place(middles, vectors, turns(vectors), np.empty_like(_CELLS), counts)
    return flattened(counts)


@kernel()
def _chords(middles: Array, angles: Array, shares: Array, chords: Array, samples: Array) -> None:
    """For each pair: its distance, the angle of the one step and of the other, and its weight."""
    at = np.uint64(0)
    for i in range(len(middles)):
        for j in range(np.uint64(i + 1), np.uint64(len(middles))):
            chords[at] = middles[j] - middles[i]
            samples[1, at], samples[2, at] = angles[i], angles[j] + np.float32(0.5)
            samples[3, at] = shares[i] * shares[j]
            at += np.uint64(1)
    for n in range(len(chords)):
        length = np.sqrt(chords[n].real * chords[n].real + chords[n].imag * chords[n].imag)
        root = np.sqrt(length / np.float32(2.4))
        samples[0, n] = root * np.sqrt(root)


@kernel()
def _add_mirror_image(counts: Array, out: Array) -> None:
    angles = counts.shape[1]
    for i in range(angles):
        for j in range(angles):
            # A negative index counts from the end, as an angle does.
            mirror_i, mirror_j = angles // 2 - i, angles // 2 - j
            for distance in range(len(counts)):
                out[distance, i, j] = counts[distance, i, j] + counts[distance, mirror_i, mirror_j]


@kernel()
def _harmonics(
    middles: Array, slopes: Array, shares: Array, waves: Array, sums: Array, strength: Array
) -> None:
    """``waves`` and the rows of ``sums`` hold real and imaginary parts in turn."""
    for n in range(len(middles)):
        radius = math.sqrt(middles[n].real ** 2 + middles[n].imag ** 2)
        bearing, wave = middles[n] * (1 / radius if radius else 0.0), 1 + 0j
        for k in range(_HARMONICS):
            waves[2 * k], waves[2 * k + 1] = wave.real, wave.imag
            wave *= bearing
        low, high, part = _either_side(slopes[n] - 0.25, _SLOPES)
        for ring in range(len(_RINGS)):
            weight = shares[n] * _bell(radius - _RINGS[ring], 0.25)
            for slope, share in ((low, weight * (1 - part)), (high, weight * part)):
                for k in range(len(waves)):
                    sums[ring, slope, k] += np.float32(share) * waves[k]
    for ring, slope, k in np.ndindex(strength.shape):
        for hand in (slope, -slope):
            real, imaginary = sums[ring, hand, 2 * k], sums[ring, hand, 2 * k + 1]
            strength[ring, slope, k] += math.sqrt(real * real + imaginary * imaginary)


@kernel()
def _unslant(
    middles: Array, vectors: Array, shares: Array, new_middles: Array, new_vectors: Array
) -> None:
    xx = xy = yy = 0.0
    for n in range(len(middles)):
        x, y = middles[n].real, middles[n].imag
        xx, xy, yy = xx + shares[n] * x * x, xy + shares[n] * x * y, yy + shares[n] * y * y
    slant = min(max(xy / (yy + 1e-9), -1.5), 1.5)
    across = math.sqrt(max(xx - 2 * slant * xy + slant * slant * yy, 0.0)) + 1e-3
    down = math.sqrt(yy) + 1e-3
    width, height = math.sqrt(across * max(across, down)), math.sqrt(down * max(across, down))
    for old, new in ((middles, new_middles), (vectors, new_vectors)):
        for n in range(len(old)):
            new[n] = complex((old[n].real - slant * old[n].imag) / width, old[n].imag / height)


@kernel()
def _directions_by_place(
    middles: Array, vectors: Array, angles: Array, downs: Array, counts: Array
) -> None:
    for n in range(len(middles)):
        low, high, part = _either_side(angles[n], _DIRECTIONS)
        length = math.sqrt(vectors[n].real ** 2 + vectors[n].imag ** 2)
        for row in range(len(_CELLS)):
            downs[row] = length * _bell(middles[n].imag - _CELLS[row], 0.3)
        for column in range(len(_CELLS)):
            across = _bell(middles[n].real - _CELLS[column], 0.3)
            for row in range(len(_CELLS)):
                counts[column, row, low] += across * downs[row] * (1 - part)
                counts[column, row, high] += across * downs[row] * part


@kernel()
def _bell(offset: float, width: float) -> float:
    # Clipped, since denormal numbers are slow.
    return math.exp(np.float32(-0.5 * min((offset / width) ** 2, 40.0)))


@kernel()
def _either_side(angle: float, count: int) -> tuple[np.uint64, np.uint64, float]:
    """The two of ``count`` directions that an angle lies between, and its way to the second."""
    low = math.floor(angle * count)
    return np.uint64(low % count), np.uint64((low + 1) % count), angle * count - low
