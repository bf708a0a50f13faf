"""Zip and tar archives. No member's name is ever used as a path on disk."""

import io
import os
import posixpath
import re
import shutil
import tarfile
import tempfile
import zipfile
from contextlib import ExitStack
from pathlib import Path
from typing import IO, Any

from shapeyard.datasets.limits import (
    MAX_EXPANDED_BYTES,
    MAX_EXPANSION_RATIO,
    MAX_FILE_BYTES,
    blaming_the_file,
)
from shapeyard.errors import UnusableShapeError

ARCHIVE_SUFFIX = re.compile(r"\.(zip|tar|tar\.(gz|bz2|xz)|tgz|tbz2?|txz)$", re.IGNORECASE)


class Zip:
    def __init__(self, path: Path, stack: ExitStack) -> None:
        try:
            # macOS and Linux write UTF-8 names without the flag that says so.
            archive = zipfile.ZipFile(path, metadata_encoding="utf-8")
        except UnicodeDecodeError:
            raise UnusableShapeError(
                "the names in it are not UTF-8; unpack it and pass the folder"
            ) from None
        self._archive = stack.enter_context(archive)
        members = [each for each in archive.infolist() if not each.filename.endswith(("/", "\\"))]
        _check_expansion(sum(each.file_size for each in members), path)
        self.keys = list(dict.fromkeys(each.filename for each in members))

    def open(self, key: str) -> IO[bytes]:
        if self._archive.getinfo(key).flag_bits & 1:
            raise UnusableShapeError("it is locked with a password; unpack the archive first")
        return self._archive.open(key)

    def size(self, key: str) -> int:
        return self._archive.getinfo(key).file_size


class Tar:
    """Copied once into one nameless temporary file, since a compressed tar cannot seek back."""

    def __init__(self, path: Path, stack: ExitStack) -> None:
        self._copy = stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        self._spans: dict[str, tuple[int, int]] = {}
        links: dict[str, str] = {}
        expanded = 0
        with tarfile.open(path) as archive:
            while member := archive.next():
                archive.members.clear()  # type: ignore[attr-defined]  # 500 bytes each
                name = posixpath.normpath(member.name)
                expanded += tarfile.BLOCKSIZE + member.size
                _check_expansion(expanded, path)
                if member.size > MAX_FILE_BYTES:
                    raise UnusableShapeError(
                        f"{name!r} in it is over the limit of {MAX_FILE_BYTES:,} bytes; "
                        "unpack it and pass the folder"
                    )
                if member.isfile() and (content := archive.extractfile(member)):
                    self._spans[name] = (self._copy.tell(), member.size)
                    shutil.copyfileobj(content, self._copy)
                elif member.islnk() or member.issym():
                    folder = posixpath.dirname(name) if member.issym() else ""
                    links[name] = posixpath.normpath(posixpath.join(folder, member.linkname))
        self._copy.flush()
        self.keys = list(self._spans | links)
        self._spans |= {name: self._spans[to] for name, to in links.items() if to in self._spans}

    def open(self, key: str) -> IO[bytes]:
        return io.BufferedReader(_Span(self._copy.fileno(), *self._span(key)))

    def size(self, key: str) -> int:
        return self._span(key)[1]

    def _span(self, key: str) -> tuple[int, int]:
        if key not in self._spans:
            raise UnusableShapeError("a link to something outside the archive")
        return self._spans[key]


class _Span(io.RawIOBase):
    """A stretch of an open file, with a position of its own."""

    def __init__(self, descriptor: int, start: int, size: int) -> None:
        self._descriptor, self._start, self._size = descriptor, start, size
        self._position = 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        self._position = max(0, offset + (0, self._position, self._size)[whence])
        return self._position

    def readinto(self, buffer: Any) -> int:
        size = max(0, min(len(buffer), self._size - self._position))
        content = os.pread(self._descriptor, size, self._start + self._position)
        buffer[: len(content)] = content
        self._position += len(content)
        return len(content)


def open_archive(path: Path, stack: ExitStack) -> Zip | Tar:
    with blaming_the_file("damaged archive"):
        return Zip(path, stack) if path.suffix.lower() == ".zip" else Tar(path, stack)


def _check_expansion(expanded: int, path: Path) -> None:
    if expanded > MAX_EXPANDED_BYTES and expanded > MAX_EXPANSION_RATIO * path.stat().st_size:
        raise UnusableShapeError(
            f"it expands past the limit of {MAX_EXPANDED_BYTES // 2**30} GiB and "
            f"{MAX_EXPANSION_RATIO} times its size; unpack it and pass the folder"
        )
