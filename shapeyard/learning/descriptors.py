"""What the classifiers know of a shape, and of a set of training shapes."""

import hashlib
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from shapeyard import texts
from shapeyard.columns import Table
from shapeyard.geometry.contour import Outlines
from shapeyard.geometry.description import Description, Measures, describe_silhouette
from shapeyard.geometry.silhouette import Placement, Silhouette
from shapeyard.learning.features.vector import LENGTH, feature_vector
from shapeyard.parameters import Extraction, Learning, Method
from shapeyard.ragged import Array, Ragged

UNLABELLED = -1
#: Of one width everywhere, since batches are appended to one HDF5 column.
UNIT_TEXT = "S16"


class Extracted(NamedTuple):
    description: Description
    chain_code: Array
    features: Array | None


def extract(shape: Silhouette, extraction: Extraction, methods: Collection[Method]) -> Extracted:
    """Describe one shape. A chain code that the user supplied replaces the traced one."""
    description = describe_silhouette(shape, extraction)
    return Extracted(
        description,
        description.chain_code if shape.chain_code is None else shape.chain_code,
        feature_vector(description) if Method.COMBINED in methods else None,
    )


@dataclass(frozen=True, eq=False)
class Drawings(Table):
    """Every outline of each shape: enough to draw its mask again."""

    #: Rows of (first row, first column, chain length, signed area).
    heads: Ragged
    #: The shape's chains, one after another.
    codes: Ragged

    @classmethod
    def of(cls, shapes: Sequence[Outlines]) -> Self:
        heads = [np.column_stack([each.starts, each.codes.lengths, each.areas]) for each in shapes]
        codes = [each.codes.values for each in shapes]
        return cls(Ragged.from_rows(heads, np.int32, (4,)), Ragged.from_rows(codes, np.uint8))

    def outlines(self, row: int) -> Outlines:
        heads = self.heads[row]
        return Outlines(
            heads[:, :2], Ragged.from_lengths(self.codes[row], heads[:, 2]), heads[:, 3]
        )


@dataclass(frozen=True, eq=False)
class Descriptors(Table):
    #: (paths, M) radii of each shape, in one direction.
    paths: Ragged
    path_lengths: Ragged
    chain_codes: Ragged
    drawings: Drawings
    #: (n, k) in the order of `Measures`.
    measures: Array
    #: Equal for shapes that are the same pixel for pixel, wherever they lie in their images.
    digests: Array
    #: (n, LENGTH) for the combined classifier, or (n, 0) where that was left out.
    features: Array
    #: (n, 5) numbers of each shape's `Placement`, and its unit as text.
    placements: Array
    units: Array

    @classmethod
    def of(
        cls, shapes: Sequence[Extracted], extraction: Extraction, methods: Collection[Method]
    ) -> Self:
        described = [shape.description for shape in shapes]
        routes = [each.routes for each in described]
        features = [shape.features for shape in shapes if shape.features is not None]
        width = LENGTH if Method.COMBINED in methods else 0
        return cls(
            Ragged.from_rows([each.radii for each in routes], np.float32, (extraction.samples,)),
            Ragged.from_rows([each.lengths for each in routes], np.float32),
            Ragged.from_rows([shape.chain_code for shape in shapes], np.uint8),
            Drawings.of([each.outlines for each in described]),
            np.reshape([each.measures for each in described], (-1, len(Measures._fields))),
            np.array([_digest(each.outlines) for each in described], np.uint64),
            np.array(features, np.float16).reshape(len(shapes), width),
            np.reshape([each.placement[:-1] for each in described], (-1, 5)).astype(np.float64),
            texts.encode(each.placement.unit for each in described).astype(UNIT_TEXT),
        )

    def placement(self, row: int) -> Placement:
        x, y, x_step, y_step, pixel_size = self.placements[row].tolist()
        return Placement(x, y, x_step, y_step, pixel_size, self.units[row].decode())


@dataclass(frozen=True, eq=False)
class Training:
    """The rows of a table that a classifier may learn from."""

    descriptors: Descriptors
    #: The class number of every row of the table.
    labels: Array
    #: A number for every row. Rows that share one stay together in any inner split.
    groups: Array
    rows: Array
    classes: int
    learning: Learning


def _digest(outlines: Outlines) -> int:
    places = (outlines.starts - outlines.starts[0]).astype("<i4").tobytes()
    digest = hashlib.blake2b(places + outlines.codes.values.tobytes(), digest_size=8)
    return int.from_bytes(digest.digest())
