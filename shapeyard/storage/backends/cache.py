"""Local copies of a bucket's files, which the workers of one host share.

A key's content never changes, so a copy is never out of date. The copies that were used least
recently make way for new ones.
"""

import os
import re
import time
from collections.abc import Callable
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

from shapeyard.errors import ShapeyardError
from shapeyard.storage.atomic import temporary_beside, unused_name_beside
from shapeyard.storage.locks import exclusively

_COPY = re.compile(r"[0-9a-f]{16}\+.+")
_TEMPORARY = re.compile(r"\.[0-9a-f]{16}(\.\w+)?")
_ABANDONED_SECONDS = 3600


class FileCache:
    """Holds at most `limit` bytes in `folder`, or else only the file that was added last."""

    def __init__(self, folder: Path, limit: float) -> None:
        self._folder = folder
        self._limit = limit
        try:
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            with temporary_beside(folder / "probe") as probe:
                probe.touch()
        except OSError as error:
            raise ShapeyardError(
                f"cannot write to {folder}: {error.strerror}; set SHAPEYARD_CACHE_DIR"
            ) from error

    def temporary_path(self, key: str) -> Path:
        """Return an unused path on the cache's disk."""
        return unused_name_beside(self._folder / Path(key).name)

    def get(self, store: str, key: str, download: Callable[[str, Path], None]) -> Path:
        """Return the copy of a store's key, which `download` writes if there is none."""
        path = self._path(store, key)
        if not _mark_as_used(path):
            # Many processes ask for one large file at the same moment, and one fetches it.
            with exclusively(path.with_name(f".{path.name}.lock")), temporary_beside(path) as new:
                if not _mark_as_used(path):
                    download(key, new)
                    self.add(store, key, new)
        return path

    def add(self, store: str, key: str, temporary: Path) -> None:
        """Take over a file from `temporary_path` as the copy of a store's key."""
        path = temporary.replace(self._path(store, key))
        _mark_as_used(path)
        self._trim(keeping=path)

    def drop(self, store: str, prefix: str) -> None:
        """Remove the copy of a key, or the copies of all that is in a folder."""
        name = self._path(store, prefix).name
        for path in self._folder.iterdir():
            if path.name == name or path.name.startswith(f"{name}+"):
                path.unlink(missing_ok=True)

    def _path(self, store: str, key: str) -> Path:
        return self._folder / "+".join([sha256(store.encode()).hexdigest()[:16], *key.split("/")])

    def _trim(self, keeping: Path) -> None:
        copies = []
        for entry in os.scandir(self._folder):
            with suppress(FileNotFoundError):
                status = entry.stat()
                if _COPY.fullmatch(entry.name):
                    copies.append((status.st_atime_ns, status.st_size, entry.name))
                elif (
                    _TEMPORARY.fullmatch(entry.name)
                    and time.time() - status.st_ctime > _ABANDONED_SECONDS
                ):
                    Path(entry).unlink()
        excess = sum(size for _, size, _ in copies) - self._limit
        for _, size, name in sorted(copies):
            if excess > 0 and name != keeping.name:
                (self._folder / name).unlink(missing_ok=True)
                excess -= size


def _mark_as_used(path: Path) -> bool:
    """Set the time of last use, which mounts often do not keep, and say if the file is there."""
    try:
        os.utime(path, ns=(time.time_ns(), path.stat().st_mtime_ns))
    except FileNotFoundError:
        return False
    return True
