"""Which blocks of features count under each orientation, and how each block is scaled."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Self

import numpy as np

from shapeyard.learning.features.vector import BLOCKS, Aspect
from shapeyard.learning.half_floats import as_float32, widened
from shapeyard.parameters import Orientation
from shapeyard.ragged import Array

#: The weight of each aspect in a view.
_VIEWS = {
    Orientation.INVARIANT: {Aspect.INVARIANT: 1.0},
    Orientation.HANDED: {Aspect.INVARIANT: 0.6, Aspect.HANDED: 0.4},
    Orientation.UPRIGHT: {Aspect.INVARIANT: 0.5, Aspect.HANDED: 0.06, Aspect.UPRIGHT: 0.5},
}
_SIZE_WEIGHT = 0.2
# Keeps a block that hardly varies from having its rounding noise blown up.
_LEAST_VARIANCE = 1e-3
_LENGTHS = tuple(block.length for block in BLOCKS)


def weights(view: Orientation, use_size: bool) -> Array:
    """Return the usual weight of each of the `BLOCKS`, which is 0 where the view is blind to it."""
    aspects = _VIEWS[view] | {Aspect.SIZE: _SIZE_WEIGHT * use_size}
    totals = {aspect: sum(b.weight for b in BLOCKS if b.aspect is aspect) for aspect in Aspect}
    return np.array([aspects.get(b.aspect, 0) * b.weight / totals[b.aspect] for b in BLOCKS])


def of_aspect(*aspects: Aspect) -> Array:
    """Tell which of the `BLOCKS` have one of these aspects."""
    return np.array([block.aspect in aspects for block in BLOCKS])


def blind_and_posed(block_weights: Array) -> tuple[Array, Array]:
    """Part the weights into those that no turn or mirroring matters to, and the others."""
    posed = np.pad(of_aspect(Aspect.HANDED, Aspect.UPRIGHT), (0, len(block_weights) - len(BLOCKS)))
    return block_weights * ~posed, block_weights * posed


@dataclass(frozen=True, eq=False)
class Scaling:
    """Centres the features, and gives each block a total variance of 1."""

    mean: Annotated[Array, "float32[features]"]
    factors: Annotated[Array, "float32[features]"]
    lengths: Annotated[Array, "int64[blocks]"]

    @classmethod
    def fit(cls, features: Array, lengths: Sequence[int] = _LENGTHS) -> Self:
        features = as_float32(features)
        mean = features.mean(axis=0)
        features -= mean
        variances, factors = np.einsum("ij,ij->j", features, features) / len(features), []
        for each in np.split(variances, np.cumsum(lengths)[:-1]):
            each = each + np.float32(_LEAST_VARIANCE / len(each))
            # Halfway to unit variance, so that quiet bins have a say but empty ones do not shout.
            squares = 1 / np.sqrt(each + 0.3 * each.mean())
            factors.append(np.sqrt(squares / (squares @ each)))
        return cls(mean, np.concatenate(factors), np.array(lengths))

    def weighted(self, block_weights: Array) -> tuple[Array, Array]:
        """Return the columns that count under these weights, and the factor of each."""
        factors = self.factors[:] * np.sqrt(block_weights).repeat(self.lengths[:]).astype(
            np.float32
        )
        columns = np.flatnonzero(factors)
        return columns, factors[columns]

    def apply(self, features: Array, block_weights: Array) -> Array:
        """Return float32 points, whose squared distances mix the blocks by the given weights."""
        columns, factors = self.weighted(block_weights)
        return widened(features, columns, self.mean[:][columns], factors)
