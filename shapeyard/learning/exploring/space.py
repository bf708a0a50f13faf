"""A set's distinct shapes as points, with their neighbourhoods."""

from functools import cached_property

import numpy as np

from shapeyard.learning import neighbourhoods
from shapeyard.learning.neighbours import nearest_neighbours
from shapeyard.learning.sampling import rank_in_class
from shapeyard.ragged import Array

#: More copies than the eight ways to turn and mirror a picture are a class, as machined parts are.
_FEW_COPIES = 8
#: So many of such a class are points, which is enough for a neighbourhood.
_COPIES_KEPT = 16
_FEW_ORIGINALS = 20


class ShapeSpace:
    """The points of a set. A shape and its few copies are one, lest they form a group of their own.

    ``vectors`` has a unit vector for each row of the set, and ``originals`` the first row that
    holds the same shape.
    """

    def __init__(self, vectors: Array, originals: Array, seed: int) -> None:
        #: The row of each point, and the point of each row.
        self.rows, self.points = np.unique(representatives(originals), return_inverse=True)
        self.vectors = vectors[self.rows].astype(np.float32, copy=False)
        self.seed = seed
        count = neighbourhoods.neighbour_count(len(self.rows))
        #: Each point's nearest other points, the nearest first.
        self.neighbours, self.distances = nearest_neighbours(self.vectors, count, seed)

    def __len__(self) -> int:
        return len(self.rows)

    @cached_property
    def smoothed(self) -> Array:
        """The vectors, each drawn towards those of its neighbourhood."""
        graph = neighbourhoods.weighted_links(self.neighbours, self.distances)
        return neighbourhoods.smoothed(self.vectors, graph)


def representatives(originals: Array) -> Array:
    """Return the row that stands for each row."""
    sizes = np.bincount(originals)
    is_class = (sizes[originals] > _FEW_COPIES) | (np.count_nonzero(sizes) < _FEW_ORIGINALS)
    is_kept = is_class & (rank_in_class(originals) < _COPIES_KEPT)
    return np.where(is_kept, np.arange(len(originals)), originals)
