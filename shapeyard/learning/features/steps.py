"""Outlines as equal steps, whatever their place and size."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from shapeyard.compiled import kernel
from shapeyard.learning.features.curves import Curve
from shapeyard.ragged import Array

_BEARINGS = np.exp(2j * np.pi * np.arange(64) / 64)
# Averaging so many samples to a corner keeps fine teeth from aliasing.
_AVERAGED = 4
# A line has no area to measure, and nothing is stretched more than tenfold.
_LEAST_AREA, _FLATTEST = 1e-3, 0.98


@dataclass(frozen=True, eq=False)
class Steps:
    """The edges of closed polygons, centred and scaled to a mean square radius of 1."""

    middles: Array
    vectors: Array
    #: Each step's share of the whole length.
    shares: Array

    @classmethod
    def along(cls, curves: list[Curve], count: int) -> Self:
        """About ``count`` steps round all the curves."""
        total = max(sum(curve.length for curve in curves), 1e-9)
        counts = [max(3, round(count * curve.length / total)) for curve in curves]
        return cls.around(
            [c.sampled(each, _AVERAGED) for c, each in zip(curves, counts, strict=True)]
        )

    @classmethod
    def of_hull(cls, curve: Curve, count: int) -> Self:
        corners = np.empty(len(_BEARINGS) + 1, np.complex128)
        _outermost(curve.sampled(256), np.full(len(_BEARINGS), -np.inf), corners)
        return cls.around([Curve.along(corners).sampled(count)])

    @classmethod
    def around(cls, polygons: list[Array]) -> Self:
        edges, start = np.empty((2, sum(map(len, polygons))), np.complex128), 0
        for corners in polygons:
            _edges(corners, start, edges)
            start += len(corners)
        return cls._normalised(edges)

    def rounded(self) -> Self:
        """Stretched until the area spreads alike in every direction, which undoes a tilted view."""
        edges = np.empty((2, len(self.shares)), np.complex128)
        return self._normalised(edges) if _stretch(self.middles, self.vectors, edges) else self

    @classmethod
    def _normalised(cls, edges: Array) -> Self:
        scaled, shares = np.empty(edges.shape, np.complex64), np.empty(edges.shape[1], np.float32)
        _normalise(edges[0], edges[1], scaled, shares)
        return cls(scaled[0], scaled[1], shares)


@kernel()
def _outermost(points: Array, reaches: Array, corners: Array) -> None:
    """The farthest point in each bearing, and the first of them again."""
    for point in points:
        for k in range(len(reaches)):
            reach = point.real * _BEARINGS[k].real + point.imag * _BEARINGS[k].imag
            if reach > reaches[k]:
                reaches[k], corners[k] = reach, point
    corners[-1] = corners[0]


@kernel()
def _edges(corners: Array, start: int, edges: Array) -> None:
    for n in range(len(corners)):
        here, ahead = corners[n], corners[n + 1 - len(corners)]
        edges[0, start + n], edges[1, start + n] = (here + ahead) * 0.5, ahead - here


@kernel()
def _normalise(middles: Array, vectors: Array, scaled: Array, shares: Array) -> None:
    total, centre, spread = 0.0, 0j, 0.0
    for n in range(len(shares)):
        shares[n] = math.sqrt(_square(vectors[n])) + 1e-12
        total, centre = total + shares[n], centre + shares[n] * middles[n]
    centre *= 1 / total
    for n in range(len(shares)):
        shares[n] /= total
        spread += shares[n] * _square(middles[n] - centre)
    factor = 1 / (math.sqrt(spread) + 1e-6)
    for n in range(len(shares)):
        scaled[0, n], scaled[1, n] = (middles[n] - centre) * factor, vectors[n] * factor


@kernel()
def _stretch(middles: Array, vectors: Array, edges: Array) -> bool:
    """The area's moments come from the triangles between the centre and each step."""
    total, centre, spread, stretch = 0.0, 0j, 0.0, 0j
    for n in range(len(middles)):
        z = complex(middles[n])
        area = (z.conjugate() * vectors[n]).imag
        total, centre = total + area, centre + area * z
        spread, stretch = spread + area * _square(z), stretch + area * z * z
    if abs(total) < _LEAST_AREA:
        return False
    centre *= 2 / 3 / total
    spread, stretch = spread / 2 / total - _square(centre), stretch * (0.5 / total) - centre**2
    ratio = stretch * (_FLATTEST / max(spread, abs(stretch), 1e-9))
    shear = ratio * (-1 / (1 + math.sqrt(1 - _square(ratio))))
    for n in range(len(middles)):
        edges[0, n] = middles[n] + shear * middles[n].conjugate()
        edges[1, n] = vectors[n] + shear * vectors[n].conjugate()
    return True


@kernel()
def _square(z: complex) -> float:
    return z.real * z.real + z.imag * z.imag
