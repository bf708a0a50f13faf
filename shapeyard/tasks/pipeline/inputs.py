"""The packed inputs of a job."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields
from typing import Self

import numpy as np

from shapeyard import texts
from shapeyard.columns import Table
from shapeyard.datasets.entry import Entry, ObjectRow, Skipped
from shapeyard.inference.stored_sets import StoredShapes
from shapeyard.ragged import Array, Ragged
from shapeyard.storage.names import Names

_JSON = json.JSONEncoder(default=dict, check_circular=False)


@dataclass(frozen=True, eq=False)
class Skips(Table):
    source: Array
    item: Array
    cause: Array

    @classmethod
    def of(cls, skipped: Sequence[Skipped]) -> Self:
        return cls(*_columns(skipped, cls))


def names_of(entries: Sequence[Entry]) -> Names:
    """Return what is stored of some entries' names."""
    return Names(*_columns(entries, Names))


def _columns(rows: Sequence[object], table: type[Table]) -> Iterator[Array]:
    names = [field.name for field in fields(table)]
    return (texts.encode(getattr(row, name) or "" for row in rows) for name in names)


@dataclass(frozen=True, eq=False)
class Batch:
    """The inputs of one unit. Each gives one shape, or one for each object in its image."""

    #: The position of the first input in the dataset.
    first: int
    names: Names
    #: For each input, its properties and the rows of its objects, as JSON.
    table_rows: Ragged
    #: A batch has either a payload for each input, or stored shapes.
    payloads: Ragged
    stored: StoredShapes | None

    @classmethod
    def of(
        cls,
        first: int,
        entries: Sequence[Entry],
        payloads: Sequence[bytes] = (),
        stored: StoredShapes | None = None,
    ) -> Self:
        rows = [_JSON.encode([entry.properties, entry.objects]).encode() for entry in entries]
        return cls(first, names_of(entries), _ragged(rows), _ragged(payloads), stored)

    def entries(self) -> Iterator[Entry]:
        """Yield the entry of each input, as far as it was stored."""
        names = self.names
        columns = (names.source, names.item, names.label, names.group, names.image)
        cells = zip(self.table_rows, *map(texts.decode, columns), strict=True)
        for row, source, item, label, group, image in cells:
            properties, objects = json.loads(row.tobytes())
            rows = tuple(ObjectRow(*each) for each in objects)
            yield Entry(source, item, label, group, image, properties=properties, objects=rows)


def _ragged(rows: Sequence[bytes]) -> Ragged:
    return Ragged.from_lengths(np.frombuffer(b"".join(rows), np.uint8), [*map(len, rows)])
