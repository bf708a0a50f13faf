"""How good a set of predictions is."""

import math

import numpy as np

from shapeyard.ragged import Array

_CALIBRATION_BINS = 15
_Z_95 = 1.96


def balanced_accuracy(given: Array, right: Array) -> float:
    """The mean of the classes' own accuracies."""
    tested = np.bincount(given)
    return float(np.mean(np.bincount(given, right)[tested > 0] / tested[tested > 0]))


def wilson_interval(share: float, count: int) -> tuple[float, float]:
    """The 95% interval of a share of ``count`` trials."""
    extra = _Z_95**2 / count
    centre, half = share + extra / 2, math.sqrt(extra * (share * (1 - share) + extra / 4))
    return max((centre - half) / (1 + extra), 0.0), min((centre + half) / (1 + extra), 1.0)


def calibration_error(right: Array, confidence: Array) -> float:
    """The expected calibration error over equally wide bins of confidence."""
    bins = np.minimum((confidence * _CALIBRATION_BINS).astype(int), _CALIBRATION_BINS - 1)
    return float(np.abs(np.bincount(bins, right - confidence)).sum() / len(right))
