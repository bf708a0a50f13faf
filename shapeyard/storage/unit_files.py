"""HDF5 files that are written once and carry their own checksum.

The length and the CRC-32 of the file stand in its user block, which HDF5 leaves alone, so the file
stays plain HDF5. Unlike `fletcher32`, this covers metadata and variable-length strings too.
"""

import io
import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

from shapeyard.storage.atomic import sync_file, temporary_beside

if TYPE_CHECKING:
    import h5py

_USER_BLOCK = 512
_BLOCK_BYTES = 1 << 17
_MARK = b"shapeyard size="


class _Sink(io.FileIO):
    """Keeps a failed write from HDF5, to raise it afterwards.

    HDF5 drops errors that occur while it closes a dataset, which would leave holes in a file that
    then passes for complete. After other failed writes it can crash the process.
    """

    failure: OSError | None = None

    def write(self, data: Any) -> int:
        rest = whole = memoryview(data).cast("B")
        try:
            while rest and not self.failure:
                rest = rest[super().write(rest) :]
        except OSError as error:
            self.failure = error
        return len(whole)

    def truncate(self, size: int | None = None) -> int:
        try:
            return super().truncate(size)
        except OSError as error:
            self.failure = self.failure or error
            return 0


@contextmanager
def sealing(path: Path) -> Iterator[h5py.File]:
    """Write a new file at a path that nobody reads yet, and put its checksum into it."""
    with _Sink(path, "x+") as raw:
        try:
            with _h5py().File(raw, "w", userblock_size=_USER_BLOCK) as file:
                yield file
            seal = _seal(raw)
            raw.seek(0)
            raw.write(seal)
        finally:
            if raw.failure:
                raise raw.failure


@contextmanager
def writing(path: Path) -> Iterator[h5py.File]:
    """Write `path` whole or not at all. A file that is there stays, unless its checksum fails."""
    with temporary_beside(path) as temporary:
        with sealing(temporary) as file:
            yield file
        sync_file(temporary)
        if not is_intact(path):
            temporary.replace(path)


def open_hdf5(path: Path) -> h5py.File:
    """Open an HDF5 file for reading, however else this process has it open or will open it."""
    # No file changes once it has its name, and HDF5's locks fail on many network file systems.
    # HDF5 refuses a process two opens with different locking, unless their drivers differ too.
    try:
        return _h5py().File(path, "r", driver="stdio", locking=False)
    except OSError:  # On Windows, that driver takes only names in the local code page.
        return _h5py().File(path, "r")


def _h5py() -> Any:
    return import_module("h5py")  # Late, because `shapeyard status` must not wait for NumPy.


def has_seal(path: Path) -> bool:
    """Say whether the file can be read and was written here, damaged or not."""
    try:
        with path.open("rb") as raw:
            return raw.read(len(_MARK)) == _MARK
    except OSError:
        return False


def is_intact(path: Path, *, missing_ok: bool = True) -> bool:
    """Say whether the file is there and as it was written. A process reads each only once."""
    try:
        status = path.stat()
        return _matches_seal(path, (status.st_ino, status.st_size, status.st_mtime_ns))
    except FileNotFoundError:
        if missing_ok:
            return False
        raise


@lru_cache(maxsize=1 << 16)
def _matches_seal(path: Path, _version: tuple[int, ...]) -> bool:
    with path.open("rb") as raw:
        return raw.read(_USER_BLOCK) == _seal(raw)


def _seal(raw: BinaryIO) -> bytes:
    from imagecodecs import deflate_crc32  # zlib's own is several times slower.

    raw.seek(_USER_BLOCK)
    checksum = 0
    while block := raw.read(_BLOCK_BYTES):
        checksum = deflate_crc32(block, checksum)
    size = os.fstat(raw.fileno()).st_size
    return (_MARK + f"{size} crc32={checksum:08x}\n".encode()).ljust(_USER_BLOCK, b"\0")
