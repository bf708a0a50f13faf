"""Sums of the likelihoods of a path (Yang et al., eq. 4) over many reference paths."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from shapeyard.distance.path_kernels import (
    CUTOFF,
    LANES,
    TINY,
    accumulate,
    as_blocks,
    as_rows,
    lower_bounds,
)
from shapeyard.ragged import Array

#: The numbers of sums of consecutive radii in a block's box, and in each path's summary.
_BOX_GROUPS, _SUMMARY_GROUPS = 10, 20
#: Blocks whose bound is within this share of the cut-off of a query's least bound go first.
_PROMISING = 0.05
_QUERY_TILE = 64


def neighbourly_order(paths: Array) -> Array:
    """An order in which each block holds similar paths: the leaves of a k-d tree."""
    points = np.sqrt(_group_sums(paths, _BOX_GROUPS))
    order, pending = np.arange(len(paths)), [(0, len(paths))]
    while pending:
        start, stop = pending.pop()
        if stop - start > LANES:
            part = np.ascontiguousarray(points[order[start:stop]].T)
            widest = part[part.var(axis=1).argmax()]
            order[start:stop] = order[start:stop][np.argsort(widest, kind="stable")]
            middle = start + LANES * math.ceil((stop - start) / (2 * LANES))
            pending += [(start, middle), (middle, stop)]
    return order


@dataclass(frozen=True, eq=False)
class PathIndex:
    """Reference paths, with two ever finer bounds that let a query pass over a block.

    By Cauchy-Schwarz, eq. 3 on sums of consecutive radii is at most eq. 3 on the radii. The first
    bound is a box round a block's sums, and the second is each path's own sums.
    """

    blocks: Array
    summaries: Array
    lows: Array
    highs: Array
    labels: Array
    owners: Array

    @classmethod
    def of(cls, paths: Array, labels: Array, owners: Array) -> Self:
        """Quickest with paths in `neighbourly_order`. ``owners`` names the shape of each."""
        sums, starts = _group_sums(paths, _BOX_GROUPS), np.arange(0, len(paths), LANES)
        lows, highs = np.minimum.reduceat(sums, starts), np.maximum.reduceat(sums, starts)
        labels, owners = labels.astype(np.int64), owners.astype(np.int64)
        summaries = as_blocks(_group_sums(paths, _SUMMARY_GROUPS))
        return cls(as_blocks(paths), summaries, lows, highs, labels, owners)

    def likelihoods(
        self, paths: Array, classes: int, alpha: float, without: Array
    ) -> tuple[Array, Array]:
        """Return (n, classes) sums of eq. 4, and each path's distance to the nearest reference.

        Each row is divided by its largest term, so as not to underflow.
        Row i leaves out the references that shape ``without[i]`` owns.
        """
        sums, least = np.zeros((len(paths), classes)), np.full(len(paths), np.inf)
        rows, summaries = as_rows(paths), as_rows(_group_sums(paths, _SUMMARY_GROUPS))
        groups, spread = _group_sums(paths, _BOX_GROUPS), 2 * alpha
        without = without.astype(np.int64)
        for start in range(0, len(paths), _QUERY_TILE):
            tile = slice(start, start + _QUERY_TILE)
            bounds = np.zeros((len(self.blocks), len(rows[tile])), np.float32)
            lower_bounds(groups[tile].T.copy(), self.lows, self.highs, bounds)
            accumulate(
                rows[tile],
                summaries[tile],
                without[tile],
                self.blocks,
                self.summaries,
                self.labels,
                self.owners,
                bounds,
                bounds.min(axis=0) + np.float32(_PROMISING * math.sqrt(CUTOFF * spread)),
                float(spread),
                least[tile],
                np.empty(LANES, np.float32),
                sums[tile],
            )
        return sums, np.sqrt(least)


def _group_sums(paths: Array, count: int) -> Array:
    starts = np.unique(np.arange(count) * paths.shape[1] // count)
    return np.asarray(np.add.reduceat(paths, starts, axis=1) + TINY, np.float32)
