"""All that is found about a set as a whole, with a value for each of its shapes."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from shapeyard.learning.copies.signature import magnitudes
from shapeyard.learning.descriptors import Descriptors
from shapeyard.learning.exploring.asking import ask_ranks
from shapeyard.learning.exploring.morphotypes import morphotypes, typicality
from shapeyard.learning.exploring.oddness import oddness
from shapeyard.learning.exploring.shape_map import map_coordinates
from shapeyard.learning.exploring.space import ShapeSpace
from shapeyard.learning.gallery import Gallery
from shapeyard.learning.neighbourhoods import unit_length
from shapeyard.ragged import Array

NEIGHBOURS_KEPT = 4


@dataclass(frozen=True, eq=False)
class Structure:
    """What only a set without labels is searched for."""

    #: Numbered from 0 by falling size.
    morphotypes: Array
    #: Each shape's mean similarity to the members of its morphotype.
    typicality: Array
    #: 1 for a shape as far from its neighbours as most are. Higher is odder.
    oddness: Array


@dataclass(frozen=True, eq=False)
class Overview:
    """Each array has a value for every row of the set."""

    #: (n, 2) places on the map, from 0 to 1.
    coordinates: Array
    #: From 1 for the shape that is most worth labelling, and 0 for those that are not ranked.
    ask: Array
    #: (n, k) rows of the most similar other shapes, the nearest first.
    neighbours: Array
    structure: Structure | None

    @classmethod
    def of(cls, space: ShapeSpace, labelled: Array, doubt: Array) -> Self:
        """Map a set, given which rows have a label and how much a model doubts each other one."""
        return cls(
            map_coordinates(space)[space.points],
            ask_ranks(space, labelled, doubt),
            space.rows[space.neighbours[:, :NEIGHBOURS_KEPT]][space.points],
            structure=None,
        )

    @classmethod
    def without_labels(
        cls, space: ShapeSpace, shapes: Descriptors, gallery: Gallery, count: int | None
    ) -> Self:
        """Map a set, rank its odd shapes, and find its morphotypes: ``count`` if that is given."""
        groups = morphotypes(space, count)
        found = (
            groups,
            typicality(space, groups),
            oddness(space, shapes.features, gallery.embedding),
        )
        overview = cls.of(space, np.zeros(len(shapes), bool), np.ones(len(shapes)))
        return replace(overview, structure=Structure(*(each[space.points] for each in found)))


def coarse_vectors(shapes: Descriptors) -> Array:
    """Return vectors from the blurred shapes, for a set whose features were not computed."""
    vectors = magnitudes(shapes.signatures[:])
    return unit_length(vectors - vectors.mean(axis=0))
