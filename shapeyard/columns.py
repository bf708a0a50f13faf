"""Tables as dataclasses: each field is a column with one row for each shape."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from shapeyard.ragged import Ragged, take_rows


@dataclass(frozen=True, eq=False)
class Table:
    """Columns are arrays, `Ragged` arrays or tables, in memory or lazily in an HDF5 file."""

    def __len__(self) -> int:
        return len(getattr(self, fields(self)[0].name))

    def take(self, rows: ArrayLike) -> Self:
        """The given rows, in that order, in memory."""
        return type(self)(*(_take(getattr(self, field.name), rows) for field in fields(self)))

    @classmethod
    def concatenate(cls, parts: Sequence[Self]) -> Self:
        return cls(*(_join([getattr(part, field.name) for part in parts]) for field in fields(cls)))


def _take(column: Any, rows: ArrayLike) -> Any:
    return column.take(rows) if isinstance(column, Ragged | Table) else take_rows(column, rows)


def _join(columns: list[Any]) -> Any:
    first = columns[0]
    return (first if isinstance(first, Ragged | Table) else np).concatenate(columns)
