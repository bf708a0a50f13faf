"""A few numbers on the whole shape, as a taxonomist would note them. None depends on its size."""

import numpy as np

from shapeyard.geometry.contour import Outlines
from shapeyard.learning.features.steps import Steps
from shapeyard.ragged import Array

LENGTH = 20
_RANKS = np.array([0, 0.1, 0.3, 0.5, 0.7, 0.9, 1])


def of(outlines: Outlines, smoothed: Array, steps: Steps, hull: Steps) -> Array:
    """``smoothed`` holds the outer contour under six ever wider blurs, a row for each."""
    lengths = np.abs(np.diff(smoothed[1:], axis=1)).sum(axis=1) + 1e-3
    radii = np.sort(np.abs(smoothed[1]))[np.rint(_RANKS * (smoothed.shape[1] - 1)).astype(int)]
    stretch = abs(steps.shares @ steps.middles**2)
    pieces, holes = outlines.areas[outlines.areas > 0], -outlines.areas[outlines.areas < 0]
    ratios = [
        lengths[0] ** 2,
        _area(steps),
        _area(hull),
        np.abs(steps.vectors).sum() + 1e-2,
        (1 + stretch) / (1.01 - stretch),
    ]
    parts = [holes.sum() / pieces.sum(), 1 - pieces[0] / pieces.sum()]
    counts = [len(pieces), 1 + len(holes)]
    raggedness = 3 * np.log(lengths[:-1] / lengths[1:])
    return np.concatenate(
        [np.log(ratios) / 2, raggedness, np.sqrt(parts), 0.3 * np.log(counts), radii]
    )


def _area(steps: Steps) -> float:
    return float(abs(np.vdot(steps.middles, steps.vectors).imag) / 2 + 1e-2)
