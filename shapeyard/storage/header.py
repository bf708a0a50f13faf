"""The attributes that say what a result file is, and which versions its contents depend on."""

import json
from collections.abc import Iterable
from pathlib import Path

import h5py

from shapeyard import __version__
from shapeyard.errors import StoredFileError
from shapeyard.learning.descriptors import VERSIONS, Descriptor
from shapeyard.storage.unit_files import open_hdf5

#: Rises whenever the layout of `model.h5` or `shapes.h5` changes.
FORMAT_VERSION = 2


def write_header(file: h5py.File, kind: str) -> None:
    file.attrs.update(
        format=f"shapeyard-{kind}",
        format_version=FORMAT_VERSION,
        written_by=__version__,
        descriptor_versions=json.dumps(VERSIONS),
    )


def format_version(file: h5py.File) -> int:
    return int(file.attrs["format_version"])


def is_current(file: h5py.File, descriptors: Iterable[Descriptor]) -> bool:
    """Tell whether the file's writer computed these descriptors as this release does."""
    first = '{"chain_codes": 1, "paths": 1, "features": 1}'  # Format 1 did not state them.
    stored = json.loads(file.attrs.get("descriptor_versions", first))
    return all(stored.get(each) == VERSIONS[each] for each in descriptors)


def open_checked(path: Path, kind: str) -> h5py.File:
    """Open a ``shapes`` or ``model`` file that this release can read."""
    if not path.is_file():
        raise StoredFileError(f"{path}: no such file")
    try:
        file = open_hdf5(path)
        found, version = str(file.attrs.get("format")), int(file.attrs.get("format_version", 0))
    except PermissionError:
        raise StoredFileError(f"{path}: permission denied") from None
    except OSError, KeyError, TypeError, ValueError, RuntimeError:
        raise StoredFileError(f"{path} is damaged, or is not a Shapeyard {kind} file") from None
    if found == f"shapeyard-{kind}" and version <= FORMAT_VERSION:
        return file
    file.close()
    if found != f"shapeyard-{kind}":
        raise StoredFileError(f"{path} is not a Shapeyard {kind} file; use a job's {kind}.h5")
    raise StoredFileError(
        f"{path} has format version {version}, and this release reads up to {FORMAT_VERSION}; "
        "upgrade Shapeyard"
    )
