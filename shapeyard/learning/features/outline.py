"""Features of the outer contour that no turn changes. Steps are points round the contour."""

import math
from functools import cache

import numpy as np

from shapeyard.compiled import kernel
from shapeyard.learning.features.curves import Contour, ahead, turns
from shapeyard.learning.features.histogram import flattened, folded, histograms, index_pairs
from shapeyard.ragged import Array

_BEND_POINTS = 1024
_BEND_STEPS = (1, 2, 4, 8, 16, 32)
_ARC_POINTS = 512
_ARC_STEPS = (8, 16, 32, 64, 128, 192)


class Margin:
    """How the contour bends, from the teeth of a leaf up to its lobes."""

    def __init__(self, contour: Contour) -> None:
        scales = tuple(step / _BEND_POINTS for step in _BEND_STEPS)
        self.points, self._angles = contour.smoothed(scales, _BEND_POINTS)
        self._radii = np.abs(self.points[3])
        self._bends = self._bending(reach=1, soft=0.016)

    def across_scales(self) -> Array:
        """Count the bend at each scale against that at the next."""
        return flattened(histograms((1, 11, 11), self._radii, self._bends[:-1], self._bends[1:]))

    def by_place(self) -> Array:
        """Count the bend against the distance from the centre: a tip, a base, or a side."""
        return flattened(histograms((1, 13, 7), self._radii, self._bends[1:5], self._radii / 2))

    def by_direction(self) -> Array:
        """Count the bend against the way that the contour runs, which a turn changes."""
        return flattened(
            histograms((1, -16, 7), self._radii, self._angles[2::2], self._bends[2::2])
        )

    def rhythm(self) -> Array:
        """Count three bends in a row."""
        bends = self._bending(reach=2, soft=0.06)
        before, after = (ahead(bends, _times(gap, _BEND_STEPS)) for gap in (-4, 4))
        return flattened(folded(histograms((7, 7, 7), bends, before, after)))

    def _bending(self, reach: int, soft: float) -> Array:
        """Return bends from 0 (concave) to 1, resolved finest within ``soft`` turns of none."""
        before, after = (ahead(self._angles, _times(r, _BEND_STEPS)) for r in (-reach, reach))
        _exp_arcsinh_of_turn(before.ravel(), after.ravel(), np.float32(soft))
        return np.asarray(0.5 + np.log(after) * (0.5 / math.asinh(0.42 / soft)))


class Arcs:
    """Stretches of each length, by how straight they are and how their ends meet their chord."""

    def __init__(self, contour: Contour) -> None:
        scales = tuple(max(1, step / 10) / _ARC_POINTS for step in _ARC_STEPS)
        points, angles = contour.smoothed(scales, _ARC_POINTS)
        chords = ahead(points, _ARC_STEPS) - points
        lengths = np.array(_ARC_STEPS, np.float32)[:, None] * (contour.length / _ARC_POINTS)
        direction = turns(chords)
        start, end = angles - direction, direction - ahead(angles, _ARC_STEPS)
        # Mirroring a shape swaps the last two axes.
        self._counts = histograms((4, -10, -10), np.abs(chords) / lengths, start, end)

    def either_hand(self) -> Array:
        return flattened(folded(self._counts))

    def handedness(self) -> Array:
        """Return the part of the counts that mirroring negates."""
        roots = flattened(self._counts[1:5]).reshape(-1, 10, 10)
        rows, columns = index_pairs(10)
        return np.asarray(roots[:, rows, columns] - roots[:, columns, rows]).ravel()


@kernel()
def _exp_arcsinh_of_turn(before: Array, after: Array, soft: np.float32) -> None:
    """Replaces ``after``. NumPy's logarithm is vectorised, and neither its arcsinh nor Numba's."""
    for n in range(len(after)):
        turn = after[n] - before[n]
        turn = (turn - np.rint(turn)) / soft
        after[n] = turn + np.sqrt(turn * turn + np.float32(1))


@cache
def _times(factor: int, steps: tuple[int, ...]) -> tuple[int, ...]:
    return tuple(factor * step for step in steps)
