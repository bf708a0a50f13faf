"""A shape's feature vector, block by block."""

import math
from enum import Enum, auto
from typing import NamedTuple

import numpy as np

from shapeyard.geometry.description import Description
from shapeyard.learning.features import body, layout
from shapeyard.learning.features.curves import Contour
from shapeyard.learning.features.outline import Arcs, Margin
from shapeyard.learning.features.steps import Steps
from shapeyard.ragged import Array


class Aspect(Enum):
    """What a block is blind to. Only `SIZE` changes with a shape's size."""

    INVARIANT = auto()
    HANDED = auto()
    UPRIGHT = auto()
    SIZE = auto()


class Block(NamedTuple):
    name: str
    aspect: Aspect
    length: int
    weight: float = 1.0


#: In the vector's order, with each aspect's blocks together.
BLOCKS = (
    Block("arcs", Aspect.INVARIANT, 1320),
    Block("margin", Aspect.INVARIANT, 605, 0.7),
    Block("margin_place", Aspect.INVARIANT, 364, 0.7),
    Block("rhythm", Aspect.INVARIANT, 1176, 2.2),
    Block("discs", Aspect.INVARIANT, 1120),
    Block("rays", Aspect.INVARIANT, 504, 0.8),
    Block("paths", Aspect.INVARIANT, 224, 0.5),
    Block("pairs", Aspect.INVARIANT, 780, 0.6),
    Block("hull", Aspect.INVARIANT, 288, 0.5),
    Block("rounded_hull", Aspect.INVARIANT, 288, 0.9),
    Block("harmonics", Aspect.INVARIANT, 400, 0.7),
    Block("rounded_harmonics", Aspect.INVARIANT, 400),
    Block("handedness", Aspect.HANDED, 720),
    Block("upright", Aspect.UPRIGHT, 768),
    Block("size", Aspect.SIZE, 1),
)
LENGTH = sum(block.length for block in BLOCKS)


def aspect_columns(aspect: Aspect) -> slice:
    start = sum(block.length for block in BLOCKS if block.aspect.value < aspect.value)
    return slice(start, start + sum(block.length for block in BLOCKS if block.aspect is aspect))


def column_names() -> list[str]:
    return [f"{block.name}{column}" for block in BLOCKS for column in range(block.length)]


def feature_vector(description: Description) -> Array:
    contour = Contour(description.outlines)
    arcs, margin, thickness = Arcs(contour), Margin(contour), body.Thickness(contour)
    steps, hull = Steps.along(contour.curves, 256), Steps.of_hull(contour.curves[0], 48)
    blocks = {
        "arcs": arcs.either_hand(),
        "margin": margin.across_scales(),
        "margin_place": margin.by_place(),
        "rhythm": margin.rhythm(),
        "discs": thickness.along_contour(),
        "rays": thickness.across(),
        "paths": body.path_pairs(description),
        "pairs": layout.pairs(Steps.along(contour.curves, 96), 10, 12),
        "hull": layout.pairs(hull, 8, 8),
        "rounded_hull": layout.pairs(hull.rounded(), 8, 8),
        "harmonics": layout.harmonics(steps),
        "rounded_harmonics": layout.harmonics(steps.rounded()),
        "handedness": arcs.handedness(),
        "upright": layout.upright(steps),
        "size": np.array([math.log(description.outlines.areas.sum()) / 2], np.float32),
    }
    return np.concatenate([blocks[block.name] for block in BLOCKS]).astype(np.float16)
