"""Each class's largest prototypes, beside some of their members."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from shapeyard.learning.prototypes.classifier import PrototypeModel
from shapeyard.learning.prototypes.pictures import PrototypeOutline, outline
from shapeyard.report.choosing import evenly_spread, prototypes_by_size
from shapeyard.report.results import Results
from shapeyard.report.sections.gallery import MAX_CLASSES
from shapeyard.report.sketches import Frame, Sketch, Sketchbook
from shapeyard.report.stretches import Stretches

_MEMBERS = 4


@dataclass(frozen=True)
class PrototypeDrawing:
    """SVG paths."""

    whole: str
    regular: str
    irregular: str

    @classmethod
    def of(cls, points: PrototypeOutline) -> Self:
        stretches = Stretches.of(points)
        frame = Frame.around(stretches.whole)
        return cls(
            frame.path([stretches.whole], closed=True),
            frame.path(stretches.regular),
            frame.path(stretches.irregular),
        )


@dataclass(frozen=True)
class Prototype:
    drawing: PrototypeDrawing
    size: int
    members: list[Sketch]


@dataclass(frozen=True)
class Family:
    name: str
    size: int
    prototypes: list[Prototype]


def families(results: Results, examples: Sketchbook) -> list[Family]:
    if (model := results.prototypes) is None:
        return []
    sizes = model.prototypes.members.lengths
    labels = np.sort(np.argsort(-np.bincount(model.labels, sizes), kind="stable")[:MAX_CLASSES])
    each = 12 if len(labels) == 1 else 3
    found = []
    for label in labels:
        own = prototypes_by_size(model, label)
        drawn = [_prototype(model, number, examples) for number in own[:each]]
        found.append(Family(results.classes[label], len(own), drawn))
    return found


def _prototype(model: PrototypeModel, number: int, examples: Sketchbook) -> Prototype:
    members = model.prototypes.members[number]
    sketches = [examples[row] for row in evenly_spread(members, _MEMBERS)]
    drawing = PrototypeDrawing.of(outline(model, number))
    return Prototype(drawing, len(members), sketches)
