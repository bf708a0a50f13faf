"""CSV from columns of NumPy arrays: what `write_table` would write, in a fraction of the time."""

import csv
from collections.abc import Iterable, Mapping
from pathlib import Path

import numpy as np

from shapeyard.ragged import Array
from shapeyard.storage.tables import create_table, spelled


def write_columns(path: Path, blocks: Iterable[Mapping[str, Array]]) -> None:
    """Write each block's rows, under the first block's headings. NaN and masked cells are empty."""
    with create_table(path) as stream:
        writer = csv.writer(stream, lineterminator="\n")
        for number, columns in enumerate(blocks):
            if not number:
                writer.writerow(map(spelled, columns))
            writer.writerows(zip(*map(_cells, columns.values()), strict=True))


def _cells(column: Array) -> list[object]:
    if column.dtype.kind == "S":
        cells: list[object] = list(map(bytes.decode, column.tolist()))
        # No formula starts with a letter or a digit.
        for row in np.flatnonzero(~np.strings.isalnum(column.astype("S1")) & (column != b"")):
            cells[row] = spelled(cells[row])
        return cells
    values = np.ma.getdata(column)
    is_empty = np.ma.getmaskarray(column) | np.isnan(values)
    values = np.where(values, "true", "false") if values.dtype == bool else values
    return list(np.where(is_empty, np.array(None), values).tolist())
