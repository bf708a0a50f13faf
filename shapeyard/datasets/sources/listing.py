"""The files under the paths that a user names."""

import os
import posixpath
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path

from shapeyard.datasets.entry import Skipped
from shapeyard.datasets.forms.suffixes import SHAPE_SUFFIXES
from shapeyard.datasets.sources.archives import ARCHIVE_SUFFIX, open_archive
from shapeyard.datasets.sources.file import DISK, File, natural_key
from shapeyard.errors import DatasetError, UnusableShapeError

_CLUTTER = {"__macosx", "thumbs.db", "desktop.ini", "@eadir", "__pycache__", "$recycle.bin"}
#: What `run` and `export` write.
_RESULT_MARKS = {"shapes.h5", "model.h5", "skipped.csv"}
_RESULTS = _RESULT_MARKS | {"predictions.csv", "report.html", "summary.json"}
_EXPORT_MARKS = {"chain-codes.txt", "prototypes.txt"}
_EXPORTS = _EXPORT_MARKS | {"measures.csv"}


@dataclass
class Listing:
    files: list[File] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)


def list_dataset(paths: Sequence[str], stack: ExitStack) -> Listing:
    """One set, named from its own root, so that it reads the same wherever it lies."""
    absolute = list(dict.fromkeys(os.path.abspath(path) for path in paths))  # noqa: PTH100
    root = os.path.commonpath(absolute)
    listing = Listing()
    for given in paths:
        if not os.path.lexists(given):
            raise DatasetError(f"{given}: no such file or folder")
    for path in absolute:
        try:
            _add(listing, path, path[len(root) :].lstrip("/"), stack)
        except UnusableShapeError as error:
            raise DatasetError(f"{path}: {error}") from error
    if len(absolute) > 1:
        # A folder and a file in it may both have been named.
        listing.files = list({file.name: file for file in listing.files}.values())
        listing.files.sort(key=lambda file: natural_key(file.name))
    return listing


def list_inputs(paths: Sequence[str], stack: ExitStack) -> Listing:
    """Unrelated inputs, named and ordered as given. One that fails does not stop the others."""
    listing = Listing()
    for path in paths:
        try:
            _add(listing, path, path, stack)
        except UnusableShapeError as error:
            listing.skipped.append(Skipped(_printable(path), "", str(error)))
    return listing


def _add(listing: Listing, path: str, name: str, stack: ExitStack) -> None:
    if os.path.isdir(path):  # noqa: PTH112 (Path.is_dir raises on a name that is too long)
        files = _in_folder(path, name, listing.skipped, stack)
    elif not os.path.isfile(path):  # noqa: PTH113
        raise UnusableShapeError("not a regular file" if os.path.lexists(path) else "no such file")
    elif ARCHIVE_SUFFIX.search(path):
        files = _in_archive(path, name, stack)
    else:
        listing.files.append(File(_printable(name or Path(path).name), DISK, path))
        return
    if not files:
        raise UnusableShapeError("it holds no files")
    if not (files := _without_outputs(files)):
        raise UnusableShapeError(
            "it holds only Shapeyard's own output; name a dataset, or one file"
        )
    listing.files += sorted(files, key=lambda file: natural_key(file.name))


def _in_folder(path: str, name: str, skipped: list[Skipped], stack: ExitStack) -> list[File]:
    files = list(_walk(path, name, skipped, ()))
    # Beside loose shapes, an archive is most often their packed copy.
    if _has_loose_shapes(files):
        return files
    opened = []
    for file in files:
        try:
            is_archive = ARCHIVE_SUFFIX.search(file.name)
            opened += _in_archive(file.key, file.name, stack) if is_archive else [file]
        except UnusableShapeError as error:
            skipped.append(Skipped(file.name, "", str(error)))
    return opened


def _walk(path: str, name: str, skipped: list[Skipped], above: tuple[str, ...]) -> Iterator[File]:
    real = os.path.realpath(path)
    if real in above:
        return
    prefix = posixpath.join(name, "")
    try:
        with os.scandir(path) as children:
            for child in children:
                if _is_clutter(child.name):
                    continue
                inner = _printable(prefix + child.name)
                if child.is_symlink() and not os.path.exists(child.path):  # noqa: PTH110
                    skipped.append(Skipped(inner, "", "a link to nothing"))
                elif child.is_dir():
                    yield from _walk(child.path, inner, skipped, (*above, real))
                elif child.is_file():
                    yield File(inner, DISK, child.path)
                else:
                    skipped.append(Skipped(inner, "", "not a regular file"))
    except OSError as error:
        skipped.append(Skipped(name or ".", "", f"unreadable folder: {error.strerror}"))


def _in_archive(path: str, name: str, stack: ExitStack) -> list[File]:
    archive = open_archive(Path(path), stack)
    files = []
    for key in archive.keys:
        parts = [part for part in key.replace("\\", "/").split("/") if part not in ("", ".", "..")]
        if parts and not any(map(_is_clutter, parts)):
            files.append(File(_printable(posixpath.join(name, "/".join(parts))), archive, key))
    return files


def _is_clutter(name: str) -> bool:
    return name.startswith((".", "~$")) or name.lower() in _CLUTTER


def _without_outputs(files: list[File]) -> list[File]:
    """An earlier job's results are not even listed as skipped, so that they change nothing."""
    found: dict[str, set[str]] = defaultdict(set)
    for folder, slash, base in (file.name.rpartition("/") for file in files):
        if base in _RESULTS or base in _EXPORTS:
            found[folder + slash].add(base)
    unwanted = set()
    for folder, bases in found.items():
        if bases & _RESULT_MARKS:
            unwanted |= {folder + base for base in _RESULTS}
        # A user's own chain-codes.txt stands neither beside images nor beside the other two.
        if bases & _EXPORT_MARKS and (len(bases & _EXPORTS) > 1 or _has_loose_shapes(files)):
            unwanted |= {folder + base for base in _EXPORTS}
    return [
        file for file in files if file.name not in unwanted and not file.name.endswith(".graphml")
    ]


def _has_loose_shapes(files: list[File]) -> bool:
    return any(file.suffix in SHAPE_SUFFIXES for file in files)


def _printable(name: str) -> str:
    """Bytes that are not UTF-8 become escapes, since no table could hold them."""
    return name if name.isascii() else os.fsencode(name).decode(errors="backslashreplace")
