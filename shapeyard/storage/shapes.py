"""`shapes.h5`: the name and the descriptors of every usable shape."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import Self

import h5py
import numpy as np

from shapeyard import texts
from shapeyard.datasets.options import Decoding
from shapeyard.errors import StoredFileError
from shapeyard.geometry.description import Description
from shapeyard.geometry.measures import Measures
from shapeyard.geometry.paths import both_directions
from shapeyard.geometry.silhouette import Placement
from shapeyard.learning.descriptors import Descriptor, Descriptors
from shapeyard.parameters import Extraction
from shapeyard.ragged import Array, take_rows
from shapeyard.storage import migration
from shapeyard.storage.header import is_current, open_checked, write_header
from shapeyard.storage.names import Names
from shapeyard.storage.properties import PropertyTable
from shapeyard.storage.records import append_table, read_record
from shapeyard.storage.unit_files import has_seal, open_hdf5


@dataclass(frozen=True, eq=False)
class Shape:
    """One stored shape. What its file does not hold is computed from its outlines on request."""

    source: str
    item: str
    label: str | None
    chain_code: Array
    placement: Placement
    #: The other columns of the label table, by their headings.
    properties: dict[str, str]
    _table: Descriptors
    _extraction: Extraction

    @cached_property
    def description(self) -> Description:
        """The contour and the skeleton, computed again from the stored outlines."""
        return self._table.described(0, self._extraction)

    @cached_property
    def paths(self) -> Array:
        """The (n·(n − 1), M) radii between every ordered pair of ends."""
        stored = self._table.paths[0]
        return both_directions(stored) if len(stored) else self.description.paths

    @cached_property
    def measures(self) -> Measures:
        """Its row of `measures.csv`."""
        if not (stored := self._table.measures[0].tolist()):
            return self.description.measures
        kinds = Measures.__annotations__.values()
        return Measures(*(kind(value) for kind, value in zip(kinds, stored, strict=True)))


class ShapeFile:
    """Reads shapes as they are asked for: ``shapes[3]``, ``shapes["bird07.png"]``, or
    ``shapes["cells.tif", "12"]`` where one file held several.
    """

    def __init__(self, file: h5py.File) -> None:
        self._file = file
        self.extraction = Extraction.model_validate_json(file.attrs["extraction"])
        self.names = migration.read_names(file, lazy=True)
        self.descriptors = migration.read_descriptors(file, self.extraction)
        #: How the set's files were read. Earlier releases did not store it.
        self.decoding = Decoding.model_validate_json(file.attrs.get("decoding", "{}"))

    @cached_property
    def properties(self) -> PropertyTable:
        if "properties" not in self._file:
            return PropertyTable.empty(len(self))
        return read_record(self._file, PropertyTable, lazy=True)

    @cached_property
    def current(self) -> frozenset[Descriptor]:
        """The descriptors that the file holds, and that this release would compute alike."""
        absent = {
            Descriptor.FEATURES: not self.descriptors.features.shape[1],
            Descriptor.MEASURES: not self.descriptors.measures.shape[1],
            Descriptor.PATHS: not len(self.descriptors.paths.values),
        }
        return frozenset(d for d in Descriptor if is_current(self._file, [d]) and not absent.get(d))

    def measures(self, rows: Array) -> Array:
        """Return these rows' measures, which are computed where the file holds none."""
        if self.descriptors.measures.shape[1]:
            return take_rows(self.descriptors.measures, rows)
        table = self.descriptors.take(rows)
        return table.completed(self.extraction, [Descriptor.MEASURES]).measures

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._file.close()

    def __len__(self) -> int:
        return len(self.names)

    def __contains__(self, name: object) -> bool:
        return name in self._rows

    def __iter__(self) -> Iterator[Shape]:
        return (self[row] for row in range(len(self)))

    def __getitem__(self, key: int | str | tuple[str, str]) -> Shape:
        row = self._find(key) if isinstance(key, str | tuple) else range(len(self))[key]
        if not self._file:
            raise ValueError("the shapes file is closed")
        try:
            names, table = self.names.take([row]), self.descriptors.take([row])
        except OSError:
            raise StoredFileError(f"{self._file.filename} is damaged at shape {row}") from None
        return Shape(
            names.source[0].decode(),
            names.item[0].decode(),
            names.label[0].decode() or None,
            table.chain_codes[0],
            table.placement(0),
            next(iter(self.properties.take([row]))),
            table,
            self.extraction,
        )

    def _find(self, key: str | tuple[str, str]) -> int:
        source, item = (key, None) if isinstance(key, str) else key
        rows = [
            row
            for row in self._rows.get(source, [])
            if item is None or self.names.item[row].decode() == str(item)
        ]
        if len(rows) != 1:
            hint = "; give its whole source and its item" if rows else ""
            raise KeyError(f"{len(rows)} shapes are named {key!r}{hint}")
        return rows[0]

    @cached_property
    def _rows(self) -> dict[str, list[int]]:
        """By source, and by bare file name where that is no other shape's source."""
        whole: dict[str, list[int]] = {}
        bare: dict[str, list[int]] = {}
        for row, source in enumerate(texts.decode(self.names.source)):
            whole.setdefault(source, []).append(row)
            bare.setdefault(PurePosixPath(source).name, []).append(row)
        return bare | whole


def open_shapes(path: str | os.PathLike[str]) -> ShapeFile:
    """Open a job's `shapes.h5`, from this release or an earlier one.

    Parameters
    ----------
    path : str or path-like
        The file.

    Returns
    -------
    ShapeFile
        A context manager that reads each shape when it is asked for.
    """
    file = open_checked(Path(path), "shapes")
    try:
        return ShapeFile(file)
    except OSError, KeyError, ValueError:
        file.close()
        raise StoredFileError(f"{path} is damaged") from None


def is_shapes_file(path: str) -> bool:
    """Tell whether a path is a file that a job wrote as `shapes.h5`, whatever it is called now."""
    if Path(path).suffix.lower() not in (".h5", ".hdf5") or not Path(path).is_file():
        return False
    try:
        with open_hdf5(Path(path)) as file:
            return str(file.attrs.get("format")) == "shapeyard-shapes"
    except OSError:
        return has_seal(Path(path))  # Opening it will say that it is damaged.


def write_shapes(
    file: h5py.File,
    extraction: Extraction,
    decoding: Decoding,
    names: Names,
    properties: PropertyTable,
    parts: Iterable[Descriptors],
) -> None:
    write_header(file, "shapes")
    file.attrs.update(extraction=extraction.model_dump_json(), decoding=decoding.model_dump_json())
    append_table(file, names)
    append_table(file, properties)
    for part in parts:
        append_table(file, part)
    file["measures"].attrs["columns"] = np.array(Measures._fields, np.bytes_)
