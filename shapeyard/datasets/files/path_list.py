"""A text file that lists a dataset's files, with or without their labels."""

import csv
import os
from itertools import chain, islice, product
from pathlib import Path

from shapeyard.datasets.files.file import on_disk, split_name
from shapeyard.datasets.files.rows import DELIMITERS
from shapeyard.datasets.files.suffixes import SHAPE_SUFFIXES, TABLE_SUFFIXES
from shapeyard.datasets.limits import blaming_the_file
from shapeyard.errors import UnusableShapeError


def paths_listed_in(given: list[str], *, with_list: bool) -> list[str]:
    """The paths in a list that was named alone; any other paths as they are.

    ``with_list`` keeps the list among them, since it may hold labels too.
    """
    file = on_disk(given[0], given[0])
    if len(given) > 1 or file.suffix not in TABLE_SUFFIXES or not os.path.isfile(file.key):  # noqa: PTH113
        return given
    try:
        with blaming_the_file("unreadable list"), file.text() as text:
            # `find masks > lists/all.txt` counts from the working folder.
            for folder, delimiter in product((Path(file.key).parent, Path()), DELIMITERS):
                text.seek(0)
                rows = csv.reader(text, delimiter=delimiter, skipinitialspace=True)
                first = [_paths(folder, row) for row in islice(rows, 100)]
                # A row may name a photograph and its mask, or a file's name elsewhere.
                columns = {n for row in first for n, path in row.items() if os.path.isfile(path)}  # noqa: PTH113
                if columns:
                    every = chain(first, (_paths(folder, row) for row in rows))
                    paths = [path for row in every for n, path in row.items() if n in columns]
                    return paths + (given if with_list else [])
    except UnusableShapeError:
        pass  # listing the file will say why
    return given


def _paths(folder: Path, row: list[str]) -> dict[int, str]:
    """By column."""
    return {
        column: str(folder / cell.replace("\\", "/"))
        for column, cell in enumerate(map(str.strip, row))
        if split_name(cell)[2].lower() in SHAPE_SUFFIXES
    }
