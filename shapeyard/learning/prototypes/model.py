"""The nearest prototype as a classifier."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from shapeyard.distance.edit import Targets
from shapeyard.learning.confidence import class_distances, shares
from shapeyard.learning.prototypes import regularity
from shapeyard.learning.prototypes.alignment import Aligner
from shapeyard.learning.prototypes.contours import features_of
from shapeyard.learning.prototypes.records import Matching, Prototypes
from shapeyard.parameters import Merge
from shapeyard.ragged import Array, Ragged

_BATCH_SHAPES = 256
_BATCH_PAIRS = 2**20


@dataclass(frozen=True, eq=False)
class PrototypeModel:
    prototypes: Prototypes
    #: Each prototype's class, in rising order.
    labels: Array
    classes: int
    merge: Merge
    matching: Matching
    #: What "?" costs in a regularity prototype.
    unknown_cost: float
    #: A class's probability goes as its distance to the power of minus this.
    #: Infinity gives all to the nearest, which allows a faster search.
    sharpness: float = np.inf

    @property
    def compression(self) -> float:
        """The share of the training contours that was merged away."""
        shapes = int(self.prototypes.members.offsets[-1])
        return (shapes - len(self.prototypes)) / shapes

    @property
    def notes(self) -> list[str]:
        """What was decided while training, in words."""
        matching = self.matching
        if self.merge is Merge.REGULARITY:
            note = f"Long chain codes were compared at 1/{matching.shortening} of their length."
            return [note] if matching.shortening > 1 else []
        note = f"Orientation {matching.orientation}"
        if matching.trials:
            note += (
                f" (mistakes among {matching.trials} training shapes: {matching.invariant_errors}"
                f" invariant, {matching.handed_errors} handed, {matching.upright_errors} upright)"
            )
        return [f"{note}."]

    def probabilities(self, codes: Ragged) -> Array:
        """``(len(codes), classes)``. The likeliest class is that of the nearest prototype."""
        out = np.empty((len(codes), self.classes))
        for rows in self.batches(np.arange(len(codes))):
            distances = self.distances(codes.take(rows), nearest_only=self.sharpness == np.inf)
            out[rows] = shares(
                class_distances(distances, self.labels, self.classes), self.sharpness
            )
        return out

    def distances(self, codes: Ragged, *, nearest_only: bool = False) -> Array:
        """``(len(codes), prototypes)``. With ``nearest_only``, the others may be infinite."""
        if self.merge is Merge.ALIGNED:
            return self._aligner.distances(features_of(codes))
        strings = regularity.strings(codes, self.matching.shortening)
        return self._targets.distances(strings, self.unknown_cost, nearest_only=nearest_only)

    def batches(self, rows: Array) -> Iterator[Array]:
        """Rows, in numbers whose distances to all prototypes fit in a few megabytes."""
        size = min(_BATCH_SHAPES, _BATCH_PAIRS // len(self.prototypes) + 1)
        return (rows[start : start + size] for start in range(0, len(rows), size))

    @cached_property
    def _aligner(self) -> Aligner:
        return Aligner(self.prototypes.features, self.matching.orientation)

    @cached_property
    def _targets(self) -> Targets:
        return Targets(self.prototypes.directions)
