"""What the classifiers know of a shape."""

import hashlib
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Annotated, Any, NamedTuple, Self

import numpy as np

from shapeyard import texts
from shapeyard.columns import Table
from shapeyard.geometry.contour import Outlines
from shapeyard.geometry.description import Description, describe_silhouette
from shapeyard.geometry.measures import Measures
from shapeyard.geometry.silhouette import Placement, Silhouette
from shapeyard.learning.copies.signature import signatures
from shapeyard.learning.features.mending import mended
from shapeyard.learning.features.vector import feature_vectors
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

#: The fields of `Descriptors` that hold each descriptor. A chain code may be the user's own.
_FIELDS = {
    Descriptor.PATHS: ("paths", "path_lengths"),
    Descriptor.FEATURES: ("features",),
    Descriptor.SIGNATURES: ("signatures",),
    Descriptor.MEASURES: ("measures",),
}
#: What only a shape's image can tell, by the names in `Outlines` and in `Measures`.
IMAGE_FACTS = ("specks_dropped", "pinholes_filled", "touches_frame")

_NONE = np.empty(0)


class Extracted(NamedTuple):
    """The work on one shape whose time depends on that shape. `Descriptors.of` does the rest."""

    outlines: Outlines
    placement: Placement
    chain_code: Array
    #: The outlines with any narrow crack closed, if features are needed.
    mended: Outlines
    #: Each of these is empty unless it was needed.
    radii: Array
    path_lengths: Array
    measures: tuple[float, ...]

    @classmethod
    def of(
        cls, description: Description, needs: Collection[Descriptor], code: Array | None = None
    ) -> Self:
        """A chain ``code`` that the user supplied replaces the traced one."""
        outlines = description.outlines
        return cls(
            outlines,
            description.placement,
            description.chain_code if code is None else code,
            mended(outlines) if Descriptor.FEATURES in needs else outlines,
            description.routes.radii if Descriptor.PATHS in needs else _NONE,
            description.routes.lengths if Descriptor.PATHS in needs else _NONE,
            description.measures if Descriptor.MEASURES in needs else (),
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
        if not shapes:
            return cls(Ragged.from_rows([], np.int32, (4,)), Ragged.from_rows([], np.uint8))
        codes = Ragged.concatenate([each.codes for each in shapes])
        starts = np.concatenate([each.starts for each in shapes])
        heads = np.column_stack([starts, codes.lengths, np.concatenate([s.areas for s in shapes])])
        grouped = Ragged.from_lengths(heads.astype(np.int32), [len(each) for each in shapes])
        return cls(grouped, Ragged(codes.values, codes.offsets[grouped.offsets]))

    def __iter__(self) -> Iterator[Outlines]:
        return map(self.outlines, range(len(self)))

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
    #: In the order of `IMAGE_FACTS`.
    image_facts: Annotated[Array, "int32[shapes, 3]"]
    #: (n, k) in the order of `Measures`, or (n, 0) where they were not needed.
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
        outlines, count = [shape.outlines for shape in shapes], len(shapes)
        radii = [shape.radii.reshape(-1, extraction.samples) for shape in shapes]
        placements = np.array([each.placement[:-1] for each in shapes], np.float64).reshape(-1, 5)
        facts = [[getattr(each, name) for name in IMAGE_FACTS] for each in outlines]
        measures = np.array([shape.measures for shape in shapes], np.float64)
        absent = np.empty((count, 0), np.float16)
        return cls(
            Ragged.from_rows(radii, np.float32, (extraction.samples,)),
            Ragged.from_rows([shape.path_lengths for shape in shapes], np.float32),
            Ragged.from_rows([shape.chain_code for shape in shapes], np.uint8),
            Drawings.of(outlines),
            np.array(facts, np.int32).reshape(count, len(IMAGE_FACTS)),
            measures.reshape(count, len(Measures._fields) * (Descriptor.MEASURES in needs)),
            np.array([digest_of(each) for each in outlines], np.uint64),
            signatures(outlines).astype(np.float16) if Descriptor.SIGNATURES in needs else absent,
            feature_vectors([shape.mended for shape in shapes], pixel_sizes=placements[:, -1])
            if Descriptor.FEATURES in needs
            else absent,
            placements,
            texts.encode(shape.placement.unit for shape in shapes).astype(UNIT_TEXT),
            np.empty((count, 0), "S1"),
        )

    def described(self, row: int, extraction: Extraction) -> Description:
        """Return one shape as it was when it was traced."""
        specks, pinholes, touches = self.image_facts[row].tolist()
        outlines = replace(
            self.drawings.outlines(row),
            specks_dropped=specks,
            pinholes_filled=pinholes,
            touches_frame=bool(touches),
        )
        return Description(outlines, extraction, self.placement(row))

    def completed(self, extraction: Extraction, missing: Collection[Descriptor]) -> Self:
        """Return the table with the ``missing`` descriptors computed from its outlines."""
        if not (names := [name for each in missing for name in _FIELDS.get(each, ())]):
            return self
        shapes = [
            Extracted.of(self.described(row, extraction), missing) for row in range(len(self))
        ]
        fresh = self.of(shapes, extraction, missing)
        return replace(self, **{name: getattr(fresh, name) for name in names})

    def keeping(self, wanted: Collection[Descriptor]) -> Self:
        """Return the table with no other paths, features, signatures or measures."""
        emptied: dict[str, Any] = {}
        for name in (name for each in _FIELDS.keys() - set(wanted) for name in _FIELDS[each]):
            column = getattr(self, name)
            is_ragged = isinstance(column, Ragged)
            emptied[name] = (
                Ragged(column.values[:0], 0 * column.offsets) if is_ragged else column[:, :0]
            )
        return replace(self, **emptied)

    def placement(self, row: int) -> Placement:
        x, y, x_step, y_step, pixel_size = self.placements[row].tolist()
        return Placement(x, y, x_step, y_step, pixel_size, self.units[row].decode())


def digest_of(outlines: Outlines) -> int:
    """Return a number that is equal for the same pixels, wherever they lie."""
    places = (outlines.starts - outlines.starts[0]).astype("<i4").tobytes()
    digest = hashlib.blake2b(places + outlines.codes.values.tobytes(), digest_size=8)
    return int.from_bytes(digest.digest())
