"""The morphotypes of a set without labels, and its odd shapes."""

import math
from dataclasses import dataclass

import numpy as np

from shapeyard.learning.exploring.overview import Structure
from shapeyard.learning.prototypes.pictures import outline_of
from shapeyard.learning.prototypes.records import Prototypes
from shapeyard.parameters import Merge
from shapeyard.ragged import Array
from shapeyard.report.choosing import evenly_spread
from shapeyard.report.results import Results
from shapeyard.report.sections.prototypes import PrototypeDrawing

_TYPICAL = 6
_ODD_LISTED = 48
_LEAST_ODD = 12


@dataclass(frozen=True)
class Morphotype:
    #: From 1, as in `predictions.csv`.
    number: int
    size: int
    #: Each with the share of the merged members that it stands for.
    prototypes: list[tuple[PrototypeDrawing, float]]
    #: Rows, the most typical first.
    typical: Array


def morphotypes(results: Results) -> list[Morphotype]:
    if not results.structure:
        return []
    sizes = np.bincount(results.structure.morphotypes)
    members = _members(results.structure, len(results.morphotype_prototypes))
    return [
        Morphotype(number + 1, sizes[number], _drawn(merged), members[number][:_TYPICAL])
        for number, merged in enumerate(results.morphotype_prototypes)
    ]


def _drawn(merged: Prototypes) -> list[tuple[PrototypeDrawing, float]]:
    shares = merged.members.lengths / len(merged.members.values)
    return [
        (PrototypeDrawing.of(outline_of(merged, number, Merge.ALIGNED)), share)
        for number, share in enumerate(shares)
    ]


def odd_shapes(results: Results) -> list[int]:
    if not results.structure:
        return []
    return list(oddest(results.structure)[:_ODD_LISTED])


def oddest(structure: Structure) -> Array:
    """Return the oddest tenth of the rows, the oddest first."""
    order = np.argsort(-structure.oddness, kind="stable")
    return order[: max(math.ceil(len(order) / 10), _LEAST_ODD)]


def spread_members(results: Results, most_morphotypes: int, most_shapes: int) -> list[Array]:
    """Return some rows of each morphotype, evenly spread from its most to its least typical."""
    if not results.structure:
        return []
    members = _members(results.structure, most_morphotypes)
    each = min(most_shapes // len(members), 60)
    return [evenly_spread(rows, each) for rows in members]


def _members(structure: Structure, most_morphotypes: int) -> list[Array]:
    """Return each morphotype's rows, the most typical first."""
    rows = np.lexsort([-structure.typicality, structure.morphotypes])
    ends = np.cumsum(np.bincount(structure.morphotypes))
    return np.split(rows, ends[:-1])[:most_morphotypes]
