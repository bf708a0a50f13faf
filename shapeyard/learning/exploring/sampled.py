"""The map and the ranks of a large set, made from samples so that most of the work can be shared.

A sample of landmarks is mapped, and every shape is placed among its nearest landmarks.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from shapeyard.columns import Table
from shapeyard.learning.exploring.asking import ask_ranks_by_sample
from shapeyard.learning.exploring.overview import NEIGHBOURS_KEPT
from shapeyard.learning.exploring.shape_map import map_coordinates
from shapeyard.learning.exploring.space import ShapeSpace, representatives
from shapeyard.learning.neighbours import nearest_among
from shapeyard.learning.sampling import plain_sample
from shapeyard.ragged import Array, take_rows

#: A set with more points than this is large.
MOST_POINTS = 20_000
_LANDMARKS = 8_000


def is_large(originals: Array) -> bool:
    return len(np.unique(representatives(originals))) > MOST_POINTS


@dataclass(frozen=True, eq=False)
class Places(Table):
    """Two columns of an `Overview`."""

    coordinates: Array
    neighbours: Array


@dataclass(frozen=True, eq=False)
class SampledOverview:
    #: For each row of the set.
    vectors: Array
    ask: Array
    #: The rows of the landmarks, their vectors and their places on the map.
    landmarks: Array
    landmark_vectors: Array
    coordinates: Array

    @classmethod
    def of(cls, vectors: Array, originals: Array, labelled: Array, doubt: Array, seed: int) -> Self:
        rows = plain_sample(np.unique(representatives(originals)), _LANDMARKS, seed)
        space = ShapeSpace(vectors[rows], np.arange(len(rows)), seed)
        ask = ask_ranks_by_sample(vectors, originals, labelled, doubt, MOST_POINTS, seed)
        return cls(vectors, ask, rows, space.vectors, map_coordinates(space))

    def places(self, rows: Array) -> Places:
        """Place these rows. The median keeps a shape out of the gap between two groups."""
        own = take_rows(self.vectors, rows)
        nearest = nearest_among(self.landmark_vectors[:], own, NEIGHBOURS_KEPT + 1)
        neighbours = self.landmarks[:][nearest]
        # A landmark finds itself too, and moves that to the end.
        order = np.argsort(neighbours == rows[:, None], axis=1, kind="stable")
        coordinates = np.median(self.coordinates[:][nearest], axis=1)
        return Places(coordinates, np.take_along_axis(neighbours, order, 1)[:, :-1])
