"""One prototype from two chain codes (Abreu and Rico-Juan 2009, sections 3.1 to 3.3)."""

import heapq

import numpy as np
from numpy.typing import ArrayLike

from shapeyard.distance.edit_sequence import edit_sequence
from shapeyard.ragged import Array

_NOTHING = 1e-6  # Votes that sum to less than this name no direction.


def merge_pair(a: ArrayLike, b: ArrayLike, tolerance: float) -> Array:
    """Fuse the similar regions of two codes, and put "?" for the rest (section 3.3)."""
    edits = edit_sequence(a, b)
    if len(edits.costs) == 0:
        return np.empty(0)
    similar = similar_operations(edits.costs, tolerance)
    starts = np.r_[0, np.flatnonzero(np.diff(similar)) + 1]
    a_lengths = np.add.reduceat(edits.first >= 0, starts)
    b_lengths = np.add.reduceat(edits.second >= 0, starts)
    lengths = (a_lengths + b_lengths) // 2  # eq. 4
    votes = _votes(a, a_lengths, lengths) + _votes(b, b_lengths, lengths)
    return np.where(np.repeat(similar[starts], lengths), directions_of(votes), np.nan)


def similar_operations(costs: Array, tolerance: float) -> Array:
    """Which operations of an edit sequence lie in C_S, by the greedy search of section 3.2.

    The cheapest are taken while eq. 6 holds. Among equals, the one with the most neighbours
    already taken (eq. 8) goes first, which makes few long regions, and then the earliest.
    """
    costs = costs.round(5)
    spent = np.sort(costs).cumsum()
    affordable = int((spent <= tolerance * costs.sum() + 1e-7).sum())
    if affordable == len(costs):
        return np.ones(len(costs), bool)
    # Order matters only at the cost where the budget runs out.
    last = np.sort(costs)[affordable]
    taken, tied = np.pad(costs < last, 1).tolist(), np.pad(costs == last, 1).tolist()

    def rank(at: int) -> tuple[int, int]:
        return -(taken[at - 1] + taken[at + 1]), at

    waiting = sorted(rank(at) for at in np.flatnonzero(tied).tolist())
    wanted = affordable - sum(taken)
    while wanted:
        _, at = heapq.heappop(waiting)
        if not taken[at]:
            taken[at], wanted = True, wanted - 1
            for neighbour in (at - 1, at + 1):
                if tied[neighbour]:
                    heapq.heappush(waiting, rank(neighbour))
    return np.array(taken[1:-1])


def resample(code: Array, length: int) -> Array:
    """One string at another length, by the votes of eq. 5."""
    return directions_of(_votes(code, [len(code)], [length]))


def vectors_of(directions: ArrayLike) -> Array:
    """Complex unit vectors, x to the right and y up. "?" gives zero."""
    vectors: Array = np.exp(np.asarray(directions, np.float64) * (1j * np.pi / 4))
    return np.where(np.isnan(vectors), 0, vectors)


def directions_of(vectors: Array) -> Array:
    """The directions of complex vectors. Zero gives "?"."""
    # Rounded, so that float32 cannot make 8 of a direction just below it.
    directions = (np.angle(vectors) * (4 / np.pi)).round(5) % 8
    return np.where(np.abs(vectors) < _NOTHING, np.nan, directions)


def _votes(code: ArrayLike, lengths: ArrayLike, new_lengths: ArrayLike) -> Array:
    """Eq. 5 for consecutive regions: each new symbol sums the old in proportion to overlap."""
    running = np.r_[0, vectors_of(code).cumsum()]
    lengths, counts = np.asarray(lengths), np.asarray(new_lengths)
    region = np.repeat(np.arange(len(counts)), counts)
    width = lengths[region] / counts[region]
    index = np.arange(len(region)) - (counts.cumsum() - counts)[region]
    start = (lengths.cumsum() - lengths)[region] + index * width
    before, after = np.interp([start, start + width], np.arange(len(running)), running)
    return np.asarray(after - before)
