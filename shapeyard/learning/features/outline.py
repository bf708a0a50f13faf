"""Features of the outer contour that no turn changes. Steps are points round the contour."""

import math

import numpy as np

from shapeyard.compiled import kernel
from shapeyard.learning.features.curves import Contours, ahead, turns
from shapeyard.learning.features.histogram import flattened, folded, histograms
from shapeyard.ragged import Array

_BEND_POINTS = 1024
_BEND_STEPS = (1, 2, 4, 8, 16, 32)
_BEND_SCALES = tuple(step / _BEND_POINTS for step in _BEND_STEPS)
_ARC_POINTS = 512
_ARC_STEPS = (8, 16, 32, 64, 128, 192)
_ARC_SCALES = tuple(max(1, step / 10) / _ARC_POINTS for step in _ARC_STEPS)
_ROWS, _COLUMNS = np.triu_indices(10, 1)


class Margins:
    """How each contour bends, from the teeth of a leaf up to its lobes."""

    def __init__(self, contours: Contours) -> None:
        self._contours = contours
        self._angles = contours.angles(_BEND_SCALES, _BEND_POINTS)
        self._bends = self._bending(reach=1, soft=0.016)

    def blurred(self) -> Array:
        """Return (shapes, 5, n) points of the contours under ever wider blurs."""
        return self._contours.points(_BEND_SCALES[1:], _BEND_POINTS)

    def across_scales(self) -> Array:
        """Count the bend at each scale against that at the next."""
        return _counted(11, 11, self._bends[:, :-1], self._bends[:, 1:])

    def by_place(self) -> Array:
        """Count the bend against the distance from the centre: a tip, a base, or a side."""
        radii = np.abs(self._contours.points(_BEND_SCALES[3:4], _BEND_POINTS)) / 2
        return _counted(13, 7, self._bends[:, 1:5], radii.repeat(4, axis=1))

    def by_direction(self) -> Array:
        """Count the bend against the way that the contour runs, which a turn changes."""
        return _counted(-16, 7, self._angles[:, 2::2], self._bends[:, 2::2])

    def rhythm(self) -> Array:
        """Count three bends in a row."""
        bends = self._bending(reach=2, soft=0.06)
        before, after = (ahead(bends, [way * step for step in _BEND_STEPS]) for way in (-4, 4))
        return flattened(folded(histograms((7, 7, 7), bends, before, after)))

    def _bending(self, reach: int, soft: float) -> Array:
        """Return bends from 0 (concave) to 1, resolved finest within ``soft`` turns of none."""
        bends = np.empty_like(self._angles)
        _exp_arcsinh_of_turns(self._angles, reach * np.array(_BEND_STEPS), np.float32(soft), bends)
        np.log(bends, out=bends)
        bends *= 0.5 / math.asinh(0.42 / soft)
        bends += 0.5
        return bends


class Arcs:
    """Stretches of each length, by how straight they are and how their ends meet their chord."""

    def __init__(self, contours: Contours) -> None:
        points = contours.points(_ARC_SCALES, _ARC_POINTS)
        angles = contours.angles(_ARC_SCALES, _ARC_POINTS)
        chords = ahead(points, _ARC_STEPS) - points
        lengths = np.outer(contours.lengths / _ARC_POINTS, _ARC_STEPS).astype(np.float32)
        direction = turns(chords)
        start, end = angles - direction, direction - ahead(angles, _ARC_STEPS)
        # Mirroring a shape swaps the last two axes.
        self._counts = histograms((4, -10, -10), np.abs(chords) / lengths[..., None], start, end)

    def either_hand(self) -> Array:
        return flattened(folded(self._counts))

    def handedness(self) -> Array:
        """Return the part of the counts that mirroring negates."""
        roots = flattened(self._counts[:, 1:5]).reshape(len(self._counts), -1, 10, 10)
        differences = roots[..., _ROWS, _COLUMNS] - roots[..., _COLUMNS, _ROWS]
        return np.asarray(differences).reshape(len(roots), -1)


def _counted(rows: int, columns: int, y: Array, z: Array) -> Array:
    """Count on two axes. A third axis of one bin ignores its coordinates."""
    y = np.ascontiguousarray(y)
    return flattened(histograms((1, rows, columns), y, y, z))


@kernel()
def _exp_arcsinh_of_turns(angles: Array, steps: Array, soft: np.float32, out: Array) -> None:
    """Take each turn from so many ``steps`` behind to as many ahead, round the closed contour.

    NumPy's logarithm is vectorised, and neither its arcsinh nor Numba's.
    """
    count = angles.shape[2]
    for shape in range(len(angles)):
        for scale, step in enumerate(steps):
            own = angles[shape, scale]
            for first, stop in ((0, step), (step, count - step), (count - step, count)):
                before, after = own[(first - step) % count :], own[(first + step) % count :]
                found = out[shape, scale, first:stop]
                for n in range(len(found)):
                    turn = after[n] - before[n]
                    turn = (turn - np.rint(turn)) / soft
                    found[n] = turn + np.sqrt(turn * turn + np.float32(1))
