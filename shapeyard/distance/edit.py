"""The edit distance between extended Freeman chain codes (Abreu and Rico-Juan 2009, eq. 2).

A direction is a real number from 0 up to 8, and NaN stands for the undefined direction "?".
"""

import math
from collections.abc import Iterable
from functools import cache
from itertools import accumulate
from statistics import median
from typing import Any

import numpy as np

from shapeyard.distance.edit_kernels import LANES, UNKNOWN, fill_distances, pack
from shapeyard.errors import UnusableShapeError
from shapeyard.ragged import Array, Ragged

GRID = 32  # Steps between one whole direction and the next.
GAP_COST = 2.0
LONGEST = 2**24  # The kernel sums a string's gains, up to 128 a symbol, in 32 bits.


def edit_distances(a: Iterable[Any], b: Iterable[Any], *, unknown_cost: float = GAP_COST) -> Array:
    """Return the edit distance between each chain code of ``a`` and each of ``b``.

    A substitution costs the angle between the two directions, 0 to 4, and an insertion or a
    deletion costs 2. Whole-number codes give exact results. Other directions, and
    ``unknown_cost``, are first rounded to the nearest 1/32.

    Parameters
    ----------
    a, b : iterable of array-like
        Chain codes of any lengths. A direction is a number from 0 to 8, or "?" or NaN for any.
    unknown_cost : float, default=2
        What it costs to substitute for "?", from 0 to 4.

    Returns
    -------
    ndarray of shape (len(a), len(b))

    >>> edit_distances([[0, 0, 2]], [[0, 7, 2], [0, 2], [0, "?", 2.5]]).tolist()
    [[1.0, 2.0, 2.5]]
    """
    if not 0 <= unknown_cost <= 2 * GAP_COST:
        raise ValueError(f"unknown_cost must lie between 0 and 4, not {unknown_cost}")
    rows, columns = _checked(a, "a"), _checked(b, "b")
    if len(rows) > len(columns):
        return _matrix(columns, rows, unknown_cost).T
    return _matrix(rows, columns, unknown_cost)


def _matrix(few: Ragged, many: Ragged, unknown_cost: float) -> Array:
    """Targets fill the vectors, so ``many`` are the targets, but for any of outstanding length."""
    lengths = many.lengths
    if len(few) < 4 or not (long := lengths > 8 * median(lengths.tolist()) + LANES).any():
        return Targets(many, most_abreast=len(few)).distances(few, unknown_cost)
    out = np.empty((len(few), len(many)))
    out[:, ~long] = Targets(many.take(np.flatnonzero(~long))).distances(few, unknown_cost)
    out[:, long] = Targets(few).distances(many.take(np.flatnonzero(long)), unknown_cost).T
    return out


class Targets:
    """Valid direction strings, laid out once to be compared with any number of queries.

    A few strings leave lanes to spare. They are then repeated, so that up to ``most_abreast``
    queries go side by side.
    """

    def __init__(self, strings: Ragged, most_abreast: int = 1) -> None:
        symbols, lengths, self._count = _symbols(strings.values), strings.lengths, len(strings)
        order = (-lengths).argsort(kind="stable")
        first, sizes = _groups(lengths[order].tolist())
        is_one_group = len(sizes) == 1 and len(strings) > 1
        abreast = max(min(LANES // len(strings), most_abreast), 1) if is_one_group else 1
        self._order, self._owned = order.repeat(abreast), _owned_lanes(abreast)
        self._lengths, self._first = lengths[self._order], np.array(first) * abreast
        self._places = np.array([0, *accumulate(sizes)])
        self._widest = max(sizes, default=0)
        self._packed = _aligned_rows(2, sum(sizes))
        self._any_unknown = bool(symbols.min(initial=0) == UNKNOWN)
        starts = strings.offsets[self._order]
        pack(symbols, starts, self._lengths, self._first, self._places, self._packed)

    def distances(
        self, queries: Ragged, unknown_cost: float = GAP_COST, *, nearest_only: bool = False
    ) -> Array:
        """A ``(queries, targets)`` matrix.

        With ``nearest_only``, which is faster, all but the least of each row are infinite.
        """
        out, offsets = np.full((len(queries), self._count), np.inf), queries.offsets
        rows = (-queries.lengths).argsort(kind="stable")
        fill_distances(
            _symbols(queries.values),
            np.array([offsets[rows], offsets[1:][rows], rows]).T.copy(),
            self._owned,
            self._lengths,
            self._first,
            self._places,
            self._packed,
            self._any_unknown,
            round((2 * GAP_COST - unknown_cost) * GRID),
            nearest_only,
            _aligned_rows(4, max(self._widest, int(queries.lengths.max(initial=0)))),
            self._order,
            1 / GRID,
            out,
        )
        if nearest_only:
            out[out > out.min(axis=1, keepdims=True, initial=np.inf)] = np.inf
        return out


def _groups(lengths: list[int]) -> tuple[list[int], list[int]]:
    """Given the targets' falling lengths, return where each group begins, and its size in bytes.

    Targets side by side all take as long as the longest, so one that is much longer than the
    next few goes alone. Alone, it fills the lanes less well, as if it were 3 (n + 300) / 32 long.
    """
    first, sizes = [0], []
    while (begin := first[-1]) < len(lengths):
        group = lengths[begin : begin + LANES]
        alone = len(group) == 1 or 3 * (sum(group) + 300 * len(group)) < LANES * group[0]
        first.append(begin + (1 if alone else len(group)))
        sizes.append(LANES * (math.ceil(group[0] / LANES) if alone else group[0]))
    return first, sizes


@cache
def _owned_lanes(abreast: int) -> Array:
    """Return a mask of lanes for each of so many queries, which take the lanes in turn."""
    is_own = np.arange(LANES) % abreast == np.arange(abreast)[:, None]
    return np.where(is_own, 255, 0).astype(np.uint8).ravel()


def _aligned_rows(rows: int, length: int) -> Array:
    """Zero bytes with a vector to spare in each row, placed so that none straddles a cache line."""
    length = (length // LANES + 2) * LANES
    memory = np.zeros(rows * length + LANES, np.uint8)
    start = -memory.ctypes.data % LANES
    return memory[start : start + rows * length].reshape(rows, length)


def _symbols(directions: Array) -> Array:
    if directions.dtype.kind != "f":
        return directions.astype(np.int16) * GRID & 255
    steps = np.rint(directions * GRID)
    steps[steps == 256] = 0
    return np.asarray(np.fmax(steps, UNKNOWN, out=steps), np.int16)


def _checked(strings: Iterable[Any], name: str) -> Ragged:
    rows = [_directions(string, name, index) for index, string in enumerate(strings)]
    values = np.concatenate(rows) if rows else np.empty(0)
    joined = Ragged(values, np.array([0, *accumulate(map(len, rows))]))
    outside = (values < 0) | (values > 8)
    if np.count_nonzero(outside):
        at = outside.argmax()
        raise UnusableShapeError(
            f"{name}[{joined.owners[at]}] holds {values[at]:g}; "
            'directions run from 0 to 8, with NaN or "?" for an undefined one'
        )
    return joined


def _directions(string: Any, name: str, index: int) -> Array:
    try:
        row = np.asarray(string)
        if row.ndim == 1 and row.dtype.kind in "UO":
            row = np.array([np.nan if symbol == "?" else float(symbol) for symbol in string])
    except TypeError, ValueError:
        row = None
    if row is None or row.ndim != 1 or row.dtype.kind not in "iuf":
        raise UnusableShapeError(
            f"{name}[{index}] is not a sequence of directions; "
            f'pass {name} as a list of them, such as [[0, 1.5, "?"], [7, 6]]'
        )
    if len(row) > LONGEST:
        raise UnusableShapeError(f"{name}[{index}] has more than {LONGEST:,} directions")
    return row
