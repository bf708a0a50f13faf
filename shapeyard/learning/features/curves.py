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


@dataclass(frozen=True, eq=False)
class Curve:
    """A closed polygon, its first point repeated at its end, and the distance along it."""

    points: Array
    distances: Array

    @classmethod
    def through(cls, pixels: Array) -> Self:
        points = np.empty(len(pixels) + 1, np.complex128)
        _smooth(pixels[:, 1] + 1j * pixels[:, 0], points)
        return cls.along(points)

    @classmethod
    def along(cls, points: Array) -> Self:
        distances = np.empty(len(points))
        _measure(points, distances)
        return cls(points, distances)

    @property
    def length(self) -> float:
        return float(self.distances[-1])

    def sampled(self, count: int, averaged: int = 1) -> Array:
        """Points at equal distances, each the mean of ``averaged`` finer ones."""
        samples = np.empty(count, np.complex128)
        _sample(self.points, self.distances, averaged, samples)
        return samples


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


@kernel()
def _smooth(pixels: Array, points: Array) -> None:
    count = len(pixels)
    for n in range(count + 1):
        point = 0j
        for k in range(len(_BINOMIAL)):
            at = n + k - len(_BINOMIAL) // 2
            point += _BINOMIAL[k] * pixels[at if 0 <= at < count else at % count]
        points[n] = point


@kernel()
def _measure(points: Array, distances: Array) -> None:
    distances[0] = 0
    for n in range(1, len(points)):
        step = points[n] - points[n - 1]
        distances[n] = distances[n - 1] + math.sqrt(step.real**2 + step.imag**2)


@kernel()
def _sample(points: Array, distances: Array, averaged: int, samples: Array) -> None:
    spacing, edge = distances[-1] / (len(samples) * averaged), 0
    for n in range(len(samples)):
        total = 0j
        for fine in range(n * averaged, (n + 1) * averaged):
            while edge < len(points) - 2 and distances[edge + 1] <= fine * spacing:
                edge += 1
            length = max(distances[edge + 1] - distances[edge], 1e-30)
            part = (fine * spacing - distances[edge]) / length
            total += points[edge] + (points[edge + 1] - points[edge]) * part
        samples[n] = total * (1 / averaged)
