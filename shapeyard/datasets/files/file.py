"""One file of a dataset, wherever it lies."""

import io
import json
import os
import posixpath
import re
import time
import unicodedata
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Protocol

from shapeyard.datasets.limits import check_bytes
from shapeyard.errors import DatasetError

_TICK_NANOSECONDS = 10_000_000


class ChangedFileError(DatasetError):
    """A file is no longer what it was when the dataset was listed."""


class Place(Protocol):
    """The disk, or an archive. A key finds one file in it."""

    def open(self, key: str) -> IO[bytes]: ...

    def size(self, key: str) -> int: ...

    def stamp(self, key: str) -> int:
        """Return a number that changes whenever the file is written, replaced or removed."""

    def beside(self, key: str, relative: str) -> str | None:
        """Return the key of the file at a path from this file's folder, if there is one."""


class Disk:
    # A Path for each of a million files would cost seconds, so these use plain strings.
    def open(self, key: str) -> IO[bytes]:
        return open(key, "rb")  # noqa: PTH123

    def size(self, key: str) -> int:
        return os.stat(key).st_size  # noqa: PTH116

    def stamp(self, key: str) -> int:
        try:
            status = os.stat(key)  # noqa: PTH116
        except OSError:
            return 0
        # A second write within one tick of the file system's clock would leave the same times.
        if 0 <= time.time_ns() - status.st_ctime_ns < _TICK_NANOSECONDS:
            time.sleep(_TICK_NANOSECONDS / 1e9)
        return hash((status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino))

    def beside(self, key: str, relative: str) -> str | None:
        path = os.path.abspath(Path(key).parent / relative)  # noqa: PTH100
        return path if os.path.isfile(path) else None  # noqa: PTH113


DISK = Disk()


@dataclass(frozen=True, slots=True)
class File:
    #: As the outputs show it, with forward slashes.
    name: str
    place: Place
    key: str
    #: The place's stamp of the file when it was listed.
    stamp: int
    #: Above 1 for the later members of an archive that share one name.
    repeat: int = 1

    @property
    def suffix(self) -> str:
        return split_name(self.name)[2].lower()

    @property
    def stem(self) -> str:
        return split_name(self.name)[1]

    @property
    def size(self) -> int:
        return self.place.size(self.key)

    @property
    def identity(self) -> tuple[Place, str]:
        """Return what is equal for two names of one file."""
        return self.place, os.path.abspath(self.key) if self.place is DISK else self.key  # noqa: PTH100

    def open(self) -> IO[bytes]:
        return self.place.open(self.key)

    def read(self) -> bytes:
        check_bytes(self.size)
        with self.open() as stream:
            return stream.read()

    def head(self, size: int) -> bytes:
        with self.open() as stream:
            return stream.read(size)

    def text(self) -> IO[str]:
        """Open as UTF-8, or as a byte-order mark says. Other bytes show as U+FFFD."""
        return io.TextIOWrapper(self.open(), json.detect_encoding(self.head(4)), errors="replace")

    def beside(self, *relatives: str) -> File | None:
        """Return the first file that exists at these paths from this file's folder."""
        for relative in relatives:
            if key := self.place.beside(self.key, relative):
                name = posixpath.normpath(posixpath.join(split_name(self.name)[0], relative))
                return File(name, self.place, key, self.place.stamp(key))
        return None

    def check_unchanged(self) -> None:
        """Call this after reading, to be sure that all that was read belongs together."""
        if self.place.stamp(self.key) != self.stamp:
            raise ChangedFileError(
                f"{self.name} changed while the dataset was read; "
                "try again when nothing writes to it"
            )


def on_disk(path: str, name: str) -> File:
    return File(name, DISK, path, DISK.stamp(path))


def split_name(name: str) -> tuple[str, str, str]:
    """Return the folder, the stem and the suffix with its dot."""
    folder, _, base = name.rpartition("/")
    stem, dot, suffix = base.rpartition(".")
    return (folder, stem, dot + suffix) if stem else (folder, base, "")


_NUMBER = re.compile(r"[0-9]+")


def _sortable(number: re.Match[str]) -> str:
    digits = number[0].lstrip("0")
    return f"0{chr(len(digits) + 1)}{digits}"


def natural_key(name: str) -> str:
    """Sort x2 before x10, alike on every machine. One string is far smaller than a tuple."""
    return f"{_NUMBER.sub(_sortable, name.casefold())}\0{name}"


def composed(text: str) -> str:
    """Spell accents one way: macOS takes them apart in file names, and tables do not."""
    return unicodedata.normalize("NFC", text)
