"""A store in a folder, which several hosts may have mounted."""

import os
import shutil
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from shapeyard.errors import ShapeyardError
from shapeyard.storage.atomic import (
    sync_file,
    sync_folder,
    temporary_beside,
    unused_name_beside,
    without_length_limit,
)

_RESERVED_BYTES = 4096


class FolderBackend:
    """Keeps each key as a file. `Backend` documents the methods."""

    is_metered = False
    shows_writes_late = True

    def __init__(self, root: Path) -> None:
        self.root = without_length_limit(root)
        self.location = str(root)

    def prepare(self, folders: Sequence[str]) -> None:
        try:
            for folder in folders:
                (self.root / folder).mkdir(parents=True, exist_ok=True)
            with temporary_beside(self.root / folders[0] / "probe") as probe:
                probe.touch()
        except OSError as error:
            raise ShapeyardError(f"cannot write to {self.location}: {error.strerror}") from error

    def create(self, key: str, content: bytes = b"", *, reserved: str | None = None) -> bool:
        path = self._writable(key)
        if path.exists():
            return False
        with temporary_beside(path) as temporary:
            if reserved:
                content = content.ljust(_RESERVED_BYTES)
                with suppress(FileNotFoundError):
                    (self.root / reserved).rename(temporary)
            temporary.touch()
            with temporary.open("r+b") as file:  # Writing over reserved room needs no new block.
                file.write(content)
            return self._give_name(temporary, path)

    def reserve(self, key: str) -> None:
        self.create(key, b" " * _RESERVED_BYTES)

    def temporary_path(self, key: str) -> Path:
        return unused_name_beside(self._writable(key))

    def create_from(self, key: str, temporary: Path) -> None:
        try:
            self._give_name(temporary, self.root / key)
        finally:
            temporary.unlink(missing_ok=True)

    def read(self, key: str) -> bytes:
        return (self.root / key).read_bytes()

    def local_file(self, key: str) -> Path:
        (self.root / key).stat()
        return self.root / key

    def read_ahead(self, keys: Sequence[str]) -> None:
        pass

    def forget_local_files(self, prefix: str) -> None:
        pass

    def copy_to(self, key: str, path: Path) -> None:
        shutil.copyfile(self.root / key, path)

    def exists(self, key: str) -> bool:
        return (self.root / key).is_file()

    def names(self, folder: str) -> list[str]:
        try:
            return os.listdir(self.root / folder)  # noqa: PTH208 (only the names are wanted)
        except FileNotFoundError, NotADirectoryError:
            return []

    def last_change(self, folder: str) -> float:
        latest = 0.0
        for path in (self.root / folder, *(self.root / folder).rglob("*")):
            with suppress(FileNotFoundError):
                latest = max(latest, path.stat().st_mtime)
        return latest

    def delete(self, key: str) -> None:
        (self.root / key).unlink(missing_ok=True)

    def delete_folder(self, folder: str) -> None:
        # NFS keeps a file that another process has open, and so its folder, for a while.
        shutil.rmtree(self.root / folder, ignore_errors=True)

    def free_bytes(self) -> float:
        return shutil.disk_usage(self.root).free

    def _writable(self, key: str) -> Path:
        """Make the key's folders, but not the top one: without it, the store is not mounted."""
        top, *inner, name = key.split("/")
        folder = self.root / top
        for part in inner:
            folder /= part
            with suppress(FileExistsError):
                folder.mkdir()
        return folder / name

    def _give_name(self, temporary: Path, path: Path) -> bool:
        sync_file(temporary)
        try:
            os.link(temporary, path)  # Unlike renaming, this fails if the name is taken.
        except FileExistsError:
            return False
        except OSError:  # exFAT and some network shares have no hard links.
            if path.exists():
                return False
            temporary.replace(path)
        sync_folder(path.parent)
        return True
