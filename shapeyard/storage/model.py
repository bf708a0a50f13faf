"""`model.h5`: the classifiers, how to read a shape for them, and the training shapes."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import h5py

from shapeyard.datasets.options import Decoding
from shapeyard.errors import StoredFileError
from shapeyard.learning.descriptors import Drawings
from shapeyard.learning.gallery import Gallery
from shapeyard.learning.methods import Classifiers
from shapeyard.parameters import Extraction, Learning
from shapeyard.ragged import Array
from shapeyard.storage import unit_files
from shapeyard.storage.atomic import replacing
from shapeyard.storage.header import open_checked, write_header
from shapeyard.storage.records import read_record, write_record
from shapeyard.storage.shapes import Names


@dataclass(frozen=True, eq=False)
class Model:
    #: The classes' names, in the order of their numbers.
    classes: Array
    extraction: Extraction
    learning: Learning
    decoding: Decoding
    classifiers: Classifiers
    #: The NumPy type of the labels that an estimator was fitted on.
    label_type: str = "str"


@dataclass(frozen=True, eq=False)
class Examples:
    """The shapes of the training set. The classifiers name them by their rows here."""

    names: Names
    drawings: Drawings
    gallery: Gallery | None


def write_model(file: h5py.File, model: Model, examples: Examples) -> None:
    write_header(file, "model")
    write_record(file, model)
    write_record(file.create_group("examples"), examples)


def save_model(path: str | os.PathLike[str], model: Model, examples: Examples) -> None:
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    with replacing(Path(path)) as temporary, unit_files.writing(temporary) as file:
        write_model(file, model, examples)


def load_model(path: str | os.PathLike[str]) -> Model:
    with open_model(path) as file:
        return read_record(file, Model)


def read_examples(file: h5py.File, *, lazy: bool = True) -> Examples:
    return read_record(file["examples"], Examples, lazy=lazy)


@contextmanager
def open_model(path: str | os.PathLike[str]) -> Iterator[h5py.File]:
    """``path`` is a model file, or the result folder that holds one."""
    path = Path(path) / "model.h5" if Path(path).is_dir() else Path(path)
    # HDF5 can hang or crash on damaged metadata, so the checksum goes first.
    intact = not unit_files.has_seal(path) or unit_files.is_intact(path)
    if not intact:
        raise StoredFileError(f"{path} is damaged or was edited; copy or fetch it again")
    with open_checked(path, "model") as file:
        if not unit_files.has_seal(path):
            raise StoredFileError(f"{path} has lost its checksum; copy or fetch it again")
        yield file
