"""Calling each kernel once, which compiles it or loads it from Numba's cache."""

from collections.abc import Collection

import numpy as np

from shapeyard.geometry.silhouette import Silhouette
from shapeyard.learning.copies.signature import aligned_distances
from shapeyard.learning.descriptors import Descriptor, Descriptors, extract
from shapeyard.learning.exploring.shape_map import map_coordinates
from shapeyard.learning.exploring.space import ShapeSpace
from shapeyard.learning.half_floats import as_float32
from shapeyard.learning.methods import classifier_type, needs_of
from shapeyard.learning.training import Training
from shapeyard.parameters import Extraction, Learning


def warm_up(methods: Collection[str]) -> None:
    needs, only = (
        needs_of(methods) | {Descriptor.MEASURES, Descriptor.SIGNATURES},
        np.zeros(1, np.int64),
    )
    shape = extract(Silhouette(np.tri(8, dtype=bool)), Extraction(), needs)
    table = Descriptors.of([shape], Extraction(), needs)
    aligned_distances(as_float32(table.signatures), table.signatures)
    map_coordinates(ShapeSpace(np.eye(2, dtype=np.float32), np.arange(2), seed=0))
    for method in methods:
        classifier_type(method).warm_up(Training(table, only, only, only, 1, Learning()))
