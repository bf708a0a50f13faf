"""Opening a user's `model.h5`, from this release or an earlier one."""

import logging
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import h5py

from shapeyard.errors import StoredFileError
from shapeyard.storage import migration, unit_files
from shapeyard.storage.header import open_checked
from shapeyard.storage.model_records import Model, read_model
from shapeyard.storage.records import SchemaError

log = logging.getLogger(__name__)


def load_model(path: str | os.PathLike[str]) -> Model:
    with open_model(path) as file:
        return read_model(file)


def model_file(path: str | os.PathLike[str]) -> Path:
    """Return the file that ``path`` is, or that it holds if it is a result folder."""
    return Path(path) / "model.h5" if Path(path).is_dir() else Path(path)


@contextmanager
def open_model(path: str | os.PathLike[str]) -> Iterator[h5py.File]:
    """Open a model in today's format: the file itself, or else its migrated copy."""
    path = model_file(path)
    # HDF5 can hang or crash on damaged metadata, so the checksum goes first.
    if unit_files.has_seal(path) and not unit_files.is_intact(path):
        raise StoredFileError(f"{path} is damaged or was edited; copy or fetch it again")
    with ExitStack() as stack:
        file = stack.enter_context(open_checked(path, "model"))
        if not unit_files.has_seal(path):
            raise StoredFileError(f"{path} has lost its checksum; copy or fetch it again")
        try:
            if migration.is_outdated(file):
                copy = stack.enter_context(migration.migrated_model(path, file))
                file = stack.enter_context(open_checked(copy, "model"))
                if note := file.attrs["migration_note"]:
                    log.warning("%s: %s", path, note)
            yield file
        except SchemaError as error:
            raise StoredFileError(f"{path} is no model of any release: {error}") from None
