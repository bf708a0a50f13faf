"""Prototypes with their classes, and how far a contour lies from each."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated

import numpy as np

from shapeyard.distance.edit import Targets
from shapeyard.learning.prototypes import regularity
from shapeyard.learning.prototypes.alignment import Aligner
from shapeyard.learning.prototypes.contours import features_of
from shapeyard.learning.prototypes.records import Matching, Prototypes
from shapeyard.parameters import Merge
from shapeyard.ragged import Array, Ragged

_BATCH_SHAPES = 256
_BATCH_PAIRS = 2**20


@dataclass(frozen=True, eq=False)
class Matcher:
    prototypes: Prototypes
    #: Each prototype's class, in rising order.
    labels: Annotated[Array, "int64[prototypes]"]
    classes: int
    merge: Merge
    matching: Matching
    #: What "?" costs in a regularity prototype.
    unknown_cost: float

    @property
    def compression(self) -> float:
        """The share of the training contours that was merged away."""
        shapes = int(self.prototypes.members.offsets[-1])
        return (shapes - len(self.prototypes)) / shapes

    def nearest_class(self, codes: Ragged) -> Array:
        """Return the class of each code's nearest prototype, which allows a faster search."""
        found = np.empty(len(codes), np.int64)
        for rows in self.batches(np.arange(len(codes))):
            nearest = self.distances(codes.take(rows), nearest_only=True).argmin(axis=1)
            found[rows] = self.labels[nearest]
        return found

    def distances(self, codes: Ragged, *, nearest_only: bool = False) -> Array:
        """Return a (codes, prototypes) matrix. With ``nearest_only``, others may be infinite."""
        if self.merge is Merge.ALIGNED:
            return self._aligner.distances(features_of(codes))
        strings = regularity.strings(codes, self.matching.shortening)
        return self._targets.distances(strings, self.unknown_cost, nearest_only=nearest_only)

    def by_class(self, distances: Array) -> Array:
        """Return the least of `distances` for each class, infinite where it has no prototype."""
        present, starts = np.unique(self.labels, return_index=True)
        least = np.full((len(distances), self.classes), np.inf)
        least[:, present] = np.minimum.reduceat(distances, starts, axis=1)
        return least

    def batches(self, rows: Array) -> Iterator[Array]:
        """Cut the rows into batches whose distances to all prototypes fit in a few megabytes."""
        size = min(_BATCH_SHAPES, _BATCH_PAIRS // len(self.prototypes) + 1)
        return (rows[start : start + size] for start in range(0, len(rows), size))

    @cached_property
    def _aligner(self) -> Aligner:
        return Aligner(self.prototypes.features, self.matching.orientation)

    @cached_property
    def _targets(self) -> Targets:
        return Targets(self.prototypes.directions)
