"""Letting the way that a shape lies settle the close calls of a classifier that is blind to it.

Specimens of a class often lie alike, though a turned one is still of that class. A second
regression sees the pose too, and gets so small a say that turned shapes keep their labels.
"""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from shapeyard.learning.combined import ridge, views
from shapeyard.learning.confidence import surprises
from shapeyard.parameters import Orientation
from shapeyard.ragged import Array

NOTE = (
    "Orientation invariant (chosen by cross-validation on the training shapes). The shapes of a "
    "class tend to lie alike, so how a shape lies settles close calls."
)
_SHARE = 0.3
#: The held-out gain that is needed, in standard errors.
_LIKELY = 1.2


@dataclass(frozen=True, eq=False)
class PoseHint:
    #: Of the blocks that a turn changes. The others count as in the blind regression.
    weights: Annotated[Array, "float64[blocks]"]
    coefficients: Annotated[Array, "float64[references, classes]"]

    def blended(self, scores: Array, blind_kernel: Array, posed_distances: Array) -> Array:
        return blend(scores, blind_kernel * ridge.gaussian(posed_distances) @ self.coefficients)


def weights_beside(blind_weights: Array) -> Array:
    """Weigh the blocks that see the pose as much, together, as all the others."""
    posed = views.blind_and_posed(views.weights(Orientation.UPRIGHT, use_size=False))[1]
    posed = np.pad(posed, (0, len(blind_weights) - len(posed)))
    return np.asarray(posed * blind_weights.sum() / posed.sum())


def blend(blind: Array, posed: Array) -> Array:
    """Keep each row's best score, by which a strange or broken shape is told."""
    scores = blind + _SHARE * (posed - blind)
    return np.asarray(scores + (blind.max(axis=1) - scores.max(axis=1))[:, None])


def helps(blind: Array, blended: Array, labels: Array) -> bool:
    """Tell whether the blended held-out scores foretell the labels better than the blind ones."""
    if (blind.argmax(axis=1) == labels).all():
        return False  # With no mistake to mend, exact invariance is worth more.
    gains = surprises(blind, labels) - surprises(blended, labels)
    return bool(gains.mean() * np.sqrt(len(gains)) > _LIKELY * gains.std())
