"""A whole classifier in one module: the class with the nearest ratio of perimeter to size."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from shapeyard.learning.classifier import Classifier
from shapeyard.learning.confidence import Calibration, Evidence
from shapeyard.learning.descriptors import Descriptor
from shapeyard.learning.training import TrainingStep
from shapeyard.ragged import Array


@dataclass(frozen=True)
class Mean:
    value: float


def raggedness(shapes):
    areas = [shapes.drawings.outlines(row).areas.sum() for row in range(len(shapes))]
    return shapes.chain_codes.lengths / np.sqrt(areas)


def class_mean(fit, label):
    rows = fit.training.rows[fit.training.labels[fit.training.rows] == label]
    return Mean(raggedness(fit.training.descriptors.take(rows)).mean() if len(rows) else np.inf)


AVERAGE = TrainingStep(
    "average", "averaging each class", Mean, class_mean, lambda t: range(t.classes), lambda w: 2
)


@dataclass(frozen=True, eq=False)
class NearestRaggedness(Classifier):
    description = "the nearest ratio of perimeter to size"
    needs = frozenset({Descriptor.CHAIN_CODES})
    steps = (AVERAGE,)

    means: Annotated[Array, "float64[classes]"]

    @classmethod
    def assemble(cls, fit):
        return cls(Calibration.usual(2.0), np.array([each.value for each in fit.results(AVERAGE)]))

    def evidence(self, shapes):
        return Evidence.of_distances(np.abs(raggedness(shapes)[:, None] - self.means))
