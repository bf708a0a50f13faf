"""Shapes as small SVG paths. A sketch's size is bounded, whatever the shape."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from shapeyard.geometry.contour import Outlines
from shapeyard.geometry.evolution import evolve
from shapeyard.geometry.skeleton import pruned_skeleton
from shapeyard.learning.descriptors import Drawings
from shapeyard.parameters import Extraction
from shapeyard.ragged import Array
from shapeyard.report.text import shape_name, shown
from shapeyard.storage.names import Names

#: Coordinates are whole numbers in a square of this side.
SIDE = 300
_MAX_OUTLINES = 30
_VERTICES = 150
_MAX_POINTS_SIMPLIFIED = 1000
_SKELETON_CELL = 8


@dataclass(frozen=True)
class Frame:
    """Fits (row, column) points into the square."""

    centre: Array
    scale: float
    #: Of the box round the points, in their own units.
    area: float

    @classmethod
    def around(cls, points: Array, margin: float = 0.0) -> Self:
        low, high = (np.array([f(axis) for axis in points.T]) for f in (np.min, np.max))
        sides = high - low + margin
        return cls((low + high) / 2, SIDE / (sides.max() or 1.0), float(sides.prod()))

    def place(self, points: Array) -> Array:
        """As (x, y) in the square."""
        placed: Array = np.rint((points - self.centre) * self.scale + SIDE / 2).astype(int)
        return placed[:, ::-1]

    def path(self, lines: Iterable[Array], closed: bool = False) -> str:
        parts = []
        for line in lines:
            steps = self.place(line)
            steps[1:] -= steps[:-1].copy()
            x, y, *rest = steps.ravel().tolist()
            moves = " ".join(map(str, rest or (0, 0))).replace(" -", "-")
            parts.append(f"M{x} {y}l{moves}{'z' * closed}")
        return "".join(parts)


@dataclass(frozen=True)
class Sketch:
    name: str
    label: str
    outline: str
    frame: Frame
    skeleton: str = ""

    @property
    def pen(self) -> float:
        """Outlines run through the centres of pixels, so they are drawn one pixel wide."""
        return round(max(self.frame.scale, 1.0), 1)


class Sketchbook:
    """The sketches of a table's rows, each made once."""

    def __init__(self, names: Names, drawings: Drawings) -> None:
        self._names, self._drawings = names, drawings
        self._made: dict[int, Sketch] = {}

    def __getitem__(self, row: int) -> Sketch:
        if row not in self._made:
            names, chains = self._names, _simplified(self._drawings.outlines(row))
            frame = Frame.around(np.concatenate(chains), margin=1)
            name = shape_name(names.source[row], names.item[row])
            outline = frame.path(chains, closed=True)
            self._made[row] = Sketch(name, shown(names.label[row]), outline, frame)
        return self._made[row]

    def with_skeleton(self, row: int, extraction: Extraction) -> Sketch:
        sketch = self[row]
        skeleton = pruned_skeleton(self._drawings.outlines(row), extraction.vertices)
        return replace(
            sketch, skeleton=_strokes(sketch.frame.place(skeleton.points), skeleton.links)
        )


def _strokes(points: Array, links: Array) -> str:
    """The pixels in each cell of a grid become one point, joined where any of them were."""
    keys = (points // _SKELETON_CELL) @ (SIDE, 1)
    _, cells, sizes = np.unique(keys, return_inverse=True, return_counts=True)
    centres = np.column_stack([np.bincount(cells, axis) // sizes for axis in points.T]).astype(int)
    pixels, directions = np.nonzero(links >= 0)
    pairs = np.unique(cells[pixels] * len(sizes) + cells[links[pixels, directions]])
    first, second = np.divmod(pairs, len(sizes))
    starts, stops = centres[first[first < second]], centres[second[first < second]]
    strokes = np.hstack([starts, stops - starts]) if len(starts) else np.append(centres, (0, 0))
    return ("M{} {}l{} {}" * max(len(starts), 1)).format(*strokes.ravel().tolist())


def _simplified(outlines: Outlines) -> list[Array]:
    """The largest outlines, which share the vertices in proportion to their lengths."""
    chains = [outlines.points(each) for each in range(min(len(outlines), _MAX_OUTLINES))]
    total = sum(map(len, chains))
    thinned = [chain[:: len(chain) // _MAX_POINTS_SIMPLIFIED + 1] for chain in chains]
    return [
        points[evolve(points, max(5, _VERTICES * len(chain) // total))]
        for chain, points in zip(chains, thinned, strict=True)
    ]
