"""What the classifiers know of a shape."""

import hashlib
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Annotated, Any, NamedTuple, Self

import numpy as np

from shapeyard import texts
from shapeyard.columns import Table
from shapeyard.geometry.contour import Outlines
from shapeyard.geometry.description import Description, Measures, describe_silhouette
from shapeyard.geometry.silhouette import Placement, Silhouette
from shapeyard.learning.copies import signature
from shapeyard.learning.features.vector import LENGTH, feature_vector
from shapeyard.parameters import Extraction
from shapeyard.ragged import Array, Ragged

UNLABELLED = -1
#: Of one width everywhere, since batches are appended to one HDF5 column.
UNIT_TEXT = "S16"


class Descriptor(StrEnum):
    """Something that is computed from a shape's outlines, and that a classifier may need."""

    CHAIN_CODES = "chain_codes"
    PATHS = "paths"
    FEATURES = "features"
    SIGNATURES = "signatures"
    MEASURES = "measures"


#: Each rises whenever the same outlines would give other values. Stored files record them.
VERSIONS = {
    Descriptor.CHAIN_CODES: 1,
    Descriptor.PATHS: 2,
    Descriptor.FEATURES: 2,
    Descriptor.SIGNATURES: 1,
    Descriptor.MEASURES: 2,
}


_NONE = np.empty(0)


class Extracted(NamedTuple):
    description: Description
    chain_code: Array
    #: Each of these is empty unless it was needed.
    radii: Array
    path_lengths: Array
    measures: tuple[float, ...]
    signature: Array
    features: Array

    @classmethod
    def of(
        cls, description: Description, needs: Collection[Descriptor], code: Array | None = None
    ) -> Self:
        """A chain ``code`` that the user supplied replaces the traced one."""
        return cls(
            description,
            description.chain_code if code is None else code,
            description.routes.radii if Descriptor.PATHS in needs else _NONE,
            description.routes.lengths if Descriptor.PATHS in needs else _NONE,
            description.measures if Descriptor.MEASURES in needs else (),
            signature.signature(description.outlines) if Descriptor.SIGNATURES in needs else _NONE,
            feature_vector(description.outlines, pixel_size=description.placement.pixel_size)
            if Descriptor.FEATURES in needs
            else _NONE,
        )


def extract(shape: Silhouette, extraction: Extraction, needs: Collection[Descriptor]) -> Extracted:
    """Describe one shape. Its chain code is always computed."""
    return Extracted.of(describe_silhouette(shape, extraction), needs, shape.chain_code)


@dataclass(frozen=True, eq=False)
class Drawings(Table):
    """Every outline of each shape: enough to draw its mask again."""

    #: Rows of (first row, first column, chain length, signed area).
    heads: Annotated[Ragged, "int32[outlines, 4]"]
    #: The shape's chains, one after another.
    codes: Annotated[Ragged, "uint8[steps]"]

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
    paths: Annotated[Ragged, "float32[paths, samples]"]
    path_lengths: Annotated[Ragged, "float32[paths]"]
    chain_codes: Annotated[Ragged, "uint8[steps]"]
    drawings: Drawings
    #: (n, k) in the order of `Measures`.
    measures: Annotated[Array, "float64[shapes, measures]"]
    #: Equal for shapes that are the same pixel for pixel, wherever they lie in their images.
    digests: Annotated[Array, "uint64[shapes]"]
    #: Nearly equal for copies, however they are turned, mirrored or scaled.
    signatures: Annotated[Array, "float16[shapes, signature]"]
    #: (n, LENGTH), or (n, 0) where no classifier needs them.
    features: Annotated[Array, "float16[shapes, features]"]
    #: (n, 5) numbers of each shape's `Placement`, and its unit as text.
    placements: Annotated[Array, "float64[shapes, 5]"]
    units: Annotated[Array, "text[shapes]"]
    #: The cells of the label table that count as evidence, in the order of `Learning.columns`.
    cells: Annotated[Array, "text[shapes, columns]"]

    @classmethod
    def of(
        cls, shapes: Sequence[Extracted], extraction: Extraction, needs: Collection[Descriptor]
    ) -> Self:
        described = [shape.description for shape in shapes]
        radii = [shape.radii.reshape(-1, extraction.samples) for shape in shapes]

        def matrix(rows: list[Any], descriptor: Descriptor, width: int, kind: type) -> Array:
            return np.array(rows, kind).reshape(len(shapes), width if descriptor in needs else 0)

        return cls(
            Ragged.from_rows(radii, np.float32, (extraction.samples,)),
            Ragged.from_rows([shape.path_lengths for shape in shapes], np.float32),
            Ragged.from_rows([shape.chain_code for shape in shapes], np.uint8),
            Drawings.of([each.outlines for each in described]),
            matrix(
                [s.measures for s in shapes], Descriptor.MEASURES, len(Measures._fields), np.float64
            ),
            np.array([_digest(each.outlines) for each in described], np.uint64),
            matrix(
                [s.signature for s in shapes], Descriptor.SIGNATURES, signature.LENGTH, np.float16
            ),
            matrix([s.features for s in shapes], Descriptor.FEATURES, LENGTH, np.float16),
            np.reshape([each.placement[:-1] for each in described], (-1, 5)).astype(np.float64),
            texts.encode(each.placement.unit for each in described).astype(UNIT_TEXT),
            np.empty((len(shapes), 0), "S1"),
        )

    def placement(self, row: int) -> Placement:
        x, y, x_step, y_step, pixel_size = self.placements[row].tolist()
        return Placement(x, y, x_step, y_step, pixel_size, self.units[row].decode())


def _digest(outlines: Outlines) -> int:
    places = (outlines.starts - outlines.starts[0]).astype("<i4").tobytes()
    digest = hashlib.blake2b(places + outlines.codes.values.tobytes(), digest_size=8)
    return int.from_bytes(digest.digest())
