"""Which features count, and how much: the views between which cross-validation chooses."""

import math
from dataclasses import dataclass
from typing import Annotated, Self

import numpy as np

from shapeyard.compiled import kernel
from shapeyard.learning.features.vector import BLOCKS, LENGTH, Aspect, aspect_columns
from shapeyard.parameters import Orientation
from shapeyard.ragged import Array

#: The weight of each aspect in a view, the most invariant view first.
_VIEWS = {
    Orientation.INVARIANT: {Aspect.INVARIANT: 1.0},
    Orientation.HANDED: {Aspect.INVARIANT: 0.6, Aspect.HANDED: 0.4},
    Orientation.UPRIGHT: {Aspect.INVARIANT: 0.5, Aspect.UPRIGHT: 0.5},
}
_SIZE_WEIGHT = 0.2
# Keeps a block that hardly varies from having its rounding noise blown up.
_LEAST_VARIANCE = 1e-3
_HALVES = np.arange(2**16, dtype=np.uint16).view(np.float16).astype(np.float32)


def weights(view: Orientation, use_size: bool) -> dict[Aspect, float]:
    return _VIEWS[view] | ({Aspect.SIZE: _SIZE_WEIGHT} if use_size else {})


@dataclass(frozen=True, eq=False)
class Scaling:
    """Centres the features, and gives each block its share of an aspect's total variance of 1."""

    mean: Annotated[Array, "float32[features]"]
    factors: Annotated[Array, "float32[features]"]

    @classmethod
    def fit(cls, features: Array) -> Self:
        zeros = np.zeros(LENGTH, np.float32)
        features = _widened(features, np.arange(LENGTH), zeros, zeros + 1)
        mean, variances = features.mean(axis=0), features.var(axis=0)
        totals = {aspect: sum(b.weight for b in BLOCKS if b.aspect is aspect) for aspect in Aspect}
        ends = np.cumsum([block.length for block in BLOCKS])
        factors = []
        for block, each in zip(BLOCKS, np.split(variances, ends[:-1]), strict=True):
            each = each + np.float32(_LEAST_VARIANCE / block.length)
            # Halfway to unit variance, so that quiet bins have a say but empty ones do not shout.
            squares = 1 / np.sqrt(each + 0.3 * each.mean())
            factors.append(
                np.sqrt(squares * (block.weight / totals[block.aspect] / (squares @ each)))
            )
        return cls(mean, np.concatenate(factors))

    def apply(self, features: Array, aspects: dict[Aspect, float]) -> Array:
        """Float32 points, whose squared distances mix the aspects by the given weights."""
        columns = np.r_[tuple(map(aspect_columns, aspects))]
        factors = [self.factors[aspect_columns(p)] * math.sqrt(w) for p, w in aspects.items()]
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
