"""A shape's feature vector, block by block."""

import math
from collections.abc import Callable, Sequence
from enum import Enum, auto
from typing import NamedTuple

import numpy as np

from shapeyard.geometry.contour import Outlines
from shapeyard.geometry.lazy import lazy
from shapeyard.learning.copies import signature
from shapeyard.learning.features import layout, proportions
from shapeyard.learning.features.body import Thickness
from shapeyard.learning.features.curves import Contour
from shapeyard.learning.features.mending import mended
from shapeyard.learning.features.outline import Arcs, Margin
from shapeyard.learning.features.steps import Steps
from shapeyard.ragged import Array


class Aspect(Enum):
    """What a block tells apart. Only the last two change with a shape's size."""

    INVARIANT = auto()
    HANDED = auto()
    UPRIGHT = auto()
    #: The size in pixels, which says how much detail to expect, and never which class.
    RESOLUTION = auto()
    #: The size in the shape's own unit.
    SIZE = auto()


class _Groundwork:
    """What several blocks share, computed when the first of them asks."""

    def __init__(self, outlines: Outlines, pixel_size: float) -> None:
        self.outlines, self.pixel_size = outlines, pixel_size
        self.contour = Contour(outlines)

    @lazy
    def arcs(self) -> Arcs:
        return Arcs(self.contour)

    @lazy
    def margin(self) -> Margin:
        return Margin(self.contour)

    @lazy
    def thickness(self) -> Thickness:
        return Thickness(self.contour)

    @lazy
    def steps(self) -> Steps:
        return Steps.along(self.contour.curves, 256)

    @lazy
    def hull(self) -> Steps:
        return Steps.of_hull(self.contour.curves[0], 48)


class Block(NamedTuple):
    name: str
    aspect: Aspect
    length: int
    #: Its share of its aspect, before a training set shows what matters.
    weight: float
    compute: Callable[[_Groundwork], Array]


def _rings(shape: _Groundwork) -> Array:
    magnitudes: Array = signature.magnitudes(signature.signature(shape.outlines)[None])[0]
    return np.sqrt(magnitudes)


def _resolution(shape: _Groundwork) -> Array:
    return np.array([math.log(shape.outlines.areas.sum()) / 2])


def _proportions(shape: _Groundwork) -> Array:
    return proportions.of(shape.outlines, shape.margin.points, shape.steps, shape.hull)


_INVARIANT, _HANDED, _UPRIGHT, _RESOLUTION, _SIZE = Aspect
#: In the vector's order.
BLOCKS = (
    Block("arcs", _INVARIANT, 1320, 1, lambda s: s.arcs.either_hand()),
    Block("margin", _INVARIANT, 605, 0.7, lambda s: s.margin.across_scales()),
    Block("margin_place", _INVARIANT, 364, 0.7, lambda s: s.margin.by_place()),
    Block("rhythm", _INVARIANT, 1176, 2.2, lambda s: s.margin.rhythm()),
    Block("discs", _INVARIANT, 1120, 1, lambda s: s.thickness.along_contour()),
    Block("rays", _INVARIANT, 504, 0.8, lambda s: s.thickness.across()),
    Block("pairs", _INVARIANT, 780, 0.6, lambda s: layout.pairs_along(s.contour.curves)),
    Block("hull", _INVARIANT, 288, 0.5, lambda s: layout.pairs(s.hull, 8, 8)),
    Block("rounded_hull", _INVARIANT, 288, 0.9, lambda s: layout.pairs(s.hull.rounded(), 8, 8)),
    Block("harmonics", _INVARIANT, 400, 0.7, lambda s: layout.harmonics(s.steps)),
    Block("rounded_harmonics", _INVARIANT, 400, 1, lambda s: layout.harmonics(s.steps.rounded())),
    Block("rings", _INVARIANT, signature.RINGS * signature.HARMONICS, 0.7, _rings),
    Block("proportions", _INVARIANT, proportions.LENGTH, 0.4, _proportions),
    Block("handedness", _HANDED, 720, 1, lambda s: s.arcs.handedness()),
    Block("unslanted", _UPRIGHT, 768, 1, lambda s: layout.unslanted(s.steps)),
    Block("as_drawn", _UPRIGHT, 768, 1, lambda s: layout.as_drawn(s.steps)),
    Block("bends_by_direction", _UPRIGHT, 224, 0.3, lambda s: s.margin.by_direction()),
    Block("resolution", _RESOLUTION, 1, 1, _resolution),
    Block("size", _SIZE, 1, 1, lambda s: _resolution(s) + math.log(s.pixel_size)),
)
LENGTH = sum(block.length for block in BLOCKS)
RESOLUTION_COLUMN, SIZE_COLUMN = LENGTH - 2, LENGTH - 1


def columns_of(blocks: Sequence[Block]) -> Array:
    """Return where these blocks' numbers lie in the whole vector."""
    owners = np.repeat([block.name for block in BLOCKS], [block.length for block in BLOCKS])
    return np.flatnonzero(np.isin(owners, [block.name for block in blocks]))


def column_names() -> list[str]:
    return [f"{block.name}{column}" for block in BLOCKS for column in range(block.length)]


def feature_vector(
    outlines: Outlines, blocks: Sequence[Block] = BLOCKS, pixel_size: float = 1.0
) -> Array:
    """Return the numbers of the given blocks, for the shape with any narrow crack closed."""
    shape = _Groundwork(mended(outlines), pixel_size)
    return np.concatenate([block.compute(shape) for block in blocks]).astype(np.float16)
