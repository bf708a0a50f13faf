"""From distances to probabilities."""

import numpy as np

from shapeyard.ragged import Array

USUAL_SHARPNESS = 6.0
_CANDIDATES = np.geomspace(1, 64, 49)
_TOUCHING = 1e-6  # Added to distances, so that two of zero share alike.


def shares(distances: Array, sharpness: float) -> Array:
    """Rows that sum to 1, in proportion to ``distances ** -sharpness``."""
    distances = distances.astype(np.float64) + _TOUCHING
    weights = (distances.min(axis=1, keepdims=True) / distances) ** sharpness
    return np.asarray(weights / weights.sum(axis=1, keepdims=True))


def class_distances(distances: Array, labels: Array, classes: int) -> Array:
    """The least distance to each class, infinite where it has no prototype. Labels are sorted."""
    present, starts = np.unique(labels, return_index=True)
    least = np.full((len(distances), classes), np.inf)
    least[:, present] = np.minimum.reduceat(distances, starts, axis=1)
    return least


def fit_sharpness(distances: Array, given: Array) -> float:
    """The sharpness at which confidence best foretells whether the nearest class is ``given``.

    ``distances`` are from shapes to classes, as if those shapes had not been trained on.
    """
    usable = np.isfinite(distances[np.arange(len(given)), given])
    if not usable.any():
        return USUAL_SHARPNESS
    right = distances[usable].argmin(axis=1) == given[usable]
    nearest = np.sort(distances[usable], axis=1)[:, :32]

    def loss(sharpness: float) -> float:
        confidence = shares(nearest, sharpness)[:, 0].clip(0, 0.999)
        # The second term keeps a small sample without mistakes from giving certainty.
        surprise = -np.log(np.where(right, confidence, 1 - confidence)).sum()
        return float(surprise + 2 * np.log(sharpness / USUAL_SHARPNESS) ** 2)

    return float(min(_CANDIDATES, key=loss))
