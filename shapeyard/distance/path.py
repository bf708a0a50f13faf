"""The distance between skeleton paths (Yang et al., eq. 3)."""

import math

import numpy as np
from numpy.typing import ArrayLike

from shapeyard.distance.path_kernels import LANES, TILE, as_blocks, as_floats, as_rows, fill_matrix
from shapeyard.ragged import Array

# Its reciprocal still fits a float32.
_LEAST_SCALE = 1e-37


def path_distances(a: ArrayLike, b: ArrayLike) -> Array:
    """Return Σ (r − r′)² / (r + r′) between each path of ``a`` and each of ``b``.

    Parameters
    ----------
    a : array-like of shape (n, M)
        The radii along each path, which are finite and not negative.
    b : array-like of shape (m, M)
        The same for the other paths.

    Returns
    -------
    ndarray of shape (n, m) and type float32
        A term of 0/0 counts as 0.

    >>> path_distances([[1, 0]], [[3, 0], [1, 2]]).tolist()
    [[1.0, 2.0]]
    """
    a, b = as_floats(a), as_floats(b)
    if a.ndim != 2 or b.ndim != 2 or a.shape[1] != b.shape[1]:
        raise ValueError(f"expected arrays of shapes (n, M) and (m, M), not {a.shape}, {b.shape}")
    bounds = [float(bound(initial=0)) for each in (a, b) for bound in (each.min, each.max)]
    if not all(0 <= bound < math.inf for bound in bounds):
        raise ValueError("radii must be finite and not negative")
    # The kernel multiplies three radii, so bring them near 1. A power of two changes no digit.
    scale = 2.0 ** math.frexp(max(*bounds, _LEAST_SCALE))[1]
    distances = np.empty((len(a), len(b)), np.float32)
    lanes, blocks = np.empty(LANES, np.float32), as_blocks(b[: TILE * LANES], scale)
    fill_matrix(as_rows(a, scale), b, scale, blocks, lanes, distances)
    return distances
