"""A text file that lists a dataset's files, with or without their labels."""

import csv
import os
from collections.abc import Iterable
from itertools import islice
from pathlib import Path

from shapeyard.datasets.forms.suffixes import SHAPE_SUFFIXES, TABLE_SUFFIXES
from shapeyard.datasets.labels.rows import DELIMITERS
from shapeyard.datasets.limits import blaming_the_file
from shapeyard.datasets.sources.file import DISK, File, split_name
from shapeyard.errors import UnusableShapeError


def paths_listed_in(given: list[str], *, with_list: bool) -> list[str]:
    """The paths in a list that was named alone; any other paths as they are.

    ``with_list`` keeps the list among them, since it may hold labels too.
    """
    file, folder = File(given[0], DISK, given[0]), Path(given[0]).parent
    if len(given) > 1 or file.suffix not in TABLE_SUFFIXES or not os.path.isfile(file.key):  # noqa: PTH113
        return given
    try:
        with blaming_the_file("unreadable list"), file.text() as text:
            for delimiter in DELIMITERS:
                text.seek(0)
                rows = csv.reader(text, delimiter=delimiter, skipinitialspace=True)
                paths = _paths(folder, islice(rows, 100))
                if any(map(os.path.isfile, paths)):
                    return paths + _paths(folder, rows) + (given if with_list else [])
    except UnusableShapeError:
        pass  # listing the file will say why
    return given


def _paths(folder: Path, rows: Iterable[list[str]]) -> list[str]:
    names = (
        next((cell for cell in map(str.strip, row) if _names_a_shape(cell)), None) for row in rows
    )
    return [str(folder / name.replace("\\", "/")) for name in names if name]


def _names_a_shape(cell: str) -> bool:
    return split_name(cell)[2].lower() in SHAPE_SUFFIXES
