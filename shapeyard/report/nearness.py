"""Which of a model's training shapes look most like a given one."""

from functools import cached_property

import numpy as np

from shapeyard.geometry.contour import Outlines
from shapeyard.learning.descriptors import Descriptors
from shapeyard.learning.half_floats import as_float32
from shapeyard.learning.prototypes.pictures import contour_distances
from shapeyard.learning.sampling import plain_sample
from shapeyard.parameters import Learning
from shapeyard.ragged import Array, Ragged
from shapeyard.storage.model_records import Examples

#: A model without a gallery is searched by contour, among a seeded sample of this many.
MAX_CONTOURS = 200


class Nearness:
    """Each method sorts ``candidates``, rising rows of the examples, the nearest first."""

    def __init__(self, examples: Examples, learning: Learning) -> None:
        self._gallery, self._drawings = examples.gallery, examples.drawings
        self._learning = learning

    def to_example(self, row: int, candidates: Array) -> Array:
        if self._gallery is None:
            return self._by_contour(self._drawings.outlines(row).codes.take([0]), candidates)
        return self._by_vector(self._vectors[row], candidates)

    def to_shape(self, shape: Descriptors, candidates: Array) -> Array:
        if self._gallery is None:
            return self._by_contour(shape.chain_codes, candidates)
        return self._by_vector(self._gallery.embedding.apply(shape.features)[0], candidates)

    def to_outlines(self, outlines: Outlines, vector: Array | None, candidates: Array) -> Array:
        """Compare a shape of another set, by its ``vector`` in the gallery if it has one."""
        if vector is None:
            return self._by_contour(outlines.codes.take([0]), candidates)
        return self._by_vector(vector, candidates)

    def _by_vector(self, vector: Array, candidates: Array) -> Array:
        similarities = as_float32(self._vectors, candidates) @ vector.astype(np.float32)
        return np.asarray(candidates[np.argsort(-similarities, kind="stable")])

    @cached_property
    def _vectors(self) -> Array:
        """All are read at once, since a file is slow to give scattered rows."""
        assert self._gallery is not None
        return self._gallery.vectors[:]

    def _by_contour(self, code: Ragged, candidates: Array) -> Array:
        if not len(candidates):
            return candidates
        rows = plain_sample(candidates, MAX_CONTOURS, self._learning.seed)
        others = Ragged.from_rows([self._drawings.outlines(row).codes[0] for row in rows], np.uint8)
        distances = contour_distances(code, others, self._learning.orientation)[0]
        return np.asarray(rows[np.argsort(distances, kind="stable")])
