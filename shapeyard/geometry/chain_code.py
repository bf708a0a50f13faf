"""Freeman chain codes: 0 is east, and each next direction turns an eighth counter-clockwise.

Coordinates are (row, column), with rows running down::

    3 2 1
    4 . 0
    5 6 7
"""

import numpy as np
from numpy.typing import ArrayLike

from shapeyard.ragged import Array

STEPS = np.array([(0, 1), (-1, 1), (-1, 0), (-1, -1), (0, -1), (1, -1), (1, 0), (1, 1)], np.int32)


def walk(code: Array, start: ArrayLike = (0, 0)) -> Array:
    """The ``len(code) + 1`` pixels that a whole-number code visits, as an (n, 2) array."""
    return np.cumsum(np.vstack([np.asarray(start, np.int32), STEPS[code]]), axis=0, dtype=np.int32)
