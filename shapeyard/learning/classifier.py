"""The interface of every classifier. `methods` lists the classifiers by name."""

from abc import ABC, abstractmethod
from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np

from shapeyard import texts
from shapeyard.learning.answers import Answers, Predictions, Trial
from shapeyard.learning.confidence import Calibration, Evidence
from shapeyard.learning.descriptors import Descriptor, Descriptors
from shapeyard.learning.training import Fit, Mapper, Training, TrainingStep
from shapeyard.parameters import Orientation
from shapeyard.ragged import Array


@dataclass(frozen=True, eq=False)
class Classifier(ABC):
    """A trained classifier. Its fields are its stored state, and its class knows how to train it.

    A subclass is a frozen dataclass. It sets `description` and `needs`, and implements `assemble`
    and `evidence`. Each array field is annotated with its type and axes, such as
    ``Annotated[Array, "float32[classes, features]"]``, which makes its schema in `model.h5`.
    """

    #: A few words for the report.
    description: ClassVar[str]
    #: What it reads of a shape.
    needs: ClassVar[frozenset[Descriptor]]
    #: Whether it learns from the columns of the label table too.
    reads_columns: ClassVar[bool] = False
    #: Rises whenever the stored state, or the answers that follow from it, change.
    version: ClassVar[int] = 1
    #: The parts of training that a job spreads over its workers before `assemble`, in order.
    steps: ClassVar[tuple[TrainingStep[Any], ...]] = ()
    #: How many held-out shapes one unit of a job labels, and how many it leaves out in turn.
    tested_a_unit: ClassVar[int] = 500
    left_out_a_unit: ClassVar[int] = 108

    calibration: Calibration

    @classmethod
    @abstractmethod
    def assemble(cls, fit: Fit) -> Self:
        """Finish training, from the training set and the results of the `steps`."""

    @abstractmethod
    def evidence(self, shapes: Descriptors) -> Evidence:
        """Score each shape for each class."""

    @property
    def notes(self) -> list[str]:
        """What training decided, in sentences."""
        return []

    @property
    def orientation(self) -> Orientation:
        """Whether turning or mirroring a shape can change its answer."""
        return Orientation.INVARIANT

    @classmethod
    def fit(cls, training: Training, mapping: Mapper = map) -> Self:
        """Train in this process. A pool's ``mapping`` spreads each step over its threads."""
        return cls.assemble(Fit(training, mapping=mapping))

    def probabilities(self, shapes: Descriptors) -> Array:
        """Return the calibrated probability of each class for each shape."""
        return self.calibration.probabilities(self.evidence(shapes))

    def answer(self, shapes: Descriptors, top: int = 1) -> Answers:
        """Return each shape's ``top`` likeliest classes, and its familiarity."""
        return self.answers_from(self.evidence(shapes), top)

    def looks_broken(self, shapes: Descriptors) -> Array:
        """Tell for each shape whether a part of it seems to be missing, or stuck on."""
        return np.zeros(len(shapes), bool)

    def answers_from(self, evidence: Evidence, top: int = 1) -> Answers:
        probabilities = self.calibration.probabilities(evidence)
        return Answers.of(probabilities, self.calibration.familiarity(evidence), top)

    def test(self, training: Training, rows: Array, *, with_baseline: bool) -> Trial:
        """Answer for rows of the table that this classifier, fitted on ``training``, never saw."""
        answers = self.answer(training.descriptors.take(rows))
        return Trial(Predictions(rows, answers), texts.encode(self.notes))

    @classmethod
    def leave_one_out(cls, training: Training, rows: Array) -> Trial:
        """Answer for each of ``rows`` with a classifier that was trained without its group."""
        shared: dict[Hashable, Any] = {}
        trials = []
        for group in np.unique(training.groups[rows]):
            own = rows[training.groups[rows] == group]
            rest = training.without(own)
            classifier = cls.assemble(Fit(rest, shared=shared))
            trials.append(classifier.test(rest, own, with_baseline=True))
        return Trial.concatenate(trials)

    @classmethod  # noqa: B027
    def warm_up(cls, training: Training) -> None:
        """Call each compiled kernel once, given a tiny training set."""
