"""Answers for a shape that lies otherwise than the training shapes did.

Where orientation counts, a turned shape would lose its label. So a second regression is blind to
orientation, and takes over where it is the surer and no training shape lies like the query.
"""

from dataclasses import dataclass, replace
from typing import Annotated, Self

import numpy as np

from shapeyard.learning.confidence import Evidence
from shapeyard.ragged import Array

_RELUCTANCES = (0.0, 0.5, 1.0, 1.5, 2.0, 3.0, 4.0)
#: The fallback may cost this share of the answers, and at most that share of the mistakes more.
_AFFORDABLE, _MORE_MISTAKES = 0.001, 0.1
_UNLIKENESS_WEIGHT, _STEEPNESS = 2.0, 3.0


@dataclass(frozen=True, eq=False)
class TurnedShapes:
    #: Of the regression that is blind to orientation.
    coefficients: Annotated[Array, "float64[references, classes]"]
    #: From a training shape to the nearest other, in the blocks that a turn changes.
    usual_distance: float
    #: How clear the case must be before the blind regression takes over.
    reluctance: float = 0.0

    def blended(self, evidence: Evidence, blind_kernel: Array, posed_distances: Array) -> Evidence:
        blind = blind_kernel @ self.coefficients
        scores = self._blend(evidence.scores, blind, posed_distances.min(axis=1))
        return Evidence(scores, evidence.typicality)

    def at_no_cost(self, posed: Array, blind: Array, nearest: Array, labels: Array) -> Self | None:
        """Return the least reluctant that loses nothing on these held-out scores, if any does."""
        right = np.mean(posed.argmax(axis=1) == labels)
        least = right - min(_AFFORDABLE, _MORE_MISTAKES * (1 - right))
        for reluctance in _RELUCTANCES:
            tried = replace(self, reluctance=reluctance)
            if np.mean(tried._blend(posed, blind, nearest).argmax(axis=1) == labels) >= least:
                return tried
        return None

    def _blend(self, posed: Array, blind: Array, nearest: Array) -> Array:
        known = np.isfinite(posed[0])
        unlikeness = np.log((nearest + 1e-6) / (self.usual_distance + 1e-6))
        case = _sureness(blind[:, known]) - _sureness(posed[:, known])
        case += _UNLIKENESS_WEIGHT * unlikeness - self.reluctance
        share = (1 + np.tanh(_STEEPNESS * case / 2))[:, None] / 2
        scores = posed.copy()
        scores[:, known] += share * (blind[:, known] - posed[:, known])
        return scores


def _sureness(scores: Array) -> Array:
    """Return how many standard deviations each row's best score lies above its mean."""
    return np.asarray((scores.max(axis=1) - scores.mean(axis=1)) / (scores.std(axis=1) + 1e-9))
