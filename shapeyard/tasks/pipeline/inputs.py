"""The packed inputs of a job."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields
from typing import Self

import numpy as np

from shapeyard import texts
from shapeyard.columns import Table
from shapeyard.datasets.entry import Entry, Skipped
from shapeyard.ragged import Array, Ragged
from shapeyard.storage.names import Names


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

    #: The position of the first payload in the dataset.
    first: int
    names: Names
    payloads: Ragged
    #: For each payload, the item, label and group that a table gives each of its objects.
    objects: Ragged

    @classmethod
    def of(cls, first: int, entries: Sequence[Entry], payloads: Sequence[bytes]) -> Self:
        said = texts.encode(text or "" for e in entries for row in e.objects for text in row)
        return cls(
            first,
            names_of(entries),
            Ragged.from_rows([np.frombuffer(each, np.uint8) for each in payloads], np.uint8),
            Ragged.from_lengths(said.reshape(-1, 3), [len(entry.objects) for entry in entries]),
        )

    def entries(self) -> Iterator[Entry]:
        """Yield the entry of each payload, as far as it was stored."""
        columns = {name: texts.decode(column) for name, column in vars(self.names).items()}
        for row, said in enumerate(self.objects):
            objects = tuple((item, label, group) for item, label, group in map(texts.decode, said))
            yield Entry(**{name: each[row] for name, each in columns.items()}, objects=objects)  # type: ignore[arg-type]
