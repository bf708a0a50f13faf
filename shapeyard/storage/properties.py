"""What a set's label table, or its own files, say of each shape beside its label."""

import json
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Annotated, Self

import numpy as np

from shapeyard.columns import Table
from shapeyard.ragged import Ragged

_ROWS_AT_A_TIME = 10_000


@dataclass(frozen=True, eq=False)
class PropertyTable(Table):
    #: For each shape a JSON object of headings and texts, or nothing where it has none.
    properties: Annotated[Ragged, "uint8[bytes]"]

    @classmethod
    def of(cls, rows: Iterable[Mapping[str, str] | None]) -> Self:
        encoded = [json.dumps(dict(row)).encode() if row else b"" for row in rows]
        values = np.frombuffer(b"".join(encoded), np.uint8)
        return cls(Ragged.from_lengths(values, [len(each) for each in encoded]))

    @classmethod
    def empty(cls, shapes: int) -> Self:
        return cls(Ragged(np.empty(0, np.uint8), np.zeros(shapes + 1, np.int64)))

    def __iter__(self) -> Iterator[dict[str, str]]:
        for start in range(0, len(self), _ROWS_AT_A_TIME):
            rows = self.properties.take(np.arange(start, min(start + _ROWS_AT_A_TIME, len(self))))
            yield from (json.loads(row.tobytes()) if len(row) else {} for row in rows)

    def headings(self) -> list[str]:
        """Return every heading, in the order in which they first occur."""
        return list({heading: None for row in self for heading in row})
