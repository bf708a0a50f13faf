"""Features of how thick a shape is, which bending a limb hardly changes."""

import math

import numpy as np

from shapeyard.compiled import kernel
from shapeyard.learning.features.curves import Contour, ahead
from shapeyard.learning.features.histogram import flattened, folded, histograms
from shapeyard.ragged import Array

_POINTS = 256
_STEPS = (4, 10, 24, 50)
_SCALES = (1 / 400, *(step / _POINTS / 6 for step in _STEPS))
# In units of the shape's size: keeps a point's next neighbours from counting as the far side.
_NEAR = 0.02


class Thickness:
    """At each point of the outer contour, the inscribed disc and the ray straight inwards."""

    def __init__(self, contour: Contour) -> None:
        points, self._angles = contour.smoothed(_SCALES, _POINTS)
        closed, radians = np.append(points[0], points[0, 0]), self._angles[0] * math.tau
        self._discs, self._rays = np.empty((2, _POINTS), np.float32)
        self._hits = np.empty(_POINTS, np.int64)
        x, y, scratch = closed.real.copy(), closed.imag.copy(), np.empty((2, _POINTS), np.float32)
        _probe(x, y, np.cos(radians), np.sin(radians), scratch, self._discs, self._rays, self._hits)

    def along_contour(self) -> Array:
        """Count the discs at both ends of a stretch, and the turn between them."""
        widths, angles = np.tile(np.sqrt(self._discs), (len(_STEPS), 1)), self._angles[1:]
        turn = ahead(angles, _STEPS) - angles
        return flattened(folded(histograms((-10, 7, 7), turn, widths, ahead(widths, _STEPS))))

    def across(self) -> Array:
        """Count how far off the other side is, how parallel, and how far round the contour."""
        tilt = self._angles[0, self._hits] - self._angles[0] - 0.5
        apart = (self._hits - np.arange(_POINTS)) / _POINTS
        tilt, apart = np.abs(tilt - np.rint(tilt)), np.abs(apart - np.rint(apart))
        return flattened(histograms((12, 6, 7), *np.sqrt([self._rays / 2.8, 4 * tilt, 2 * apart])))


@kernel()
def _probe(
    x: Array,
    y: Array,
    cos: Array,
    sin: Array,
    scratch: Array,
    discs: Array,
    rays: Array,
    hits: Array,
) -> None:
    count, near = len(discs), np.float32(_NEAR)
    bends, depths = scratch[0], scratch[1]
    for point in range(count):
        x0, y0, c, s = x[point], y[point], cos[point], sin[point]
        for other in range(count):
            dx, dy = x[other] - x0, y[other] - y0
            inward, side = dy * c - dx * s, dx * c + dy * s
            next_side = (x[other + 1] - x0) * c + (y[other + 1] - y0) * s
            # Half the curvature of the tangent disc through the other point.
            bends[other] = inward / (dx * dx + dy * dy + near * near)
            crosses = (side * next_side < 0) & (inward > near / 2)
            depths[other] = inward if crosses else np.float32(np.inf)
        bend, depth, hit = np.float32(1e-3), np.float32(np.inf), point
        for other in range(count):
            bend = max(bend, bends[other])
            if depths[other] < depth:
                depth, hit = depths[other], other
        discs[point], rays[point], hits[point] = 0.5 / bend, depth if hit != point else 0, hit
