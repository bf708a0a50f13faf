"""From labelled chain codes to a nearest-prototype classifier, in steps that run apart."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from shapeyard.distance.edit import Targets
from shapeyard.learning.prototypes import regularity, sizes
from shapeyard.learning.prototypes.records import Matching as Matching
from shapeyard.learning.prototypes.records import Prototypes as Prototypes
from shapeyard.parameters import Learning
from shapeyard.ragged import Array, Ragged

MERGE_PART = 256


@dataclass(frozen=True, eq=False)
class PrototypeModel:
    prototypes: Prototypes
    labels: Array
    classes: int
    matching: Matching
    unknown_cost: float

    @property
    def compression(self) -> float:
        shapes = len(self.prototypes.members.values)
        return (shapes - len(self.prototypes)) / shapes

    def probabilities(self, codes: Ragged) -> Array:
        targets = Targets(self.prototypes.directions)
        found = targets.distances(regularity.strings(codes), self.unknown_cost, nearest_only=True)
        return np.eye(self.classes)[self.labels[found.argmin(axis=1)]]


def choose_matching(codes: Ragged, labels: Array, train: Array, learning: Learning) -> Matching:
    return Matching(invariant=False)


def merge_class(
    codes: Ragged, members: Array, matching: Matching, learning: Learning
) -> Prototypes:
    singles = regularity.singles(codes.take(members), members)
    if learning.compression is None:
        return regularity.merge(singles, 1, learning.tolerance, learning.persistence)
    size = sizes.part_size(len(members), learning.compression)
    return regularity.merge(singles, size, learning.tolerance)


def assemble(
    parts: Sequence[tuple[int, Prototypes]],
    matching: Matching,
    codes: Ragged,
    labels: Array,
    train: Array,
    classes: int,
    learning: Learning,
) -> PrototypeModel:
    prototypes = Prototypes.concatenate([part for _, part in parts])
    owners = np.concatenate([np.full(len(part), label) for label, part in parts])
    return PrototypeModel(prototypes, owners, classes, matching, learning.unknown_cost)


def unmerged(
    codes: Ragged, labels: Array, train: Array, classes: int, learning: Learning
) -> PrototypeModel:
    prototypes = regularity.singles(codes.take(train), train)
    return PrototypeModel(prototypes, labels[train], classes, Matching(False), 2.0)


def warm_up() -> None:
    codes = Ragged.from_rows([[0, 6, 4, 2], [0, 5, 2]], np.uint8)
    merge_class(codes, np.arange(2), Matching(False), Learning(compression=0.5))
