"""The files under the paths that a user names."""

import os
import posixpath
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path

from shapeyard.datasets.entry import Skipped
from shapeyard.datasets.files.archives import ARCHIVE_SUFFIX, is_roi_set, open_archive
from shapeyard.datasets.files.bucket import download
from shapeyard.datasets.files.clutter import has_loose_shapes, is_clutter, without_outputs
from shapeyard.datasets.files.file import File, natural_key, on_disk
from shapeyard.datasets.files.walking import FolderWalk, printable
from shapeyard.errors import DatasetError, UnusableShapeError
from shapeyard.s3 import is_bucket_url


@dataclass
class Listing:
    """The result of the first step."""

    files: list[File] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)
    #: The names of the files that the user named one by one.
    named: set[str] = field(default_factory=set)
    #: The names of the folders and archives that the user named.
    roots: list[str] = field(default_factory=list)
    repeated_links: list[str] = field(default_factory=list)

    @property
    def notes(self) -> list[str]:
        notes = []
        if links := self.repeated_links:
            notes.append(
                f"Links to folders that are read already, not followed: {len(links):,}, "
                f"such as {min(links)}."
            )
        if repeats := [file.name for file in self.files if file.repeat > 1]:
            notes.append(
                f"Members of an archive with a repeated name: {len(repeats):,}. "
                f"All are read, and numbered as in {repeats[0]}#2."
            )
        return notes


def list_dataset(paths: Sequence[str], stack: ExitStack) -> Listing:
    """List one set, named from its own root, so that it reads the same wherever it lies."""
    paths = [download(path, stack) if is_bucket_url(path) else path for path in paths]
    for given in paths:
        if not os.path.lexists(given):
            raise DatasetError(f"{given}: no such file or folder")
    absolute = sorted({os.path.abspath(path) for path in paths})  # noqa: PTH100
    # A folder and a folder in it may both have been named.
    if folders := {Path(path) for path in absolute if os.path.isdir(path)}:  # noqa: PTH112
        inner = {folder for folder in folders if not folders.isdisjoint(folder.parents)}
        absolute = [path for path in absolute if Path(path) not in inner]
    listing = Listing()
    walk = FolderWalk(absolute, listing.skipped)
    for path, name in zip(absolute, _names_from_root(absolute), strict=True):
        try:
            _add(listing, path, name, walk, stack)
        except UnusableShapeError as error:
            raise DatasetError(f"{path}: {error}") from error
    if len(absolute) > 1:
        listing.files = list({(file.name, file.repeat): file for file in listing.files}.values())
        listing.files.sort(key=lambda file: natural_key(file.name))
    listing.repeated_links = walk.repeated_links
    return listing


def list_inputs(paths: Sequence[str], stack: ExitStack) -> Listing:
    """List unrelated inputs, named and ordered as given. One that fails stops no other."""
    listing = Listing()
    for path in paths:
        try:
            local = download(path, stack) if is_bucket_url(path) else path
            _add(listing, local, input_name(path), FolderWalk([], listing.skipped), stack)
        except UnusableShapeError as error:
            listing.skipped.append(Skipped(printable(input_name(path)), "", str(error)))
    return listing


def input_name(path: str) -> str:
    """Return a path as the tables show it, with forward slashes on every system."""
    return path.replace(os.sep, "/")


def _names_from_root(paths: list[str]) -> list[str]:
    try:
        root = os.path.commonpath(paths)
    except ValueError:  # On Windows, they lie on different drives.
        root = ""
    return [input_name(path[len(root) :]).lstrip("/") for path in paths]


def _add(listing: Listing, path: str, name: str, walk: FolderWalk, stack: ExitStack) -> None:
    if os.path.isdir(path):  # noqa: PTH112 (Path.is_dir raises on a name that is too long)
        files = _with_archives_opened(list(walk.files(path, name)), listing.skipped, stack)
    elif not os.path.isfile(path):  # noqa: PTH113
        raise UnusableShapeError("not a regular file" if os.path.lexists(path) else "no such file")
    else:
        file = on_disk(path, printable(name or Path(path).name))
        if not _is_folder_of_files(file):
            listing.files.append(file)
            listing.named.add(file.name)
            return
        files = _members(file, name, stack)
    if not files:
        raise UnusableShapeError("it holds no files")
    if not (files := without_outputs(files)):
        raise UnusableShapeError(
            "it holds only Shapeyard's own output; name a dataset, or one file"
        )
    listing.roots.append(printable(name))
    listing.files += sorted(files, key=lambda file: natural_key(file.name))


def _with_archives_opened(
    files: list[File], skipped: list[Skipped], stack: ExitStack
) -> list[File]:
    # Beside loose shapes, an archive is most often their packed copy.
    if has_loose_shapes(files):
        return files
    opened = []
    for file in files:
        try:
            opened += _members(file, file.name, stack) if _is_folder_of_files(file) else [file]
        except UnusableShapeError as error:
            skipped.append(Skipped(file.name, "", str(error)))
    return opened


def _is_folder_of_files(file: File) -> bool:
    return bool(ARCHIVE_SUFFIX.search(file.key)) and not is_roi_set(file)


def _members(file: File, name: str, stack: ExitStack) -> list[File]:
    """Return the files in an archive."""
    archive = open_archive(file, stack)
    return [
        File(printable(posixpath.join(name, inner)), archive, key, file.stamp, repeat)
        for key, inner, repeat in archive.names()
        if inner and not any(map(is_clutter, inner.split("/")))
    ]
