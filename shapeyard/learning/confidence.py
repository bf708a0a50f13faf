"""From any classifier's scores to probabilities and familiarity, as held-out shapes show them."""

from dataclasses import dataclass
from typing import Annotated, Self

import numpy as np

from shapeyard.columns import Table
from shapeyard.ragged import Array

# How strongly a small sample is pulled towards the classifier's usual sharpness.
_PRIOR_WEIGHT = 1.0
_SHARPNESS_RANGE = 50.0
#: A shape is flagged where fewer than this share of known shapes look as strange.
UNFAMILIAR_BELOW = 0.02
#: A training shape this many interquartile ranges below the lower quartile is taken for a bad mask.
_STRAY_FENCE = 3.0
#: The share of its confidence that a shape keeps, however unlike all known ones it is.
_LEAST_TRUST = 0.2


@dataclass(frozen=True, eq=False)
class Evidence(Table):
    """What a classifier makes of some shapes, on a scale of its own."""

    #: (n, classes). Higher speaks for a class, and minus infinity rules it out.
    scores: Array
    #: (n,). Higher means more like the training shapes. NaN where the classifier cannot tell.
    typicality: Array

    @classmethod
    def of_distances(cls, distances: Array) -> Self:
        """Score each class by the shape's distance from it. A shape near some class is typical."""
        # The small term lets two distances of zero share alike.
        scores = -np.log(distances.astype(np.float64) + 1e-6)
        return cls(scores, scores.max(axis=1))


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
        return type(self)(float(self.sharpness * factor), _without_strays(evidence.typicality))

    def probabilities(self, evidence: Evidence) -> Array:
        """Return (n, classes) probabilities, in the order of the scores.

        Far below every known shape's typicality, they fade towards an even share.
        """
        probabilities = softmax(self.sharpness * evidence.scores)
        if not len(self.fits):
            return probabilities
        beyond = np.maximum(self._depth(evidence.typicality) - 2, 0)[:, None]
        trust, possible = np.maximum(np.exp(-beyond / 2), _LEAST_TRUST), evidence.scores > -np.inf
        return np.asarray(
            trust * probabilities + (1 - trust) * softmax(np.where(possible, 0, -np.inf))
        )

    def familiarity(self, evidence: Evidence) -> Array:
        """Return the share of known shapes that are less typical than each shape, or NaN.

        A small set has too few shapes to show a share of 2%. So below the least typical of them,
        the share falls on at the rate at which it fell from the median.
        """
        if not len(self.fits):
            return np.full(len(evidence), np.nan)
        places = np.searchsorted(self.fits, evidence.typicality, side="right")
        below = np.exp(-self._depth(evidence.typicality))
        return np.asarray(np.round((places + below) / (len(self.fits) + 1), 4))

    @property
    def bar(self) -> float:
        """The typicality below which a shape is flagged as unfamiliar."""
        place = UNFAMILIAR_BELOW * (len(self.fits) + 1)
        return float(
            self.fits[int(place) - 1] if place >= 1 else self.fits[0] + self._tail * np.log(place)
        )

    @property
    def _tail(self) -> float:
        """The fall in typicality over which the share of known shapes falls by a factor of e."""
        spread = (np.median(self.fits) - self.fits[0]) / max(np.log(len(self.fits) / 2), 0.5)
        return float(max(spread, 0.02 * np.abs(self.fits).mean(), 1e-6))

    def _depth(self, typicality: Array) -> Array:
        return np.asarray(np.maximum(self.fits[0] - typicality, 0) / self._tail)


def _without_strays(typicality: Array) -> Array:
    """Sort the values, less those so low that one of them would make any shape look familiar."""
    values = np.sort(typicality[np.isfinite(typicality)]).astype(np.float64)
    if not len(values):
        return values
    lower, upper = np.quantile(values, [0.25, 0.75])
    return np.asarray(values[values >= lower - _STRAY_FENCE * (upper - lower)])


def surprises(scores: Array, labels: Array) -> Array:
    """Return each row's cross-entropy, at the sharpness that suits all rows best."""
    rows = np.arange(len(labels))
    tried = (softmax(sharpness * scores)[rows, labels] for sharpness in np.geomspace(1, 50, 15))
    return min((-np.log(each + 1e-12) for each in tried), key=np.sum)


def softmax(logits: Array) -> Array:
    """Return rows that sum to 1. A row in which every class is ruled out is shared evenly."""
    logits = np.maximum(logits, -1e300)
    powers = np.exp(logits - logits.max(axis=1, keepdims=True))
    return np.asarray(powers / powers.sum(axis=1, keepdims=True))
