"""Features of how all the outlines lie to each other, holes and further components included."""

from functools import cache

import numpy as np

from shapeyard.learning.features.curves import turns
from shapeyard.learning.features.histogram import folded, hellinger, histogram
from shapeyard.ragged import Array

_CELLS, _DIRECTIONS, _REACH = 8, 12, 2.0


def pairs(middles: Array, vectors: Array) -> Array:
    """Every two steps, by their distance and the angle of each to the line between them."""
    first, second = _pairs(len(middles))
    lengths, angles = np.abs(vectors), turns(vectors)
    size = np.sqrt(np.average(np.abs(middles) ** 2, weights=lengths + 1e-12)) + 1e-12
    chords = middles[second] - middles[first]
    direction = turns(chords)
    counts = histogram(
        (10, -12, -12),
        (np.abs(chords) / (2.4 * size)) ** 0.7,
        angles[first] - direction,
        angles[second] - direction + 0.5,
        lengths[first] * lengths[second],
    )
    mirrored = (6 - np.arange(12)) % 12
    return hellinger(folded(counts + counts[:, mirrored][:, :, mirrored]))


def upright(middles: Array, vectors: Array) -> Array:
    """Where the outlines run in which direction, once the slant is taken out."""
    lengths = np.abs(vectors) + 1e-12
    slant = (
        (lengths * middles.real) @ middles.imag / ((lengths * middles.imag) @ middles.imag + 1e-9)
    )
    slant = np.clip(slant, -1.5, 1.5)
    return hellinger(
        _direction_maps(middles - slant * middles.imag, vectors - slant * vectors.imag)
    )


def _direction_maps(middles: Array, vectors: Array) -> Array:
    """(columns, rows, directions), with the shape stretched halfway to a square."""
    lengths = np.abs(vectors) + 1e-12
    spreads = [
        np.sqrt(np.average(axis**2, weights=lengths)) + 1e-3
        for axis in (middles.real, middles.imag)
    ]
    width, height = (np.sqrt(spread * max(spreads)) for spread in spreads)
    vectors = vectors.real / width + 1j * (vectors.imag / height)
    cell = 2 * _REACH / _CELLS
    centres = (np.arange(_CELLS, dtype=np.float32) + 0.5) * cell - _REACH
    across, down = (
        np.exp(-0.5 * np.minimum(((axis[:, None] - centres) / (0.6 * cell)) ** 2, 40))
        for axis in (middles.real / width, middles.imag / height)
    )
    away = turns(vectors)[:, None] - np.arange(_DIRECTIONS, dtype=np.float32) / _DIRECTIONS
    directions = np.maximum(0, 1 - _DIRECTIONS * np.abs(away - np.rint(away)))
    places = (across[:, :, None] * down[:, None]).reshape(len(middles), -1)
    maps = places.T @ (directions * np.abs(vectors)[:, None])
    return np.asarray(maps.reshape(_CELLS, _CELLS, _DIRECTIONS))


@cache
def _pairs(count: int) -> tuple[Array, ...]:
    return np.triu_indices(count, 1)
