"""Files that are whole or absent, whenever their writer is killed."""

import errno
import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from shapeyard.errors import ShapeyardError

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def without_length_limit(folder: Path) -> Path:
    """Return an absolute path under which names may pass Windows' limit of 260 characters."""
    if os.name != "nt":
        return folder.absolute()
    text = str(folder.resolve())
    if text.startswith("\\\\?\\"):
        return Path(text)
    return Path("\\\\?\\" + (f"UNC{text[1:]}" if text.startswith("\\\\") else text))


def unused_name_beside(path: Path) -> Path:
    """Return a hidden path in the folder of `path` that nothing else will use."""
    return path.with_name(f".{secrets.token_hex(8)}{path.suffix}")


@contextmanager
def temporary_beside(path: Path) -> Iterator[Path]:
    """Give an unused hidden path beside `path`, and remove whatever the block leaves there."""
    temporary = unused_name_beside(path)
    try:
        yield temporary
    finally:
        temporary.unlink(missing_ok=True)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Give a temporary path that becomes `path` once the block has written it without an error."""
    with temporary_beside(path) as temporary:
        yield temporary
        sync_file(temporary)
        temporary.replace(path)


def sync_file(path: Path) -> None:
    """Put a file's content on the disk."""
    with path.open("r+b") as file:  # Windows flushes only a file that is open for writing.
        os.fsync(file.fileno())


def sync_folder(path: Path) -> None:
    """Put a folder's list of names on the disk, where the system offers that."""
    with suppress(OSError):  # Windows and some network shares do not.
        descriptor = os.open(path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def link_or_copy(source: Path, target: Path) -> None:
    """Give `target` the content of `source`, without a second copy where that is possible."""
    try:
        os.link(source, target)
    except OSError:  # exFAT and some network shares have no hard links.
        shutil.copyfile(source, target)


@contextmanager
def naming_a_full_disk() -> Iterator[None]:
    """Turn the system's errors for a full disk or quota into one that a user can act on."""
    try:
        yield
    except OSError as error:
        if error.errno in _NO_ROOM:
            raise ShapeyardError(f"the disk is full ({error.strerror}); make room") from error
        raise
