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


class Thicknesses:
    """At each point of each outer contour, the inscribed disc and the ray straight inwards."""

    def __init__(self, contours: Contours) -> None:
        points = contours.points(_SCALES[:1], _POINTS)[:, 0]
        self._angles = contours.angles(_SCALES, _POINTS)
        radians = self._angles[:, 0] * math.tau
        probes = np.stack([points.real, points.imag, np.cos(radians), np.sin(radians)], axis=1)
        found = np.empty((len(points), 3, _POINTS), np.float32)
        found[:, 0], found[:, 1], found[:, 2] = 1e-3, np.inf, np.arange(_POINTS)
        _probe(probes, found)
        bends, depths, hits = found.transpose(1, 0, 2)
        self._discs, self._rays = 0.5 / bends, np.where(depths < np.inf, depths, 0)
        self._hits = hits.astype(np.int64)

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


@kernel()
def _probe(probes: Array, found: Array) -> None:
    """From each point's x, y, cosine and sine, find its sharpest bend, and its ray's depth and hit.

    The inner loop runs over the probing points, so that it vectorises.
    """
    near = np.float32(_NEAR)
    for shape in range(len(probes)):
        own, best = probes[shape], found[shape]
        for other in range(_POINTS):
            x, y = own[0, other], own[1, other]
            next_x, next_y = own[0, (other + 1) % _POINTS], own[1, (other + 1) % _POINTS]
            for point in range(own.shape[1]):
                x0, y0, c, s = own[0, point], own[1, point], own[2, point], own[3, point]
                dx, dy = x - x0, y - y0
                inward, side = dy * c - dx * s, dx * c + dy * s
                next_side = (next_x - x0) * c + (next_y - y0) * s
                # Half the curvature of the tangent disc through the other point.
                best[0, point] = max(best[0, point], inward / (dx * dx + dy * dy + near * near))
                depth, hit = best[1, point], best[2, point]
                nearer = (side * next_side < 0) & (inward > near / np.float32(2)) & (inward < depth)
                best[1, point] = inward if nearer else depth
                best[2, point] = np.float32(other) if nearer else hit
