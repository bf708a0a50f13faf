"""One file of a dataset, wherever it lies."""

import io
import json
import re
import unicodedata
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Protocol

from shapeyard.datasets.limits import check_bytes


class Place(Protocol):
    """The disk, or an archive."""

    def open(self, key: str) -> IO[bytes]: ...

    def size(self, key: str) -> int: ...


class Disk:
    def open(self, key: str) -> IO[bytes]:
        return open(key, "rb")  # noqa: PTH123 (a Path for each of a million files costs seconds)

    def size(self, key: str) -> int:
        return Path(key).stat().st_size


DISK = Disk()


@dataclass(frozen=True, slots=True)
class File:
    #: As the outputs show it, with forward slashes.
    name: str
    place: Place
    key: str

    @property
    def suffix(self) -> str:
        return split_name(self.name)[2].lower()

    @property
    def size(self) -> int:
        return self.place.size(self.key)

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
        """UTF-8, or what a byte-order mark says, as for JSON. Other bytes show as U+FFFD."""
        return io.TextIOWrapper(self.open(), json.detect_encoding(self.head(4)), errors="replace")


def split_name(name: str) -> tuple[str, str, str]:
    """The folder, the stem and the suffix with its dot."""
    folder, _, base = name.rpartition("/")
    stem, dot, suffix = base.rpartition(".")
    return (folder, stem, dot + suffix) if stem else (folder, base, "")


_NUMBER = re.compile(r"[0-9]+")


def _sortable(number: re.Match[str]) -> str:
    digits = number[0].lstrip("0")
    return f"0{chr(len(digits) + 1)}{digits}"


def natural_key(name: str) -> str:
    """Sorts x2 before x10, alike on every machine. One string is far smaller than a tuple."""
    return f"{_NUMBER.sub(_sortable, name.casefold())}\0{name}"


def composed(text: str) -> str:
    """One spelling of accents: macOS takes them apart in file names, and tables do not."""
    return unicodedata.normalize("NFC", text)
