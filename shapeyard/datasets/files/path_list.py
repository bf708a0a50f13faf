"""A file that stands for other files: a list of paths, or the data.yaml of a YOLO set."""

import os
from itertools import product
from pathlib import Path

from shapeyard.datasets.files.file import File, split_name
from shapeyard.datasets.files.rows import Row, grids_of
from shapeyard.datasets.files.suffixes import (
    NAMEABLE_SUFFIXES,
    SPREADSHEET_SUFFIXES,
    TABLE_SUFFIXES,
    YAML_SUFFIXES,
)
from shapeyard.datasets.limits import blaming_the_file
from shapeyard.errors import DatasetError, UnusableShapeError


def paths_listed_in(file: File) -> list[str]:
    """Return the paths that a file on disk stands for, and none if it is no such file."""
    # `find masks > lists/all.txt` counts from the working folder.
    folders = (Path(file.key).parent, Path())
    if file.suffix in YAML_SUFFIXES:
        return [str(folders[0])]
    if file.suffix not in TABLE_SUFFIXES | SPREADSHEET_SUFFIXES:
        return []

    def merit(rows: list[Row]) -> int:
        return sum(bool(_existing(folder, row)) for folder, row in product(folders, rows))

    try:
        with blaming_the_file("unreadable list"):
            for grid, folder in product(grids_of(file, merit), folders):
                # A row may name a photograph and its mask, or a file's name elsewhere.
                columns = {n for row in grid.first_rows(100) for n in _existing(folder, row)}
                if columns:
                    rows = (_paths(folder, row) for _, row in grid.rows())
                    return [path for row in rows for n, path in row.items() if n in columns]
    except UnusableShapeError, DatasetError:
        pass  # Listing the file will say why.
    return []


def _existing(folder: Path, row: Row) -> list[int]:
    return [n for n, path in _paths(folder, row).items() if os.path.isfile(path)]  # noqa: PTH113


def _paths(folder: Path, row: Row) -> dict[int, str]:
    """Return the cells that are paths, by column. Lists from Windows have backslashes."""
    return {
        column: str(folder / cell.replace("\\", "/"))
        for column, cell in enumerate(map(str.strip, row))
        if split_name(cell)[2].lower() in NAMEABLE_SUFFIXES
    }
