"""Features of how thick a shape is, which bending a limb hardly changes."""

import math

import numpy as np

from shapeyard.compiled import kernel
from shapeyard.learning.features.curves import Contours, ahead
from shapeyard.learning.features.histogram import flattened, folded, histograms
from shapeyard.ragged import Array

_POINTS = 256
_STEPS = (4, 10, 24, 50)
_SCALES = (1 / 400, *(step / _POINTS / 6 for step in _STEPS))
# In units of the shape's size: keeps a point's next neighbours from counting as the far side.
_NEAR = 0.02
_FLATTEST_BEND = 1e-3
_NO_HIT = 2**31 - 1


class Thicknesses:
    """At each point of each outer contour, the inscribed disc and the ray straight inwards."""

    def __init__(self, contours: Contours) -> None:
        points = contours.points(_SCALES[:1], _POINTS)[:, 0]
        self._angles = contours.angles(_SCALES, _POINTS)
        radians = self._angles[:, 0] * math.tau
        closed = np.concatenate([points, points[:, :1]], axis=1)
        self._discs, self._rays = np.empty((2, *points.shape), np.float32)
        self._hits = np.empty(points.shape, np.int64)
        x, y, cosines, sines = (
            closed.real.copy(),
            closed.imag.copy(),
            np.cos(radians),
            np.sin(radians),
        )
        _probe(x, y, cosines, sines, self._discs, self._rays, self._hits)

    def along_contour(self) -> Array:
        """Count the discs at both ends of a stretch, and the turn between them."""
        widths = np.sqrt(self._discs)[:, None].repeat(len(_STEPS), axis=1)
        turn = ahead(self._angles[:, 1:], _STEPS) - self._angles[:, 1:]
        return flattened(folded(histograms((-10, 7, 7), turn, widths, ahead(widths, _STEPS))))

    def across(self) -> Array:
        """Count how far off the other side is, how parallel, and how far round the contour."""
        angles = self._angles[:, 0]
        tilt = np.take_along_axis(angles, self._hits, axis=1) - angles - 0.5
        apart = (self._hits - np.arange(_POINTS)) / _POINTS
        tilt, apart = np.abs(tilt - np.rint(tilt)), np.abs(apart - np.rint(apart))
        return flattened(histograms((12, 6, 7), *np.sqrt([self._rays / 2.8, 4 * tilt, 2 * apart])))


@kernel(fastmath={"contract"})
def _probe(
    x: Array, y: Array, cosines: Array, sines: Array, discs: Array, rays: Array, hits: Array
) -> None:
    """Find each point's disc, and its ray's length and hit. ``x`` and ``y`` close the contour.

    Positive floats order as their bits do, and a search among integers vectorises. The number of
    the point that is hit takes the place of a depth's last digits.
    """
    near, number = np.float32(_NEAR), np.int32(_POINTS - 1)
    for shape in range(len(x)):
        for point in range(_POINTS):
            x0, y0, c, s = (
                x[shape, point],
                y[shape, point],
                cosines[shape, point],
                sines[shape, point],
            )
            sharpest, nearest = np.float32(_FLATTEST_BEND).view(np.int32), np.int32(_NO_HIT)
            for other in range(cosines.shape[1]):
                dx, dy = x[shape, other] - x0, y[shape, other] - y0
                inward, side = dy * c - dx * s, dx * c + dy * s
                next_side = (x[shape, other + 1] - x0) * c + (y[shape, other + 1] - y0) * s
                # Half the curvature of the tangent disc through the other point.
                bend = np.float32(inward / (dx * dx + dy * dy + near * near))
                sharpest = max(sharpest, bend.view(np.int32))
                misses = (side * next_side >= 0) | (inward <= near / np.float32(2))
                depth = np.float32(inward).view(np.int32) & (_NO_HIT ^ number) | other
                nearest = min(nearest, np.int32(depth | _NO_HIT * misses))
            hit = hits[shape, point] = point if nearest == _NO_HIT else nearest & number
            discs[shape, point] = 0.5 / np.int32(sharpest).view(np.float32)
            rays[shape, point] = (y[shape, hit] - y0) * c - (x[shape, hit] - x0) * s
