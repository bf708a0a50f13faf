"""Which features count, and how much: the views between which cross-validation chooses."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from shapeyard.compiled import kernel
from shapeyard.learning.features.vector import BLOCKS, LENGTH, Part, part_columns
from shapeyard.parameters import Learning, Orientation
from shapeyard.ragged import Array

#: The weight of each part in a view, the most invariant view first.
_VIEWS = {
    Orientation.INVARIANT: {Part.INVARIANT: 1.0},
    Orientation.HANDED: {Part.INVARIANT: 0.6, Part.HANDED: 0.4},
    Orientation.UPRIGHT: {Part.INVARIANT: 0.5, Part.UPRIGHT: 0.5},
}
_SIZE_WEIGHT = 0.2
# A gain is clear where it is unlikely by chance, and large both outright and beside the errors,
# or beside the right answers where those are fewer, as with very many classes.
_CLEAR_Z, _CLEAR_GAIN, _CLEAR_SHARE = 2.33, 0.02, 0.25
# Keeps a block that hardly varies from having its rounding noise blown up.
_LEAST_VARIANCE = 1e-3
_HALVES = np.arange(2**16, dtype=np.uint16).view(np.float16).astype(np.float32)


def candidates(learning: Learning) -> list[Orientation]:
    return list(_VIEWS) if learning.orientation is Orientation.AUTO else [learning.orientation]


def weights(view: Orientation, use_size: bool) -> dict[Part, float]:
    return _VIEWS[view] | ({Part.SIZE: _SIZE_WEIGHT} if use_size else {})


def choose(right: dict[Orientation, Array]) -> Orientation:
    """The most invariant view that no other clearly beats, given which shapes each got right."""
    chosen, *others = right
    for view in others:
        errors, shapes = np.count_nonzero(~right[chosen]), len(right[chosen])
        if is_clear_gain(right[chosen], right[view], _CLEAR_SHARE * min(errors, shapes - errors)):
            chosen = view
    return chosen


def is_clear_gain(before: Array, after: Array, least: float = 0) -> bool:
    """Given which shapes were right before and after."""
    won, lost = np.count_nonzero(after & ~before), np.count_nonzero(before & ~after)
    bar = max(_CLEAR_Z * math.sqrt(won + lost), _CLEAR_GAIN * len(before), least)
    return bool(won - lost > bar)


@dataclass(frozen=True, eq=False)
class Scaling:
    """Centres the features, and gives each block its share of a part's total variance of 1."""

    mean: Array
    factors: Array

    @classmethod
    def fit(cls, features: Array) -> Self:
        zeros = np.zeros(LENGTH, np.float32)
        features = _widened(features, np.arange(LENGTH), zeros, zeros + 1)
        mean, variances = features.mean(axis=0), features.var(axis=0)
        totals = {part: sum(b.weight for b in BLOCKS if b.part is part) for part in Part}
        ends = np.cumsum([block.length for block in BLOCKS])
        factors = []
        for block, each in zip(BLOCKS, np.split(variances, ends[:-1]), strict=True):
            each = each + np.float32(_LEAST_VARIANCE / block.length)
            # Halfway to unit variance, so that quiet bins have a say but empty ones do not shout.
            squares = 1 / np.sqrt(each + 0.3 * each.mean())
            factors.append(
                np.sqrt(squares * (block.weight / totals[block.part] / (squares @ each)))
            )
        return cls(mean, np.concatenate(factors))

    def apply(self, features: Array, parts: dict[Part, float]) -> Array:
        """Float32 points, whose squared distances mix the parts by the given weights."""
        columns = np.r_[tuple(map(part_columns, parts))]
        factors = [self.factors[part_columns(p)] * math.sqrt(w) for p, w in parts.items()]
        return _widened(features, columns, self.mean[columns], np.concatenate(factors))


def _widened(features: Array, columns: Array, mean: Array, factors: Array) -> Array:
    """``(features[:, columns] - mean) * factors``. NumPy is slow to read float16."""
    bits = np.require(features, np.float16, ["C", "W"]).view(np.uint16)
    points = np.empty((len(bits), len(columns)), np.float32)
    _widen(bits, _HALVES, columns.astype(np.uint32), mean, factors, points)
    return points


@kernel()
def _widen(
    bits: Array, halves: Array, columns: Array, mean: Array, factors: Array, points: Array
) -> None:
    for row in range(len(bits)):
        for n in range(len(columns)):
            points[row, n] = (halves[bits[row, columns[n]]] - mean[n]) * factors[n]
