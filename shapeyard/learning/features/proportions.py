"""A few numbers on the whole shape, as a taxonomist would note them. None depends on its size."""

from collections.abc import Sequence

import numpy as np

from shapeyard.geometry.contour import Outlines
from shapeyard.learning.features.steps import Steps
from shapeyard.ragged import Array

LENGTH = 20
_RANKS = np.array([0, 0.1, 0.3, 0.5, 0.7, 0.9, 1])


def of(shapes: Sequence[Outlines], blurred: Array, steps: Steps, hulls: Steps) -> Array:
    """``blurred`` holds each shape's outer contour under five ever wider blurs."""
    lengths = np.abs(np.diff(blurred, axis=2)).sum(axis=2) + 1e-3
    ranks = np.rint(_RANKS * (blurred.shape[2] - 1)).astype(int)
    radii = np.sort(np.abs(blurred[:, 0]))[:, ranks]
    stretch = np.abs(steps.sums(steps.shares * steps.middles**2))
    ratios = [
        lengths[:, 0] ** 2,
        _areas(steps),
        _areas(hulls),
        steps.sums(np.abs(steps.vectors)) + 1e-2,
        (1 + stretch) / (1.01 - stretch),
    ]
    raggedness = 3 * np.log(lengths[:, :-1] / lengths[:, 1:])
    parts = np.array([_parts(shape.areas.tolist()) for shape in shapes])
    return np.hstack(
        [np.log(ratios).T / 2, raggedness, np.sqrt(parts[:, :2]), 0.3 * np.log(parts[:, 2:]), radii]
    )


def _parts(areas: list[int]) -> tuple[float, float, int, int]:
    """Return the shares of the holes and of the lesser pieces, and a count of either."""
    pieces = [area for area in areas if area > 0]
    whole = sum(pieces)
    return 1 - sum(areas) / whole, 1 - pieces[0] / whole, len(pieces), 1 + len(areas) - len(pieces)


def _areas(steps: Steps) -> Array:
    return np.asarray(np.abs(steps.sums((steps.middles.conj() * steps.vectors).imag)) / 2 + 1e-2)
