"""The links from each shape to its most similar others, among which its copies are.

The search has two steps, and a job can share each among its workers: `Neighbours` for each search
tree, and then `Links` for each run of rows.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from shapeyard.columns import Table
from shapeyard.learning.copies.signature import aligned_distances, magnitudes, pixel_noise
from shapeyard.learning.half_floats import as_float32
from shapeyard.learning.neighbours import MAX_EXACT, TREES, nearest_neighbours, nearest_of_all
from shapeyard.ragged import Array

#: How far the outlines of copies may lie apart, in pixels.
TOLERANCE = 0.6
#: More than the eight ways to turn and mirror a pixel grid, so that those do not hide the others.
_NEIGHBOURS = 12
_BATCH = 256


def tolerance(noise: Array, other_noise: Array) -> Array:
    """Return how far apart the signatures of copies may lie, given their `pixel_noise`."""
    return np.asarray(TOLERANCE * np.hypot(noise, other_noise))


@dataclass(frozen=True, eq=False)
class Neighbours(Table):
    """Each shape's nearest others in one search tree."""

    rows: Array
    #: A lower bound of each one's distance.
    least: Array

    @classmethod
    def of(cls, points: Array, tree: int) -> Self:
        """Search among the signatures' `magnitudes`."""
        return cls(*nearest_neighbours(points, _NEIGHBOURS, trees=[tree]))


@dataclass(frozen=True, eq=False)
class Links(Table):
    first: Array
    #: Always a later row than `first`.
    second: Array
    lengths: Array

    @classmethod
    def among(cls, signatures: Array) -> Self:
        """Take both steps for all the shapes."""
        points, trees = magnitudes(signatures), range(TREES if len(signatures) > MAX_EXACT else 1)
        found = [Neighbours.of(points, tree) for tree in trees]
        return cls.of(signatures, np.arange(len(signatures)), found)

    @classmethod
    def of(cls, signatures: Array, rows: Array, trees: Sequence[Neighbours]) -> Self:
        """Link each of ``rows`` that may have a copy to its neighbours, which ``trees`` list."""
        others, least = nearest_of_all([t.rows for t in trees], [t.least for t in trees])
        noise = pixel_noise(signatures)
        is_suspect = (least <= tolerance(noise[rows, None], noise[others])).any(axis=1)
        ends = np.sort([rows[is_suspect].repeat(others.shape[1]), others[is_suspect].ravel()], 0)
        # Many neighbours name each other, and such a pair is aligned once.
        first, second = ends[:, _first_of_each(*ends)]
        lengths = np.empty(len(first))
        for start in range(0, len(first), _BATCH):
            batch = slice(start, start + _BATCH)
            lengths[batch] = aligned_distances(
                as_float32(signatures, first[batch]), as_float32(signatures, second[batch])
            )
        return cls(first, second, lengths)

    def distinct(self) -> Self:
        """Return each link once, in the order of their ends."""
        return self.take(_first_of_each(self.first, self.second))


def _first_of_each(first: Array, second: Array) -> Array:
    return np.asarray(np.unique(first << 32 | second, return_index=True)[1])
