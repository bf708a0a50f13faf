"""From any classifier's scores to probabilities and familiarity, as held-out shapes show them."""

from dataclasses import dataclass
from typing import Annotated, Self

import numpy as np

from shapeyard.columns import Table
from shapeyard.ragged import Array

# How strongly a small sample is pulled towards the classifier's usual sharpness.
_PRIOR_WEIGHT = 1.0
_SHARPNESS_RANGE = 50.0


@dataclass(frozen=True, eq=False)
class Evidence(Table):
    """What a classifier makes of some shapes, on a scale of its own."""

    #: (n, classes). Higher speaks for a class, and minus infinity rules it out.
    scores: Array
    #: (n,). Higher means more like the training shapes. NaN where the classifier cannot tell.
    typicality: Array

    @classmethod
    def of_distances(cls, distances: Array) -> Self:
        """Score each class by the shape's distance from it, which may be infinite."""
        # The small term lets two distances of zero share alike.
        scores = -np.log(distances.astype(np.float64) + 1e-6)
        return cls(scores, np.full(len(scores), np.nan))


@dataclass(frozen=True, eq=False)
class Calibration:
    #: Multiplies the scores before the softmax.
    sharpness: float
    #: The sorted typicality of held-out training shapes. It is empty where none could be held out.
    fits: Annotated[Array, "float64[shapes]"]

    @classmethod
    def usual(cls, sharpness: float) -> Self:
        """Return the calibration of a classifier that has not been tested on any shape."""
        return cls(sharpness, np.empty(0))

    def fitted(self, evidence: Evidence, labels: Array) -> Self:
        """Return the calibration under which confidence best foretells whether an answer is right.

        ``evidence`` is for training shapes, each from a fit without that shape's group. Where there
        are few, the sharpness stays near the present one.
        """
        testable = np.flatnonzero(np.isfinite(evidence.scores[np.arange(len(labels)), labels]))
        if not len(testable):
            return self
        evidence, labels = evidence.take(testable), labels[testable]
        margins = evidence.scores - evidence.scores.max(axis=1, keepdims=True)
        # As in Platt's scaling, no outcome counts as quite certain.
        doubt = 1 / (len(labels) + 2)
        right = np.where(margins.argmax(axis=1) == labels, 1 - doubt, 0)

        def loss(factor: float) -> float:
            powers = np.exp(np.float32(self.sharpness * factor) * margins.astype(np.float32))
            confidence = (1 / powers.sum(axis=1, dtype=np.float64)).clip(1e-9, 1 - 1e-4)
            surprise = -(right @ np.log(confidence) + (1 - right) @ np.log1p(-confidence))
            return float(surprise + _PRIOR_WEIGHT * np.log(factor) ** 2)

        factor, reach = 1.0, _SHARPNESS_RANGE
        for _ in range(4):
            factor = min(factor * np.geomspace(1 / reach, reach, 7), key=loss)
            reach **= 1 / 4
        known = evidence.typicality[~np.isnan(evidence.typicality)]
        return type(self)(float(self.sharpness * factor), np.sort(known).astype(np.float64))

    def probabilities(self, evidence: Evidence) -> Array:
        """Return (n, classes) probabilities, in the order of the scores."""
        return softmax(self.sharpness * evidence.scores)

    def familiarity(self, evidence: Evidence) -> Array:
        """Return the share of known shapes that are less typical than each shape, or NaN."""
        if not len(self.fits):
            return np.full(len(evidence), np.nan)
        places = np.searchsorted(self.fits, evidence.typicality, side="right")
        return np.asarray(places / len(self.fits))


def softmax(logits: Array) -> Array:
    """Return rows that sum to 1. A row in which every class is ruled out is shared evenly."""
    logits = np.maximum(logits, -1e300)
    powers = np.exp(logits - logits.max(axis=1, keepdims=True))
    return np.asarray(powers / powers.sum(axis=1, keepdims=True))
