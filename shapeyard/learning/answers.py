"""What classifiers say about shapes, in the form that jobs store and report."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from shapeyard.columns import Table
from shapeyard.learning.confidence import UNFAMILIAR_BELOW
from shapeyard.ragged import Array


@dataclass(frozen=True, eq=False)
class Answers(Table):
    #: (n, top) class numbers, the likeliest first.
    labels: Array
    confidence: Array
    #: (n,) the share of known shapes that fit their class worse, or NaN where that is not known.
    familiarity: Array

    @classmethod
    def of(cls, probabilities: Array, familiarity: Array, top: int = 1) -> Self:
        labels = np.argsort(-probabilities, axis=1, kind="stable")[:, :top]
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
class Trial:
    """One method's answers for some shapes that it was not trained on."""

    predictions: Predictions
    #: What training decided, as encoded sentences.
    notes: Array
    #: The share of the training shapes that was merged away, for a method that merges.
    compression: float | None = None
    #: The class that each shape gets without merging, where that was asked for.
    uncompressed: Array | None = None

    @classmethod
    def concatenate(cls, trials: Sequence[Self]) -> Self:
        compressions = [each.compression for each in trials if each.compression is not None]
        baselines = [each.uncompressed for each in trials if each.uncompressed is not None]
        return cls(
            Predictions.concatenate([each.predictions for each in trials]),
            np.concatenate([each.notes for each in trials]),
            float(np.mean(compressions)) if compressions else None,
            np.concatenate(baselines) if baselines else None,
        )
