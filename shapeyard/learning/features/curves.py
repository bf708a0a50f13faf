"""Outlines as smooth closed curves of complex points (column + i·row)."""

import math
from dataclasses import dataclass
from functools import cache
from typing import Self

import numpy as np

from shapeyard.compiled import kernel
from shapeyard.geometry.contour import Outlines
from shapeyard.ragged import Array

#: Points round the outer contour, at equal distances.
POINTS = 2048
# About a Gaussian of one pixel, which takes out the staircase of the grid.
_BINOMIAL = np.array([1, 4, 6, 4, 1]) / 16
_BEARINGS = np.exp(-2j * np.pi * np.arange(64) / 64)[:, None]
# A line has no area to measure, and nothing is stretched more than tenfold.
_LEAST_AREA, _FLATTEST = 1e-3, 0.98


@dataclass(frozen=True, eq=False)
class Curve:
    """A closed polygon, its first point repeated at its end, and the distance along it."""

    points: Array
    distances: Array

    @classmethod
    def through(cls, pixels: Array) -> Self:
        ring = np.take(
            pixels[:, 1] + 1j * pixels[:, 0], np.arange(-2, len(pixels) + 3), mode="wrap"
        )
        points = np.convolve(ring, _BINOMIAL, "valid")
        return cls.along(points)

    @classmethod
    def along(cls, points: Array) -> Self:
        return cls(points, np.concatenate([[0], np.cumsum(np.abs(points[1:] - points[:-1]))]))

    @property
    def length(self) -> float:
        return float(self.distances[-1])

    def sampled(self, count: int) -> Array:
        places = np.arange(count) * (self.length / count)
        return np.asarray(np.interp(places, self.distances, self.points))


@dataclass(frozen=True, eq=False)
class Steps:
    """The edges of closed polygons, centred and scaled to a mean square radius of 1."""

    middles: Array
    vectors: Array
    #: Each step's share of the whole length.
    shares: Array

    @classmethod
    def around(cls, polygons: list[Array]) -> Self:
        starts = np.concatenate(polygons)
        ends = np.concatenate([part for each in polygons for part in (each[1:], each[:1])])
        return cls._normalised((starts + ends) / 2, ends - starts)

    def rounded(self) -> Self:
        """Stretched until the area spreads alike in every direction, which undoes a tilted view."""
        z, v = self.middles, self.vectors
        # The area's moments, from the triangles between the centre and each step.
        areas = (z.conj() * v).imag
        total = float(areas.sum())
        if abs(total) < _LEAST_AREA:
            return self
        weighted = areas * z / total
        centre = complex(weighted.sum()) * 2 / 3
        spread = float(np.vdot(z, weighted).real) / 2 - abs(centre) ** 2
        stretch = complex(weighted @ z) / 2 - centre**2
        ratio = stretch * _FLATTEST / max(spread, abs(stretch), 1e-9)
        shear = -ratio / (1 + math.sqrt(1 - abs(ratio) ** 2))
        return self._normalised(z + shear * z.conj(), v + shear * v.conj())

    @classmethod
    def _normalised(cls, middles: Array, vectors: Array) -> Self:
        shares = np.abs(vectors) + 1e-12
        shares /= shares.sum()
        middles = middles - middles @ shares
        size = np.sqrt(np.abs(middles) ** 2 @ shares) + 1e-6
        return cls(
            (middles / size).astype(np.complex64),
            (vectors / size).astype(np.complex64),
            shares.astype(np.float32),
        )


class Contour:
    """A shape's curves, centred and scaled so that the outer one has a mean square radius of 1."""

    def __init__(self, outlines: Outlines) -> None:
        origin = outlines.starts[0]
        self.curves = [Curve.through(outlines.points(k) - origin) for k in range(len(outlines))]
        outer = self.curves[0].sampled(POINTS)
        outer -= outer.mean()
        size = max(float(np.sqrt(np.vdot(outer, outer).real / POINTS)), 0.1)
        self.length = max(self.curves[0].length / size, 0.1)
        self._spectrum = np.fft.fft((outer / size).astype(np.complex64))

    def smoothed(self, scales: tuple[float, ...], count: int) -> tuple[Array, Array]:
        """(scales, count) points and tangent angles in turns, under Gaussians of these widths.

        A scale is a share of the perimeter.
        """
        half = count // 2
        spectrum = np.concatenate([self._spectrum[:half], self._spectrum[-half:]])
        points, tangents = np.fft.ifft(spectrum * _filters(scales, count))
        return points, turns(tangents)

    def steps(self, count: int) -> Steps:
        """About ``count`` equal steps round all the outlines."""
        total = max(sum(curve.length for curve in self.curves), 1e-9)
        counts = [max(3, round(count * curve.length / total)) for curve in self.curves]
        # Averaging four samples to a corner keeps fine teeth from aliasing.
        fine = (curve.sampled(4 * each) for curve, each in zip(self.curves, counts, strict=True))
        return Steps.around([points.reshape(-1, 4).sum(axis=1) for points in fine])

    def hull(self, count: int) -> Steps:
        """Equal steps round the convex hull."""
        points = self.curves[0].sampled(256)
        corners = points[(_BEARINGS * points).real.argmax(axis=1)]
        return Steps.around([Curve.along(np.append(corners, corners[0])).sampled(count)])


def turns(vectors: Array) -> Array:
    """The angles of complex numbers, with a whole turn as 1, to within 2e-6."""
    angles = np.empty(vectors.shape, np.float32)
    _turns(np.ascontiguousarray(vectors, np.complex64).ravel().view(np.float32), angles.ravel())
    return angles


def ahead(values: Array, steps: tuple[int, ...]) -> Array:
    """Each row of ``values`` moved back by its own number of steps, round the curve."""
    return np.asarray(values.take(_shifts(steps, values.shape[1])))


@cache
def _shifts(steps: tuple[int, ...], count: int) -> Array:
    rows = np.arange(len(steps))[:, None] * count
    return np.asarray(rows + (np.arange(count) + np.array(steps)[:, None]) % count)


@cache
def _filters(scales: tuple[float, ...], count: int) -> Array:
    cycles = np.fft.fftfreq(count, 1 / count)
    gaussians = np.exp(-2 * (np.pi * cycles * np.array(scales)[:, None]) ** 2) * count / POINTS
    gaussians[gaussians < 1e-12] = 0  # Denormal numbers are slow.
    return np.array([gaussians, gaussians * 1j * cycles], np.complex64)


@kernel()
def _turns(pairs: Array, angles: Array) -> None:
    """A minimax polynomial, which vectorises, unlike NumPy's arctangent."""
    single = np.float32
    for i in range(len(angles)):
        x, y = pairs[2 * i], pairs[2 * i + 1]
        ratio = min(abs(x), abs(y)) / max(abs(x), abs(y), single(1e-30))
        square, series = ratio * ratio, single(0.0208351)
        for coefficient in (-0.0851330, 0.1801410, -0.3302995, 0.9998660):
            series = series * square + single(coefficient)
        angle = series * ratio * single(0.5 / np.pi)
        angle = single(0.25) - angle if abs(y) > abs(x) else angle
        angle = single(0.5) - angle if x < 0 else angle
        angles[i] = -angle if y < 0 else angle
