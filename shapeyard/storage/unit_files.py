"""HDF5 files that are written once and carry their own checksum.

The length and the CRC-32 of the file stand in its user block, which HDF5 leaves alone, so the file
stays plain HDF5. Unlike `fletcher32`, this covers metadata and variable-length strings too.
"""

import os
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

from shapeyard.storage.atomic import sync, temporary_beside

if TYPE_CHECKING:
    import h5py

_USER_BLOCK = 512
_MARK = b"shapeyard size="


@contextmanager
def writing(path: Path) -> Iterator["h5py.File"]:
    """Write `path`. A file that is already there stays, unless its checksum fails."""
    with temporary_beside(path) as temporary:
        with open_hdf5(temporary, "x", userblock_size=_USER_BLOCK) as file:
            yield file
        with temporary.open("r+b") as raw:
            seal = _seal(raw)
            raw.seek(0)
            raw.write(seal)
        sync(temporary)
        # Two writers can both pass this test, but they hold the same content.
        if not is_intact(path):
            temporary.replace(path)


def open_hdf5(path: Path, mode: str = "r", **options: int) -> "h5py.File":
    import h5py  # Here, because `shapeyard status` must not wait for NumPy.

    # No file has two writers, and HDF5's locks fail on many network file systems.
    return h5py.File(path, mode, locking=False, **options)


def has_seal(path: Path) -> bool:
    """Whether the file can be read and was written here, damaged or not."""
    try:
        with path.open("rb") as raw:
            return raw.read(len(_MARK)) == _MARK
    except OSError:
        return False


def is_intact(path: Path) -> bool:
    """Whether the file is there and as it was written. A process reads each file only once."""
    try:
        status = path.stat()
        return _matches_seal(path, (status.st_ino, status.st_size, status.st_ctime_ns))
    except FileNotFoundError:
        return False


@lru_cache(maxsize=1 << 16)
def _matches_seal(path: Path, _version: tuple[int, ...]) -> bool:
    with path.open("rb") as raw:
        return raw.read(_USER_BLOCK) == _seal(raw)


def _seal(raw: BinaryIO) -> bytes:
    raw.seek(_USER_BLOCK)
    checksum = 0
    while block := raw.read(1 << 20):
        checksum = zlib.crc32(block, checksum)
    size = os.fstat(raw.fileno()).st_size
    return (_MARK + f"{size} crc32={checksum:08x}\n".encode()).ljust(_USER_BLOCK, b"\0")
