"""The most that this core could do for each distance: its arithmetic, with nothing to load."""

import numba
import numpy as np

from benchmarks.measuring import race
from shapeyard.distance.edit_kernels import LANES, _cell, _gain, _load, _store
from shapeyard.ragged import Array

_TURNS = 1_000_000


def edit_cells_a_second() -> float:
    """Six byte operations a cell, on independent vectors that stay in registers."""
    state = np.random.default_rng(0).integers(0, 128, 8 * LANES, np.uint8)
    (seconds,) = race(lambda: _cells(state, _TURNS))
    return 4 * LANES * _TURNS / seconds


def path_terms_a_second() -> float:
    """One division for two terms, and nothing else, on floats in the first-level cache."""
    values, divisors = np.ones((2, 1024), np.float32)
    (seconds,) = race(lambda: _divisions(values, divisors, _TURNS // 10))
    return 2 * len(values) * (_TURNS // 10) / seconds


@numba.njit
def _cells(state: Array, turns: int) -> None:
    u0, u1 = _load(state, 0), _load(state, LANES)
    u2, u3 = _load(state, 2 * LANES), _load(state, 3 * LANES)
    v0, v1 = _load(state, 4 * LANES), _load(state, 5 * LANES)
    v2, v3 = _load(state, 6 * LANES), _load(state, 7 * LANES)
    b0, b1 = u0, v0
    for _ in range(turns):
        # Gains from the turn before last: the compiler cannot hoist them, and no cell waits.
        g0, g1, g2, g3 = _gain(b0, b1), _gain(b1, u0), _gain(b0, u1), _gain(b1, u2)
        b0, b1 = v2, v3
        u0, v0 = _cell(g0, u0, v0)
        u1, v1 = _cell(g1, u1, v1)
        u2, v2 = _cell(g2, u2, v2)
        u3, v3 = _cell(g3, u3, v3)
    for place, vector in enumerate((u0, u1, u2, u3, v0, v1, v2, v3)):
        _store(state, place * LANES, vector)


@numba.njit(error_model="numpy")
def _divisions(values: Array, divisors: Array, turns: int) -> None:
    for _ in range(turns):
        for at in range(len(values)):
            values[at] /= divisors[at]
