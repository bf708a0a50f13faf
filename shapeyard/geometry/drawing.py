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
    for hole in np.flatnonzero(outlines.areas < 0).tolist():
        row, column = outlines.starts[hole] - canvas.origin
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
    rows, columns = points.T
    origin = np.array([rows.min() - 1, columns.min() - 1])
    return Canvas(np.zeros((rows.max() + 2, columns.max() + 2) - origin, bool), origin)


def _paint(canvas: Canvas, points: Array, inside: bool) -> None:
    """Set the inside of a closed chain by the even-odd rule, and the chain itself to true."""
    rows, columns = points[:, 0] - canvas.origin[0], points[:, 1] - canvas.origin[1]
    pixels = rows * canvas.mask.shape[1] + columns
    following = np.concatenate([pixels[1:], pixels[:1]])
    crossings = np.minimum(pixels, following)[rows != np.concatenate([rows[1:], rows[:1]])]
    crossings.sort()
    flat = canvas.mask.ravel()
    _fill(flat, crossings, bool(inside))
    flat[pixels] = True


@kernel()
def _fill(flat: Array, crossings: Array, value: bool) -> None:
    for pair in range(0, len(crossings), 2):
        span = flat[crossings[pair] : crossings[pair + 1]]
        for pixel in range(len(span)):
            span[pixel] = value
