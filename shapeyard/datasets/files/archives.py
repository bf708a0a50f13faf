"""Zip and tar archives. No member's name is ever used as a path on disk."""

import io
import os
import posixpath
import re
import shutil
import tarfile
import tempfile
import threading
import zipfile
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack
from typing import IO, Any

from shapeyard.datasets.files.clutter import is_clutter
from shapeyard.datasets.files.file import File
from shapeyard.datasets.limits import (
    MAX_EXPANDED_BYTES,
    MAX_EXPANSION_RATIO,
    MAX_FILE_BYTES,
    blaming_the_file,
)
from shapeyard.errors import UnusableShapeError

ARCHIVE_SUFFIX = re.compile(r"\.(zip|tar|tar\.(gz|bz2|xz|zst)|tgz|tbz2?|txz)$", re.IGNORECASE)


class Archive[Member]:
    """The members of an archive by key. A key is a member's name, numbered if that repeats."""

    def __init__(self, file: File) -> None:
        self._file = file
        self._members: dict[str, Member] = {}
        self._repeats: Counter[str] = Counter()

    def _add(self, name: str, member: Member) -> None:
        if name in self._members:
            self._repeats[name] += 1
            name = f"{name}\0{self._repeats[name] + 1}"
        self._members[name] = member

    def names(self) -> Iterator[tuple[str, str, int]]:
        """Yield each member's key, its name, and which bearer of that name it is, from 1."""
        for key in self._members:
            name, _, repeat = key.partition("\0")
            yield key, name if repeat else key, int(repeat or 1)

    def stamp(self, key: str) -> int:
        return self._file.place.stamp(self._file.key)

    def beside(self, key: str, relative: str) -> str | None:
        name, mark, repeat = key.partition("\0")
        other = posixpath.normpath(posixpath.join(posixpath.dirname(name), relative))
        return next(
            (each for each in (other + mark + repeat, other) if each in self._members), None
        )

    def _check_expansion(self, expanded: int) -> None:
        if expanded > MAX_EXPANDED_BYTES and expanded > MAX_EXPANSION_RATIO * self._file.size:
            raise UnusableShapeError(
                f"it expands past the limit of {MAX_EXPANDED_BYTES // 2**30} GiB and "
                f"{MAX_EXPANSION_RATIO} times its size; unpack it and pass the folder"
            )


class Zip(Archive[zipfile.ZipInfo]):
    def __init__(self, file: File, stack: ExitStack) -> None:
        super().__init__(file)
        try:
            # macOS and Linux write UTF-8 names without the flag that says so.
            archive = zipfile.ZipFile(stack.enter_context(file.open()), metadata_encoding="utf-8")
        except UnicodeDecodeError:
            raise UnusableShapeError(
                "the names in it are not UTF-8; unpack it and pass the folder"
            ) from None
        self._archive = stack.enter_context(archive)
        members = [each for each in archive.infolist() if not each.filename.endswith(("/", "\\"))]
        self._check_expansion(sum(each.file_size for each in members))
        for member in members:
            self._add(_plain_name(member.filename), member)

    def open(self, key: str) -> IO[bytes]:
        if self._members[key].flag_bits & 1:
            raise UnusableShapeError("it is locked with a password; unpack the archive first")
        return self._archive.open(self._members[key])

    def size(self, key: str) -> int:
        return self._members[key].file_size


class Tar(Archive[tuple[int, int] | str]):
    """A tar, copied once into a nameless temporary file, since a compressed one cannot seek back.

    A member is its start and size in that copy, or the name that it links to.
    """

    def __init__(self, file: File, stack: ExitStack) -> None:
        super().__init__(file)
        self._copy = stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        self._lock = threading.Lock()
        expanded = 0
        with file.open() as stream, tarfile.open(fileobj=stream) as archive:
            while member := archive.next():
                archive.members.clear()  # type: ignore[attr-defined]  # 500 bytes each
                name = _plain_name(member.name)
                expanded += tarfile.BLOCKSIZE + member.size
                self._check_expansion(expanded)
                if member.size > MAX_FILE_BYTES:
                    raise UnusableShapeError(
                        f"{name!r} in it is over the limit of {MAX_FILE_BYTES:,} bytes; "
                        "unpack it and pass the folder"
                    )
                if member.isfile() and (content := archive.extractfile(member)):
                    self._add(name, (self._copy.tell(), member.size))
                    shutil.copyfileobj(content, self._copy)
                elif member.issym():
                    target = posixpath.join(posixpath.dirname(name), member.linkname)
                    self._add(name, posixpath.normpath(target))
                elif member.islnk():
                    self._add(name, _plain_name(member.linkname))

    def open(self, key: str) -> IO[bytes]:
        return io.BufferedReader(_Span(self._copy, self._lock, *self._span(key)))

    def size(self, key: str) -> int:
        return self._span(key)[1]

    def _span(self, key: str) -> tuple[int, int]:
        member = self._members[key]
        span = self._members.get(member) if isinstance(member, str) else member
        if not isinstance(span, tuple):
            raise UnusableShapeError("a link to something outside the archive")
        return span


class _Span(io.RawIOBase):
    """A stretch of an open file, with a position of its own."""

    def __init__(self, stream: IO[bytes], lock: threading.Lock, start: int, size: int) -> None:
        self._stream, self._lock, self._start, self._size = stream, lock, start, size
        self._position = 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        self._position = max(0, offset + (0, self._position, self._size)[whence])
        return self._position

    def readinto(self, buffer: Any) -> int:
        with self._lock:
            self._stream.seek(self._start + self._position)
            content = self._stream.read(max(0, min(len(buffer), self._size - self._position)))
        buffer[: len(content)] = content
        self._position += len(content)
        return len(content)


def open_archive(file: File, stack: ExitStack) -> Zip | Tar:
    with blaming_the_file("damaged archive"):
        return Zip(file, stack) if file.key.lower().endswith(".zip") else Tar(file, stack)


def roi_members(archive: zipfile.ZipFile) -> list[zipfile.ZipInfo]:
    """Return the members of a zip that ImageJ's ROI Manager could have saved, and else none."""
    names = {each: _plain_name(each.filename) for each in archive.infolist() if not each.is_dir()}
    members = [each for each, name in names.items() if not any(map(is_clutter, name.split("/")))]
    if not all(names[each].lower().endswith(".roi") for each in members):
        return []
    return members if len({posixpath.dirname(names[each]) for each in members}) == 1 else []


def is_roi_set(file: File) -> bool:
    """Tell whether an archive is one file of shapes, and no folder of files."""
    if not file.key.lower().partition("\0")[0].endswith(".zip"):
        return False
    with blaming_the_file("damaged archive"), file.open() as stream:
        # This spares a large archive of images a second reading of its directory.
        if not re.search(rb"(?i)\.roi", stream.read(2**16)):
            return False
        with zipfile.ZipFile(stream) as archive:
            return bool(roi_members(archive))


def _plain_name(name: str) -> str:
    """Return a member's name with forward slashes, and with no steps out of the archive."""
    steps = name.replace("\\", "/").replace("\0", "").split("/")
    return "/".join([step for step in steps if step not in ("", ".", "..")])
