"""A shape's feature vector, block by block."""

import math
from enum import Enum, auto
from typing import NamedTuple

import numpy as np

from shapeyard.geometry.description import Description
from shapeyard.learning.features import layout, outline
from shapeyard.learning.features.curves import Contour
from shapeyard.ragged import Array


class Part(Enum):
    """What a block is blind to. Only `SIZE` changes with a shape's size."""

    INVARIANT = auto()
    HANDED = auto()
    UPRIGHT = auto()
    SIZE = auto()


class Block(NamedTuple):
    name: str
    part: Part
    length: int
    weight: float = 1.0


#: In the vector's order, with each part's blocks together.
BLOCKS = (
    Block("margin", Part.INVARIANT, 605),
    Block("arcs", Part.INVARIANT, 1320),
    Block("pairs", Part.INVARIANT, 780),
    Block("handedness", Part.HANDED, 1080),
    Block("upright", Part.UPRIGHT, 768),
    Block("size", Part.SIZE, 1),
)
LENGTH = sum(block.length for block in BLOCKS)


def part_columns(part: Part) -> slice:
    start = sum(block.length for block in BLOCKS if block.part.value < part.value)
    return slice(start, start + sum(block.length for block in BLOCKS if block.part is part))


def column_names() -> list[str]:
    return [f"{block.name}{column}" for block in BLOCKS for column in range(block.length)]


def feature_vector(description: Description) -> Array:
    contour = Contour(description.outlines)
    arcs = outline.arc_counts(contour)
    blocks = {
        "margin": outline.margin(contour),
        "arcs": outline.arcs(arcs),
        "pairs": layout.pairs(*contour.edges(96)),
        "handedness": outline.handedness(arcs),
        "upright": layout.upright(*contour.edges(256)),
        "size": np.array([math.log(description.outlines.areas.sum()) / 2]),
    }
    return np.concatenate([blocks[block.name] for block in BLOCKS]).astype(np.float16)
