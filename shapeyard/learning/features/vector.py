"""A shape's feature vector, block by block."""

from collections.abc import Callable, Sequence
from enum import Enum, auto
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from shapeyard.geometry.contour import Outlines
from shapeyard.learning.copies import signature
from shapeyard.learning.features import layout, proportions
from shapeyard.learning.features.body import Thicknesses
from shapeyard.learning.features.curves import Contours, Curves
from shapeyard.learning.features.outline import Arcs, Margins
from shapeyard.learning.features.steps import Steps
from shapeyard.learning.half_floats import round_into
from shapeyard.ragged import Array

#: So many shapes share each call of NumPy, and their arrays still fit a processor's cache.
BATCH = 32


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
    """What several blocks share, for a batch of shapes. It is computed when it is first needed."""

    def __init__(self, outlines: Sequence[Outlines], pixel_sizes: Array) -> None:
        self.outlines, self.pixel_sizes = outlines, pixel_sizes
        self.curves = Curves.of(outlines)
        self._contours = Contours(self.curves)

    @cached_property
    def arcs(self) -> Arcs:
        return Arcs(self._contours)

    @cached_property
    def margin(self) -> Margins:
        return Margins(self._contours)

    @cached_property
    def thickness(self) -> Thicknesses:
        return Thicknesses(self._contours)

    @cached_property
    def steps(self) -> Steps:
        return Steps.along(self.curves, 256)

    @cached_property
    def hull(self) -> Steps:
        return Steps.of_hulls(self.curves, 48)


class Block(NamedTuple):
    name: str
    aspect: Aspect
    length: int
    #: Its share of its aspect, before a training set shows what matters.
    weight: float
    compute: Callable[[_Groundwork], Array]


def _rings(shapes: _Groundwork) -> Array:
    return np.sqrt(signature.magnitudes(signature.signatures(shapes.outlines)))


def _resolution(shapes: _Groundwork) -> Array:
    return np.asarray(np.log([[outlines.areas.sum()] for outlines in shapes.outlines]) / 2)


def _proportions(shapes: _Groundwork) -> Array:
    return proportions.of(shapes.outlines, shapes.margin.blurred(), shapes.steps, shapes.hull)


_INVARIANT, _HANDED, _UPRIGHT, _RESOLUTION, _SIZE = Aspect
#: In the vector's order.
BLOCKS = (
    Block("arcs", _INVARIANT, 1320, 1, lambda s: s.arcs.either_hand()),
    Block("margin", _INVARIANT, 605, 0.7, lambda s: s.margin.across_scales()),
    Block("margin_place", _INVARIANT, 364, 0.7, lambda s: s.margin.by_place()),
    Block("rhythm", _INVARIANT, 1176, 2.2, lambda s: s.margin.rhythm()),
    Block("discs", _INVARIANT, 1120, 1, lambda s: s.thickness.along_contour()),
    Block("rays", _INVARIANT, 504, 0.8, lambda s: s.thickness.across()),
    Block("pairs", _INVARIANT, 780, 0.6, lambda s: layout.pairs_along(s.curves)),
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
    Block("size", _SIZE, 1, 1, lambda s: _resolution(s) + np.log(s.pixel_sizes)[:, None]),
)
LENGTH = sum(block.length for block in BLOCKS)
RESOLUTION_COLUMN, SIZE_COLUMN = LENGTH - 2, LENGTH - 1


def columns_of(blocks: Sequence[Block]) -> Array:
    """Return where these blocks' numbers lie in the whole vector."""
    owners = np.repeat([block.name for block in BLOCKS], [block.length for block in BLOCKS])
    return np.flatnonzero(np.isin(owners, [block.name for block in blocks]))


def column_names() -> list[str]:
    return [f"{block.name}{column}" for block in BLOCKS for column in range(block.length)]


def feature_vectors(
    shapes: Sequence[Outlines], blocks: Sequence[Block] = BLOCKS, pixel_sizes: ArrayLike = 1.0
) -> Array:
    """Return a row with the numbers of the given blocks for each shape, whatever lies beside it."""
    vectors = np.empty((len(shapes), sum(block.length for block in blocks)), np.float16)
    sizes = np.broadcast_to(pixel_sizes, len(shapes))
    for start in range(0, len(shapes), BATCH):
        rows = slice(start, start + BATCH)
        batch = _Groundwork(shapes[rows], sizes[rows])
        round_into(
            np.hstack([block.compute(batch) for block in blocks], dtype=np.float32), vectors[rows]
        )
    return vectors
