"""The three classifiers behind one face."""

from collections.abc import Iterable
from dataclasses import dataclass, fields
from typing import Self

import numpy as np

from shapeyard.columns import Table
from shapeyard.errors import ShapeyardError
from shapeyard.learning.combined.model import CombinedModel
from shapeyard.learning.descriptors import Descriptors, Training
from shapeyard.learning.prototypes.model import PrototypeModel
from shapeyard.learning.prototypes.training import fit_prototypes
from shapeyard.learning.skeleton_paths import SkeletonPathModel
from shapeyard.parameters import Method
from shapeyard.ragged import Array

Classifier = CombinedModel | SkeletonPathModel | PrototypeModel

#: A shape is flagged where fewer than this share of known shapes look as strange.
UNFAMILIAR_BELOW = 0.02


@dataclass(frozen=True, eq=False)
class Answers(Table):
    #: (n, top) class numbers, the likeliest first.
    labels: Array
    confidence: Array
    #: (n,) the share of known shapes that fit their class worse; NaN but for `combined`.
    familiarity: Array

    @classmethod
    def of(cls, probabilities: Array, familiarity: Array | None = None, top: int = 1) -> Self:
        labels = np.argsort(-probabilities, axis=1, kind="stable")[:, :top]
        if familiarity is None:
            familiarity = np.full(len(labels), np.nan)
        confidence = np.take_along_axis(probabilities, labels, axis=1)
        return cls(
            labels.astype(np.int32), confidence.astype(np.float32), familiarity.astype(np.float32)
        )

    @property
    def unfamiliar(self) -> Array:
        return self.familiarity < UNFAMILIAR_BELOW


@dataclass(frozen=True, eq=False)
class Predictions(Table):
    rows: Array
    answers: Answers


@dataclass(frozen=True, eq=False)
class Classifiers:
    """One field for each `Method`, in the same order."""

    combined: CombinedModel | None = None
    skeleton_paths: SkeletonPathModel | None = None
    prototypes: PrototypeModel | None = None

    @classmethod
    def of(cls, classifiers: Iterable[tuple[Method, Classifier]]) -> Self:
        return cls(**{method.name.lower(): each for method, each in classifiers})  # type: ignore[arg-type]

    @property
    def methods(self) -> tuple[Method, ...]:
        return tuple(Method[f.name.upper()] for f in fields(self) if getattr(self, f.name))

    def choose(self, method: Method | None) -> Method:
        """The method that was asked for, or else the best one here."""
        if not self.methods:
            raise ShapeyardError("this model's shapes had no labels; it serves `similar` only")
        if method is not None and method not in self.methods:
            held = ", ".join(self.methods)
            raise ShapeyardError(f"this model was trained without {method}; it holds {held}")
        return method or self.methods[0]

    def __getitem__(self, method: Method) -> Classifier:
        classifier: Classifier = getattr(self, self.choose(method).name.lower())
        return classifier


def fit(method: Method, training: Training) -> Classifier:
    """Train in this process, by the same steps that a job spreads over its workers."""
    if method is Method.COMBINED:
        return CombinedModel.fit(training)
    if method is Method.SKELETON_PATHS:
        return SkeletonPathModel.fit(training)
    return fit_prototypes(training)


def score(classifier: Classifier, shapes: Descriptors) -> tuple[Array, Array | None]:
    """Each shape's class probabilities, and its familiarity where the method knows that."""
    if isinstance(classifier, CombinedModel):
        return classifier.score(shapes.features)
    if isinstance(classifier, SkeletonPathModel):
        return classifier.probabilities(shapes), None
    return classifier.probabilities(shapes.chain_codes), None


def answer(classifier: Classifier, shapes: Descriptors, top: int = 1) -> Answers:
    return Answers.of(*score(classifier, shapes), top)
