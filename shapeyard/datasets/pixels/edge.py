"""A drawing on a sheet with a thin edge, such as a scanner's or a form's box leaves."""

from typing import NamedTuple

import numpy as np

from shapeyard.datasets.options import Foreground
from shapeyard.datasets.pixels.grid import border, from_each_side, varies
from shapeyard.datasets.pixels.threshold import lighter_side
from shapeyard.errors import UnusableShapeError
from shapeyard.ragged import Array

#: An edge is thinner than this share of the image, and covers that share of its side.
_DEPTH, _COVER = 0.05, 0.9
#: Dust may cover this share of a clean line, and pinholes that share of a plain rectangle.
_DUST, _PINHOLES = 0.01, 0.003


class Drawing(NamedTuple):
    mask: Array
    origin: tuple[int, int]
    foreground: Foreground
    #: Whether the image could as well be a clean mask of a plate with holes.
    doubtful: bool


def drawing_within_edge(planes: list[Array], light: Array) -> Drawing | None:
    """Return what lies on the sheet, if a side has an edge and the drawing has a margin."""
    top, bottom, left, right = depths = [
        _depth(lines, int(_DEPTH * len(lines.T))) for lines in from_each_side(light)
    ]
    if not any(depths):
        return None
    exact = not any(varies(plane[side]) for plane in planes for side in (light, ~light))
    if exact and max(plane.max() for plane in planes) == 1:
        return None  # No scanner writes 0 and 1.
    sheet = np.s_[top : len(light) - bottom, left : len(light.T) - right]
    try:
        # Again, since the edge drew the first split towards itself.
        light = lighter_side([plane[sheet] for plane in planes])
    except UnusableShapeError:
        return None
    lit = np.mean(border(light))
    mask, side = (~light, Foreground.DARK) if lit > 0.5 else (light, Foreground.LIGHT)
    if _DUST < lit < 1 - _DUST or np.count_nonzero(mask) < _PINHOLES * mask.size:
        return None
    return Drawing(mask, (top, left), side, doubtful=exact and all(depths))


def _depth(lines: Array, corner: int) -> int:
    """Return how many of the first lines are an edge. The corners may belong to other edges."""
    band = lines[: int(_DEPTH * len(lines)) + 1, corner : len(lines.T) - corner]
    half = band.shape[1] // 2
    is_light = np.count_nonzero(band[0]) > half
    if is_light == (np.count_nonzero(band[-1]) > half):
        return 0
    covered = np.mean(band == is_light, axis=1)
    clean = np.flatnonzero(covered <= _DUST)
    if covered[0] < _COVER or not clean.size:
        return 0
    # A little more, for the blur of the edge.
    return int(clean[0]) + min(2, len(band) // 4)
