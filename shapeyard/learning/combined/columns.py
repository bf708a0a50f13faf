"""Columns of the label table as further blocks of features, beside those of the shape."""

from collections import Counter
from dataclasses import dataclass
from typing import Annotated, Self

import numpy as np

from shapeyard import texts
from shapeyard.errors import DatasetError
from shapeyard.ragged import Array, Ragged

#: A column of words keeps its commonest ones. The others count as one.
MAX_CATEGORIES = 64
_QUANTILES = 33


@dataclass(frozen=True, eq=False)
class ColumnEncoding:
    """A number becomes its rank among the training values, so that no unit or outlier matters.

    A word becomes one of several switches. An empty cell lies at the middle of the others.
    """

    names: Annotated[Array, "text[columns]"]
    #: Of the training values, for a column of numbers. Empty for a column of words.
    quantiles: Annotated[Ragged, "float64[quantiles]"]
    categories: Annotated[Ragged, "text[categories]"]
    #: What an empty cell becomes.
    blanks: Annotated[Ragged, "float32[switches]"]

    @classmethod
    def fit(cls, names: tuple[str, ...], cells: Array) -> Self:
        quantiles: list[Array | list[float]] = []
        categories, blanks = [], []
        for column in cells.T:
            filled = column[column != b""]
            numbers = _numbers(filled)
            numeric = bool(len(filled) and np.isfinite(numbers).all())
            counts = [] if numeric else Counter(filled.tolist()).most_common(MAX_CATEGORIES)
            quantiles.append(np.quantile(numbers, np.linspace(0, 1, _QUANTILES)) if numeric else [])
            categories.append([word for word, _ in counts])
            blanks.append([count / len(filled) for _, count in counts] or [0.5])
        words = np.array([word for some in categories for word in some], np.bytes_)
        return cls(
            texts.encode(names),
            Ragged.from_rows(quantiles, np.float64),
            Ragged.from_lengths(words, [len(some) for some in categories]),
            Ragged.from_rows(blanks, np.float32),
        )

    @property
    def lengths(self) -> list[int]:
        """The width of each column's block."""
        return list(self.blanks.lengths.tolist())

    def beside(self, features: Array, cells: Array) -> Array:
        """Return the features with a block for each column after them. No cells are empty cells."""
        if not len(self.names):
            return features
        if not cells.shape[1]:
            cells = np.zeros((len(features), len(self.names)), "S1")
        blocks = [self._block(number, cells[:, number]) for number in range(len(self.names))]
        return np.hstack([features, *blocks], dtype=np.float16)

    def _block(self, number: int, column: Array) -> Array:
        quantiles, filled = self.quantiles[number], column != b""
        block = np.tile(self.blanks[number], (len(column), 1))
        if len(quantiles):
            values = _numbers(column[filled])
            for word in column[filled][~np.isfinite(values)][:1]:
                raise DatasetError(
                    f"column {self.names[number].decode()!r} held numbers in training, "
                    f"but here it holds {word.decode()!r}"
                )
            steps, ties = np.unique(quantiles, return_inverse=True)
            ranks = np.bincount(ties, np.linspace(0, 1, _QUANTILES)) / np.bincount(ties)
            block[filled, 0] = np.interp(values, steps, ranks)
        elif len(self.categories[number]):
            block[filled] = column[filled, None] == self.categories[number]
        return block


def _numbers(cells: Array) -> Array:
    """Return each cell's value, or NaN where it is no number."""

    def number(cell: bytes) -> float:
        try:
            return float(cell)
        except ValueError:
            return np.nan

    return np.array([number(cell) for cell in cells.tolist()])
