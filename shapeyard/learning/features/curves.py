"""Outlines as smooth closed curves of complex points (column + i·row)."""

from dataclasses import dataclass
from functools import cache
from typing import Self

import numpy as np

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
        ring = np.take(
            pixels[:, 1] + 1j * pixels[:, 0], np.arange(-2, len(pixels) + 3), mode="wrap"
        )
        points = np.convolve(ring, _BINOMIAL, "valid")
        return cls(points, np.concatenate([[0], np.cumsum(np.abs(points[1:] - points[:-1]))]))

    @property
    def length(self) -> float:
        return float(self.distances[-1])

    def sampled(self, count: int) -> Array:
        places = np.arange(count) * (self.length / count)
        return np.asarray(np.interp(places, self.distances, self.points))


class Contour:
    """A shape's curves, centred and scaled so that the outer one has a mean square radius of 1."""

    def __init__(self, outlines: Outlines) -> None:
        origin = outlines.starts[0]
        self.curves = [Curve.through(outlines.points(k) - origin) for k in range(len(outlines))]
        outer = self.curves[0].sampled(POINTS)
        outer -= outer.mean()
        #: In pixels.
        self.size = max(float(np.sqrt(np.vdot(outer, outer).real / POINTS)), 0.1)
        self.length = max(self.curves[0].length / self.size, 0.1)
        self._spectrum = np.fft.fft((outer / self.size).astype(np.complex64))

    def smoothed(self, scales: tuple[float, ...], count: int) -> tuple[Array, Array]:
        """(scales, count) points and tangent angles in turns, under Gaussians of these widths.

        A scale is a share of the perimeter.
        """
        half = count // 2
        spectrum = np.concatenate([self._spectrum[:half], self._spectrum[-half:]])
        points, tangents = np.fft.ifft(spectrum * _filters(scales, count))
        return points, turns(tangents)

    def edges(self, count: int) -> tuple[Array, Array]:
        """The middles and the vectors of about ``count`` equal steps round all the outlines."""
        total = max(sum(curve.length for curve in self.curves), 1e-9)
        middles, vectors = [], []
        for curve in self.curves:
            steps = max(3, round(count * curve.length / total))
            fine = curve.sampled(4 * steps)
            corners = fine.reshape(steps, 4).sum(axis=1) / (4 * self.size)
            following = np.concatenate([corners[1:], corners[:1]])
            middles.append((corners + following) / 2)
            vectors.append(following - corners)
        middle, vector = np.concatenate(middles), np.concatenate(vectors)
        lengths = np.abs(vector) + 1e-12
        middle -= middle @ lengths / lengths.sum()
        return middle.astype(np.complex64), vector.astype(np.complex64)


def turns(vectors: Array) -> Array:
    """Angles, with a whole turn as 1."""
    return np.asarray(
        np.arctan2(vectors.imag.copy(), vectors.real.copy()) * np.float32(0.5 / np.pi)
    )


def ahead(values: Array, steps: tuple[int, ...]) -> Array:
    """Each row of ``values`` moved back by its own number of steps, round the curve."""
    return np.asarray(values.ravel()[_shifts(steps, values.shape[1])])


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
