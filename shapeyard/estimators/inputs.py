"""What the estimators take as ``X``.

It is a sequence of 2-D masks (booleans, or 0 and 1) of any sizes. Other arrays, and paths of files,
are read as the command line reads them.
"""

import os
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from shapeyard import texts
from shapeyard.inference.describing import ShapeInput
from shapeyard.learning.descriptors import Descriptors
from shapeyard.ragged import Array


def listed(X: Iterable[ShapeInput]) -> list[ShapeInput]:
    if isinstance(X, str | os.PathLike):
        raise TypeError("X is a list of masks or of files; for one file, pass [path]")
    return list(X)


def takes_masks(tags: Any) -> Any:
    tags.input_tags.two_d_array, tags.input_tags.three_d_array = False, True
    return tags


def cells_by_name(columns: Any, shapes: int) -> dict[str, Array]:
    """Return each column as text. Those of a plain array are named by their number, from 1."""
    if columns is None:
        return {}
    if not hasattr(columns, "keys"):
        columns = dict(enumerate(np.array(columns, object, ndmin=1).reshape(len(columns), -1).T, 1))
    cells = {str(name): texts.encode(map(_as_cell, columns[name])) for name in columns}
    for name, column in cells.items():
        if len(column) != shapes:
            raise ValueError(f"column {name!r} has {len(column)} values for {shapes} shapes")
    return cells


def with_cells(table: Descriptors, cells: dict[str, Array], names: tuple[str, ...]) -> Descriptors:
    if missing := [name for name in names if name not in cells]:
        raise ValueError(f"the model was fitted with column {missing[0]!r}; pass it in `columns`")
    return (
        replace(table, cells=np.column_stack([cells[name] for name in names])) if names else table
    )


def _as_cell(value: object) -> str:
    """The texts are those of Python's, NumPy's and pandas' missing values."""
    text = str(value).strip()
    return "" if value is None or text in ("nan", "<NA>", "NaT") else text
