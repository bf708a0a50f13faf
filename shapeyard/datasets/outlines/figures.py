"""The rings of figures that annotation tools store by their bounding box or their knots."""

import numpy as np
from numpy.typing import ArrayLike

from shapeyard.ragged import Array

_QUARTER = np.linspace(0, np.pi / 2, 46)


def rectangle(low: ArrayLike, high: ArrayLike, radii: ArrayLike = 0) -> Array:
    """Return the ring between two corners, which are rounded with these radii along x and y."""
    half = (np.asarray(high, float) - low) / 2
    radii = np.minimum(radii, half)
    arc = half - radii + radii * np.column_stack([np.cos(_QUARTER), np.sin(_QUARTER)])
    arc = arc if radii.any() else arc[:1]
    ring: Array = np.vstack([arc, arc[::-1] * (-1, 1), -arc, arc[::-1] * (1, -1)]) + low + half
    return ring


def ellipse(low: ArrayLike, high: ArrayLike) -> Array:
    return rectangle(low, high, np.inf)


def closed_spline(knots: Array) -> Array:
    """Return a closed cubic spline through knots that are spaced by the roots of their gaps."""
    from scipy.interpolate import CubicSpline

    knots = knots[(knots != np.roll(knots, 1, axis=0)).any(axis=1)]
    knots = np.vstack([knots, knots[:1]])
    times = np.r_[0, np.sqrt(np.hypot(*np.diff(knots, axis=0).T)).cumsum()]
    spline = CubicSpline(times, knots, bc_type="periodic")
    return np.asarray(spline(np.linspace(0, times[-1], max(360, 4 * len(knots)))))
