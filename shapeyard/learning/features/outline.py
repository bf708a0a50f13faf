"""Features of the outer contour that no turn changes."""

import numpy as np

from shapeyard.learning.features.curves import Contour, ahead, turns
from shapeyard.learning.features.histogram import folded, hellinger, histogram
from shapeyard.ragged import Array

_MARGIN_POINTS = 1024
_MARGIN_STEPS = (1, 2, 4, 8, 16, 32)
_ARC_POINTS = 512
_ARC_STEPS = (8, 16, 32, 64, 128, 192)


def bends(contour: Contour, steps: tuple[int, ...], count: int) -> Array:
    """The turn across each point at each scale, from 0 (concave) to 1, finest about straight."""
    _, angles = contour.smoothed(tuple(step / count for step in steps), count)
    turn = ahead(angles, steps) - ahead(angles, tuple(-step for step in steps))
    turn -= np.rint(turn)
    return np.asarray(0.5 + np.arcsinh(turn * np.float32(63)) * np.float32(0.5 / np.arcsinh(25)))


def margin(contour: Contour) -> Array:
    """Curvature at each scale against curvature at the next: teeth, lobes and tips."""
    bend = bends(contour, _MARGIN_STEPS, _MARGIN_POINTS)
    scales = np.linspace(0, 1, len(bend) - 1)[:, None]
    return hellinger(histogram((len(scales), 11, 11), scales, bend[:-1], bend[1:]))


def arc_counts(contour: Contour) -> Array:
    """Stretches of each length, by how straight they are and how their ends meet their chord.

    Mirroring a shape swaps the last two axes.
    """
    scales = tuple(max(1, step / 10) / _ARC_POINTS for step in _ARC_STEPS)
    points, angles = contour.smoothed(scales, _ARC_POINTS)
    chords = ahead(points, _ARC_STEPS) - points
    lengths = np.array(_ARC_STEPS, np.float32)[:, None] * np.float32(contour.length / _ARC_POINTS)
    direction = turns(chords)
    rows = zip(
        np.abs(chords) / lengths,
        angles - direction,
        direction - ahead(angles, _ARC_STEPS),
        strict=True,
    )
    return np.array([histogram((4, -10, -10), *row) for row in rows])


def arcs(counts: Array) -> Array:
    return hellinger(folded(counts))


def handedness(counts: Array) -> Array:
    """What mirroring negates."""
    roots = hellinger(counts).reshape(counts.shape)
    rows, columns = np.triu_indices(counts.shape[-1], 1)
    return np.asarray(roots[..., rows, columns] - roots[..., columns, rows]).ravel()
