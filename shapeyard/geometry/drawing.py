"""From outlines back to masks."""

from dataclasses import dataclass

import numpy as np

from shapeyard.compiled import kernel
from shapeyard.geometry.chain_code import walk
from shapeyard.geometry.contour import Outlines
from shapeyard.ragged import Array


@dataclass(frozen=True, eq=False)
class Canvas:
    """A mask cropped to its shape, with one pixel of background all round."""

    mask: Array
    #: Where ``mask[0, 0]`` lies in the original image.
    origin: Array

    def flat(self, points: Array) -> Array:
        """Return the indices into the flattened mask of (n, 2) points of the image."""
        pixels = np.empty(len(points), np.int64)
        _flatten(points, self.origin, self.mask.shape[1], pixels)
        return pixels

    def points(self, pixels: Array) -> Array:
        """Return the (n, 2) points of the image at some indices into the flattened mask."""
        points = np.empty((len(pixels), 2), np.int64)
        _unflatten(pixels, self.origin, self.mask.shape[1], points)
        return points


def draw(outlines: Outlines) -> Canvas:
    """Return the mask that the outlines were traced from, less its specks and pinholes."""
    chains = [outlines.points(outline) for outline in range(len(outlines))]
    canvas = _blank(np.concatenate(chains))
    for points, area in zip(chains, outlines.areas, strict=True):
        _paint(canvas, points, inside=area > 0)
    return canvas


def draw_body(outlines: Outlines) -> tuple[Canvas, list[Array]]:
    """Return the largest component alone, and its outlines' pixels, the outer one first."""
    chains = [outlines.points(0)]
    canvas = _blank(chains[0])
    _paint(canvas, chains[0], inside=True)
    for hole in (outlines.areas < 0).nonzero()[0].tolist():
        row, column = (outlines.starts[hole] - canvas.origin).tolist()
        height, width = canvas.mask.shape
        if 0 <= row < height and 0 <= column < width and canvas.mask[row, column]:
            chains.append(outlines.points(hole))
            _paint(canvas, chains[-1], inside=False)
    return canvas, chains


def draw_chain_code(code: Array) -> Array:
    """Return a boolean mask of a chain and its inside. A straight line closes an open chain.

    >>> draw_chain_code(np.array([7, 5, 3, 1])).astype(int)[1:-1, 1:-1].tolist()
    [[0, 1, 0], [1, 1, 1], [0, 1, 0]]
    """
    points = walk(code)
    gap = int(np.abs(points[-1]).max())
    closing = np.rint(np.linspace(points[-1], points[0], gap + 1)[1:]).astype(np.int32)
    points = np.vstack([points, closing])
    canvas = _blank(points)
    _paint(canvas, points, inside=True)
    return canvas.mask


def _blank(points: Array) -> Canvas:
    top, left, bottom, right = _bounds(points)
    mask = np.zeros((bottom - top + 3, right - left + 3), bool)
    return Canvas(mask, np.array([top - 1, left - 1], np.int32))


def _paint(canvas: Canvas, points: Array, inside: bool) -> None:
    """Set the inside of a closed chain by the even-odd rule, and the chain itself to true."""
    pixels, crossings = canvas.flat(points), np.empty(len(points), np.int64)
    crossings = crossings[: _list_crossings(points, pixels, crossings)]
    crossings.sort()
    _fill(canvas.mask.ravel(), crossings, bool(inside), pixels)


@kernel()
def _bounds(points: Array) -> tuple[int, int, int, int]:
    top = bottom = points[0, 0]
    left = right = points[0, 1]
    for n in range(len(points)):
        top, bottom = min(top, points[n, 0]), max(bottom, points[n, 0])
        left, right = min(left, points[n, 1]), max(right, points[n, 1])
    return top, left, bottom, right


@kernel()
def _flatten(points: Array, origin: Array, width: int, pixels: Array) -> None:
    for n in range(len(points)):
        pixels[n] = (points[n, 0] - origin[0]) * width + points[n, 1] - origin[1]


@kernel()
def _unflatten(pixels: Array, origin: Array, width: int, points: Array) -> None:
    for n in range(len(pixels)):
        points[n, 0], points[n, 1] = origin[0] + pixels[n] // width, origin[1] + pixels[n] % width


@kernel()
def _list_crossings(points: Array, pixels: Array, crossings: Array) -> int:
    """List the upper pixel of each step that changes its row."""
    count = 0
    for n in range(len(points)):
        crossings[count] = min(pixels[n - 1], pixels[n])
        count += points[n - 1, 0] != points[n, 0]
    return count


@kernel()
def _fill(flat: Array, crossings: Array, value: bool, chain: Array) -> None:
    for pair in range(0, len(crossings), 2):
        span = flat[crossings[pair] : crossings[pair + 1]]
        for pixel in range(len(span)):
            span[pixel] = value
    for n in range(len(chain)):
        flat[chain[n]] = True
