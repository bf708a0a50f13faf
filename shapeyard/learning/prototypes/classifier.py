"""The nearest prototype as a classifier."""

from dataclasses import dataclass, fields, replace
from typing import Self

import numpy as np

from shapeyard import texts
from shapeyard.learning import orientation
from shapeyard.learning.answers import Trial
from shapeyard.learning.classifier import Classifier
from shapeyard.learning.confidence import Evidence
from shapeyard.learning.descriptors import Descriptor, Descriptors
from shapeyard.learning.prototypes import merging, tuning
from shapeyard.learning.prototypes.matcher import Matcher
from shapeyard.learning.prototypes.records import Matching
from shapeyard.learning.training import Fit, Training
from shapeyard.parameters import Merge, Orientation
from shapeyard.ragged import Array


@dataclass(frozen=True, eq=False)
class PrototypeModel(Matcher, Classifier):
    """A class's probability falls with a power of the distance to its nearest prototype."""

    description = "the nearest merged contour"
    needs = frozenset({Descriptor.CHAIN_CODES})
    steps = merging.MATCH, merging.MERGE, merging.JOIN

    @classmethod
    def assemble(cls, fit: Fit) -> Self:
        merged = merging.merged(fit)
        # Calibration comes first: a shape's part in a plain mean can be taken out again.
        calibration = tuning.calibration(merged, fit.training)
        refined = tuning.refined(merged, fit.training)
        return cls(calibration, **{f.name: getattr(refined, f.name) for f in fields(Matcher)})

    def evidence(self, shapes: Descriptors) -> Evidence:
        distances = np.empty((len(shapes), self.classes))
        for rows in self.batches(np.arange(len(shapes))):
            distances[rows] = self.by_class(self.distances(shapes.chain_codes.take(rows)))
        return Evidence.of_distances(distances)

    def test(self, training: Training, rows: Array, *, with_baseline: bool) -> Trial:
        """The baseline is the nearest neighbour among the raw chain codes."""
        trial = super().test(training, rows, with_baseline=with_baseline)
        if not with_baseline:
            return replace(trial, compression=self.compression)
        raw = merging.unmerged(training)
        baseline = raw.nearest_class(training.descriptors.chain_codes.take(rows))
        notes = texts.encode(self.notes + _shortening_notes(raw.matching))
        return Trial(trial.predictions, notes, self.compression, baseline)

    @property
    def orientation(self) -> Orientation:
        return self.matching.orientation

    @property
    def notes(self) -> list[str]:
        if self.merge is Merge.REGULARITY:
            return _shortening_notes(self.matching)
        return [orientation.note(self.matching.orientation, self.matching.chosen)]

    @classmethod
    def warm_up(cls, training: Training) -> None:
        merging.warm_up()


def _shortening_notes(matching: Matching) -> list[str]:
    note = f"Long chain codes were compared at 1/{matching.shortening} of their length."
    return [note] if matching.shortening > 1 else []
