"""The cheapest edit sequence between two chain codes, in full precision (the paper's Q)."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from shapeyard.compiled import kernel
from shapeyard.distance.edit import GAP_COST
from shapeyard.ragged import Array

_SUBSTITUTE, _DELETE, _INSERT = 0, 1, 2
_TIE = 1e-9  # Costs this close differ only by the order of their sums.


@dataclass(frozen=True)
class EditSequence:
    """Operation ``k`` turns ``a[first[k]]`` into ``b[second[k]]``; -1 is the empty string."""

    first: Array
    second: Array
    costs: Array


def edit_sequence(a: ArrayLike, b: ArrayLike, unknown_cost: float = GAP_COST) -> EditSequence:
    """Takes a byte for each pair of symbols.

    Read from the end, ties go to a substitution, then to a deletion.
    """
    a, b = np.array(a, np.float64), np.array(b, np.float64)
    moves = np.empty((len(a) + 1, len(b) + 1), np.uint8)
    pairs, costs = np.empty((2, len(a) + len(b)), np.int64), np.empty(len(a) + len(b))
    start = _trace(a, b, float(unknown_cost), np.empty(len(b) + 1), moves, pairs, costs)
    return EditSequence(pairs[0, start:], pairs[1, start:], costs[start:])


@kernel()
def _substitution(a: float, b: float, unknown_cost: float) -> float:
    turn = abs(a - b)
    return unknown_cost if np.isnan(turn) else min(turn, 8 - turn)


@kernel()
def _trace(
    a: Array, b: Array, unknown_cost: float, row: Array, moves: Array, pairs: Array, costs: Array
) -> int:
    """Fill ``pairs`` and ``costs`` from their ends, and return where the sequence starts."""
    for j in range(len(b) + 1):
        row[j], moves[0, j] = GAP_COST * j, _INSERT
    for i in range(len(a)):
        diagonal, left = row[0], GAP_COST * (i + 1)
        row[0], moves[i + 1, 0] = left, _DELETE
        for j in range(len(b)):
            substitute = diagonal + _substitution(a[i], b[j], unknown_cost)
            diagonal = row[j + 1]
            delete = diagonal + GAP_COST
            left = min(min(substitute, delete), left + GAP_COST)
            row[j + 1] = left
            moves[i + 1, j + 1] = (substitute > left + _TIE) * (1 + (delete > left + _TIE))
    i, j, at = len(a), len(b), len(costs)
    while i > 0 or j > 0:
        move = moves[i, j]
        at -= 1
        pairs[0, at], pairs[1, at], costs[at] = -1, -1, GAP_COST
        if move != _INSERT:
            i -= 1
            pairs[0, at] = i
        if move != _DELETE:
            j -= 1
            pairs[1, at] = j
        if move == _SUBSTITUTE:
            costs[at] = _substitution(a[i], b[j], unknown_cost)
    return at
