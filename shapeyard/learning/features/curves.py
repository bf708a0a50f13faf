"""Outlines as smooth closed curves of complex points (column + i·row), for a batch of shapes."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Self

import numpy as np

from shapeyard.compiled import kernel
from shapeyard.geometry.chain_code import COMPLEX_STEPS
from shapeyard.geometry.contour import Outlines
from shapeyard.ragged import Array, Ragged

#: Points round the outer contour, at equal distances.
POINTS = 2048
#: Only a shape's largest outlines count, since some features take every pair of their steps.
_MOST_OUTLINES = 256
# About a Gaussian of one pixel, which takes out the staircase of the grid.
_BINOMIAL = np.array([1, 4, 6, 4, 1]) / 16


@dataclass(frozen=True, eq=False)
class Curves:
    """Closed polygons, each with its first point repeated at its end."""

    points: Ragged
    #: For each point, the distance along its polygon.
    distances: Array
    #: The polygons of shape i are ``firsts[i]:firsts[i + 1]``, the outer one first.
    firsts: Array

    @classmethod
    def of(cls, shapes: Sequence[Outlines]) -> Self:
        """Smooth the outlines of some shapes."""
        shapes = [s.take(range(_MOST_OUTLINES)) if len(s) > _MOST_OUTLINES else s for s in shapes]
        codes = Ragged.concatenate([shape.codes for shape in shapes])
        starts = np.concatenate([shape.starts - shape.starts[0] for shape in shapes]) @ (1j, 1)
        sizes = np.maximum(codes.lengths, 1) + 1
        points = Ragged.from_lengths(np.empty(sizes.sum(), np.complex128), sizes)
        pixels = np.empty(sizes.max(), np.complex128)
        _smooth(starts, codes.values, codes.offsets, pixels, points.values, points.offsets)
        return cls._measured(points, np.cumsum([0, *map(len, shapes)]))

    @classmethod
    def through(cls, corners: Array) -> Self:
        """Make a shape of one polygon from each row of corners."""
        closed = np.concatenate([corners, corners[:, :1]], axis=1)
        points = Ragged(closed.ravel(), np.arange(len(closed) + 1) * closed.shape[1])
        return cls._measured(points, np.arange(len(closed) + 1))

    @classmethod
    def _measured(cls, points: Ragged, firsts: Array) -> Self:
        distances = np.empty(len(points.values))
        _measure(points.values, points.offsets, distances)
        return cls(points, distances, firsts)

    @property
    def lengths(self) -> Array:
        return np.asarray(self.distances[self.points.offsets[1:] - 1])

    def sampled(self, counts: Array, averaged: int = 1) -> Ragged:
        """Return each polygon's count of equally spaced points, each the mean of finer ones."""
        samples = Ragged.from_lengths(np.empty(counts.sum(), np.complex128), counts)
        points, offsets = self.points.values, self.points.offsets
        _sample(points, self.distances, offsets, averaged, samples.values, samples.offsets)
        return samples

    def outer(self, count: int) -> Array:
        """Return (shapes, count) equally spaced points on the outer polygons."""
        counts = np.zeros(len(self.points), np.int64)
        counts[self.firsts[:-1]] = count
        return self.sampled(counts).values.reshape(-1, count)


class Contours:
    """The shapes' outer curves, centred and scaled to a mean square radius of 1."""

    def __init__(self, curves: Curves) -> None:
        outer = curves.outer(POINTS)
        outer = (outer - outer.mean(axis=1, keepdims=True)).astype(np.complex64)
        sizes = np.sqrt(np.square(outer.view(np.float32)).sum(axis=1) / POINTS).clip(0.1)
        self.lengths = np.maximum(curves.lengths[curves.firsts[:-1]] / sizes, 0.1)
        self._spectra = np.fft.fft(outer, norm="forward") * (1 / sizes[:, None])

    def points(self, scales: tuple[float, ...], count: int) -> Array:
        """Return (shapes, scales, count) points, under Gaussians of these shares of a perimeter."""
        return self._filtered(_filters(scales, count)[0])

    def angles(self, scales: tuple[float, ...], count: int) -> Array:
        """Return the direction of the curve at each of the `points`, in turns."""
        return turns(self._filtered(_filters(scales, count)[1]))

    def _filtered(self, filters: Array) -> Array:
        half = filters.shape[1] // 2
        spectra = np.concatenate([self._spectra[:, :half], self._spectra[:, -half:]], axis=1)
        filtered = spectra[:, None] * filters
        return np.asarray(np.fft.ifft(filtered, out=filtered))


def turns(vectors: Array) -> Array:
    """The angles of complex numbers, with a whole turn as 1, to within 2e-6."""
    angles = np.empty(vectors.shape, np.float32)
    _turns(np.ascontiguousarray(vectors, np.complex64).ravel().view(np.float32), angles.ravel())
    return angles


def ahead(values: Array, steps: Sequence[int]) -> Array:
    """Move each row of (shapes, rows, n) values back round the curve by its own steps."""
    moved = np.empty_like(values)
    for row, step in enumerate(steps):
        moved[:, row, :-step], moved[:, row, -step:] = values[:, row, step:], values[:, row, :step]
    return moved


@cache
def _filters(scales: tuple[float, ...], count: int) -> Array:
    cycles = np.fft.fftfreq(count, 1 / count)
    gaussians = np.exp(-2 * (np.pi * cycles * np.array(scales)[:, None]) ** 2) * count
    gaussians[gaussians < 1e-12 * POINTS] = 0  # Denormal numbers are slow.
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
def _smooth(
    starts: Array, codes: Array, offsets: Array, pixels: Array, points: Array, places: Array
) -> None:
    for outline in range(len(starts)):
        count, pixels[0] = places[outline + 1] - places[outline] - 1, starts[outline]
        for n in range(count - 1):
            pixels[n + 1] = pixels[n] + COMPLEX_STEPS[codes[offsets[outline] + n]]
        for n in range(count + 1):
            x = y = 0.0
            for k in range(len(_BINOMIAL)):
                at = n + k - len(_BINOMIAL) // 2
                pixel = pixels[np.uint64(at if 0 <= at < count else at % count)]
                x, y = x + _BINOMIAL[k] * pixel.real, y + _BINOMIAL[k] * pixel.imag
            points[places[outline] + n] = complex(x, y)


@kernel()
def _measure(points: Array, offsets: Array, distances: Array) -> None:
    for polygon in range(len(offsets) - 1):
        distance = distances[offsets[polygon]] = 0.0
        for n in range(offsets[polygon] + 1, offsets[polygon + 1]):
            step = points[n] - points[n - 1]
            distance = distances[n] = distance + math.sqrt(step.real**2 + step.imag**2)


@kernel()
def _sample(
    points: Array, distances: Array, offsets: Array, averaged: int, samples: Array, places: Array
) -> None:
    one = np.uint64(1)
    for polygon in range(len(offsets) - 1):
        edge, last = np.uint64(offsets[polygon]), np.uint64(offsets[polygon + 1] - 1)
        count = places[polygon + 1] - places[polygon]
        spacing = distances[last] / max(count * averaged, 1)
        for n in range(count):
            x = y = 0.0
            for fine in range(n * averaged, (n + 1) * averaged):
                while edge + one < last and distances[edge + one] <= fine * spacing:
                    edge += one
                length = max(distances[edge + one] - distances[edge], 1e-30)
                part, step = (fine * spacing - distances[edge]) / length, points[edge + one]
                x += points[edge].real + (step.real - points[edge].real) * part
                y += points[edge].imag + (step.imag - points[edge].imag) * part
            samples[places[polygon] + n] = complex(x * (1 / averaged), y * (1 / averaged))
