"""Freeman chain codes: 0 is east, and each next direction turns an eighth counter-clockwise.

Coordinates are (row, column), with rows running down::

    3 2 1
    4 . 0
    5 6 7
"""

from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike

from shapeyard.ragged import Array

STEPS = np.array([(0, 1), (-1, 1), (-1, 0), (-1, -1), (0, -1), (1, -1), (1, 0), (1, 1)], np.int32)
#: As column + i·row.
COMPLEX_STEPS = STEPS @ np.array([1j, 1])
STEP_LENGTHS = np.hypot(*STEPS.T.astype(np.float64))


def walk(code: Array, start: ArrayLike = (0, 0)) -> Array:
    """Return the ``len(code) + 1`` pixels that a whole-number code visits, as (n, 2)."""
    points = np.empty((len(code) + 1, 2), np.int32)
    points[0], points[1:] = start, STEPS.take(code, axis=0)
    return points.cumsum(axis=0, out=points)


@lru_cache(maxsize=1024)
def flat_steps(width: int) -> Array:
    """Return each direction as a change of index in a flattened image."""
    return np.asarray(STEPS[:, 0] * np.int64(width) + STEPS[:, 1])
