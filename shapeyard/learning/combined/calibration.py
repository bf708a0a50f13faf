"""From scores to probabilities and familiarity, as held-out scores show them to be."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from shapeyard.ragged import Array

_SHARPNESS_RANGE = (0.01, 200.0)
_USUAL_SHARPNESS = 10.0
_NEARNESS_WEIGHT = 3


@dataclass(frozen=True, eq=False)
class Calibration:
    #: Multiplies the scores before the softmax.
    sharpness: float
    #: The sorted `fit` of held-out training shapes.
    fits: Array

    @classmethod
    def of(cls, scores: Array, nearest: Array, labels: Array) -> Self:
        """``nearest`` is each shape's largest kernel value with a reference outside its group."""
        if not len(labels):
            return cls(_USUAL_SHARPNESS, np.empty(0))
        return cls(_likeliest_sharpness(scores, labels), np.sort(_fit(scores, nearest)))

    def probabilities(self, scores: Array) -> Array:
        return _softmax(self.sharpness * scores)

    def familiarity(self, scores: Array, nearest: Array) -> Array:
        if not len(self.fits):
            return np.full(len(scores), np.nan)
        places = np.searchsorted(self.fits, _fit(scores, nearest), side="right")
        return np.asarray(places / len(self.fits))


def _fit(scores: Array, nearest: Array) -> Array:
    """High where one class claims the shape, and a known shape lies near it."""
    return np.asarray(scores.max(axis=1) + _NEARNESS_WEIGHT * nearest)


def _softmax(logits: Array) -> Array:
    powers = np.exp(logits - logits.max(axis=1, keepdims=True))
    return np.asarray(powers / powers.sum(axis=1, keepdims=True))


def _likeliest_sharpness(scores: Array, labels: Array) -> float:
    """Bisect the likelihood's slope. As in Platt's scaling, no label counts as quite certain."""
    doubt = 1 / (len(labels) + 2)
    own = scores[np.arange(len(labels)), labels]
    observed = ((1 - doubt) * own + doubt * scores.mean(axis=1)).sum()
    low, high = _SHARPNESS_RANGE
    for _ in range(14):
        middle = (low * high) ** 0.5
        expected = (_softmax(middle * scores) * scores).sum()
        low, high = (middle, high) if expected < observed else (low, middle)
    return float(low)
