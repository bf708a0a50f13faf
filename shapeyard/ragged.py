"""Rows of unequal length in one flat array: the form shared by memory, kernels and HDF5."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

Array = NDArray[Any]


@dataclass(frozen=True, eq=False)
class Ragged:
    """Row ``i`` is ``values[offsets[i]:offsets[i + 1]]``.

    ``values`` may have further axes, and may be an open HDF5 dataset, of which `take` reads only
    what it needs. ``offsets`` is int64, starts at 0 and is always in memory.
    """

    values: Array
    offsets: Array

    @classmethod
    def from_rows(
        cls, rows: Sequence[ArrayLike], dtype: DTypeLike, tail: tuple[int, ...] = ()
    ) -> Self:
        """Join rows of shape ``(length, *tail)``."""
        arrays = [np.asarray(row, dtype) for row in rows]
        values = np.concatenate([np.empty((0, *tail), dtype), *arrays])
        return cls.from_lengths(values, [len(row) for row in arrays])

    @classmethod
    def from_lengths(cls, values: Array, lengths: ArrayLike) -> Self:
        offsets = np.zeros(np.size(lengths) + 1, np.int64)
        offsets[1:] = lengths
        return cls(values, offsets.cumsum(out=offsets))

    @classmethod
    def concatenate(cls, parts: Sequence[Ragged]) -> Self:
        values = np.concatenate([part.values for part in parts])
        return cls.from_lengths(values, np.concatenate([part.lengths for part in parts]))

    @property
    def lengths(self) -> Array:
        return np.asarray(self.offsets[1:] - self.offsets[:-1])

    @property
    def owners(self) -> Array:
        """The row of each value."""
        return np.repeat(np.arange(len(self)), self.lengths)

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, row: int) -> Array:
        row = range(len(self.offsets) - 1)[row]
        return self.values[self.offsets[row] : self.offsets[row + 1]]

    def __iter__(self) -> Iterator[Array]:
        return (self[row] for row in range(len(self)))

    def take(self, rows: ArrayLike) -> Self:
        """The given rows, in that order, in memory."""
        rows = np.asarray(rows, np.int64)
        starts, stops = self.offsets[rows], self.offsets[rows + 1]
        return self.from_lengths(_spans(self.values, starts, stops), stops - starts)


def take_rows(values: Array, rows: ArrayLike) -> Array:
    """``values[rows]``, also for an HDF5 dataset, whose own fancy indexing is slow and ordered."""
    rows = np.asarray(rows, np.int64)
    taken: Array = (
        values[rows] if isinstance(values, np.ndarray) else _spans(values, rows, rows + 1)
    )
    return taken


def _spans(values: Array, starts: Array, stops: Array) -> Array:
    """Join ``values[start:stop]``, with one read for each run of adjacent spans."""
    if len(starts) == 0:
        return values[:0]
    breaks = np.flatnonzero(starts[1:] != stops[:-1])
    firsts, lasts = starts[np.r_[0, breaks + 1]], stops[np.r_[breaks, -1]]
    return np.concatenate([values[a:b] for a, b in zip(firsts, lasts, strict=True)])
