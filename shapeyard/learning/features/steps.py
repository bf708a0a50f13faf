"""Outlines as equal steps, whatever their place and size."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from shapeyard.compiled import kernel
from shapeyard.learning.features.curves import Curves
from shapeyard.ragged import Array, Ragged

_BEARINGS = np.exp(2j * np.pi * np.arange(64) / 64)
_COSINES, _SINES = _BEARINGS.real.copy(), _BEARINGS.imag.copy()
# Averaging so many samples to a corner keeps fine teeth from aliasing.
_AVERAGED = 4
# A line has no area to measure, and nothing is stretched more than tenfold.
_LEAST_AREA, _FLATTEST = 1e-3, 0.98


@dataclass(frozen=True, eq=False)
class Steps:
    """The edges of some shapes' polygons, centred and scaled to a mean square radius of 1."""

    middles: Array
    vectors: Array
    #: Each step's share of its shape's whole length.
    shares: Array
    #: The steps of shape i are ``offsets[i]:offsets[i + 1]``.
    offsets: Array

    @classmethod
    def along(cls, curves: Curves, count: int) -> Self:
        """Take about ``count`` steps round all the curves of each shape."""
        lengths = curves.lengths
        totals = np.add.reduceat(lengths, curves.firsts[:-1]).repeat(np.diff(curves.firsts))
        counts = np.rint(count * lengths / np.maximum(totals, 1e-9)).astype(np.int64)
        corners = curves.sampled(np.maximum(counts, 3), _AVERAGED)
        return cls._around(corners, corners.offsets[curves.firsts])

    @classmethod
    def of_hulls(cls, curves: Curves, count: int) -> Self:
        """Take ``count`` steps round the convex hull of each shape's outer curve."""
        points = curves.outer(256)
        outermost = np.empty((len(points), len(_BEARINGS)), np.int64)
        _outermost(points, np.full(outermost.shape, -np.inf), outermost)
        hulls = Curves.through(np.take_along_axis(points, outermost, axis=1))
        corners = hulls.sampled(np.full(len(points), count))
        return cls._around(corners, corners.offsets)

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def sums(self, values: Array) -> Array:
        """Add up a value of each step over each shape."""
        return np.add.reduceat(values, self.offsets[:-1])

    def rounded(self) -> Self:
        """Stretch each area until it spreads alike in every direction, which undoes a tilt."""
        edges = np.empty((2, len(self.shares)), np.complex128)
        _stretch(self.middles, self.vectors, self.offsets, edges)
        return self._normalised(edges, self.offsets)

    @classmethod
    def _around(cls, corners: Ragged, offsets: Array) -> Self:
        edges = np.empty((2, len(corners.values)), np.complex128)
        _edges(corners.values, corners.offsets, edges)
        return cls._normalised(edges, offsets)

    @classmethod
    def _normalised(cls, edges: Array, offsets: Array) -> Self:
        scaled, shares = np.empty(edges.shape, np.complex64), np.empty(edges.shape[1], np.float32)
        _normalise(edges[0], edges[1], offsets, scaled, shares)
        return cls(scaled[0], scaled[1], shares, offsets)


@kernel()
def _outermost(points: Array, reaches: Array, outermost: Array) -> None:
    """Find each shape's farthest point in each bearing."""
    for shape in range(len(points)):
        for n in range(points.shape[1]):
            x, y = points[shape, n].real, points[shape, n].imag
            for k in range(reaches.shape[1]):
                reach, farthest = x * _COSINES[k] + y * _SINES[k], outermost[shape, k]
                outermost[shape, k] = n if reach > reaches[shape, k] else farthest
                reaches[shape, k] = max(reach, reaches[shape, k])


@kernel()
def _edges(corners: Array, offsets: Array, edges: Array) -> None:
    for polygon in range(len(offsets) - 1):
        first, stop = offsets[polygon], offsets[polygon + 1]
        for n in range(first, stop):
            here, ahead = corners[n], corners[n + 1 if n + 1 < stop else first]
            edges[0, n], edges[1, n] = (here + ahead) * 0.5, ahead - here


@kernel()
def _normalise(
    middles: Array, vectors: Array, offsets: Array, scaled: Array, shares: Array
) -> None:
    for shape in range(len(offsets) - 1):
        first, stop = np.uint64(offsets[shape]), np.uint64(offsets[shape + 1])
        total, centre, spread = 0.0, 0j, 0.0
        for n in range(first, stop):
            shares[n] = math.sqrt(_square(vectors[n])) + 1e-12
            total, centre = total + shares[n], centre + shares[n] * middles[n]
        centre *= 1 / total
        for n in range(first, stop):
            shares[n] /= total
            spread += shares[n] * _square(middles[n] - centre)
        factor = 1 / (math.sqrt(spread) + 1e-6)
        for n in range(first, stop):
            scaled[0, n], scaled[1, n] = (middles[n] - centre) * factor, vectors[n] * factor


@kernel()
def _stretch(middles: Array, vectors: Array, offsets: Array, edges: Array) -> None:
    """The area's moments come from the triangles between the centre and each step."""
    for shape in range(len(offsets) - 1):
        first, stop = np.uint64(offsets[shape]), np.uint64(offsets[shape + 1])
        total, centre, spread, stretch, shear = 0.0, 0j, 0.0, 0j, 0j
        for n in range(first, stop):
            z = complex(middles[n])
            area = (z.conjugate() * vectors[n]).imag
            total, centre = total + area, centre + area * z
            spread, stretch = spread + area * _square(z), stretch + area * z * z
        if abs(total) >= _LEAST_AREA:
            centre *= 2 / 3 / total
            spread = spread / 2 / total - _square(centre)
            stretch = stretch * (0.5 / total) - centre * centre
            ratio = stretch * (_FLATTEST / max(spread, abs(stretch), 1e-9))
            shear = ratio * (-1 / (1 + math.sqrt(1 - _square(ratio))))
        for n in range(first, stop):
            edges[0, n] = middles[n] + shear * middles[n].conjugate()
            edges[1, n] = vectors[n] + shear * vectors[n].conjugate()


@kernel()
def _square(z: complex) -> float:
    return z.real * z.real + z.imag * z.imag
