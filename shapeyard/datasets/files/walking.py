"""The files below a folder, each once, however its folders link to each other."""

import os
import posixpath
from collections import deque
from collections.abc import Iterable, Iterator
from pathlib import Path

from shapeyard.datasets.entry import Skipped
from shapeyard.datasets.files.clutter import is_clutter
from shapeyard.datasets.files.file import File, natural_key, on_disk


class FolderWalk:
    """Walks folders, and enters none twice. A folder's own name is preferred to a link's.

    Parameters
    ----------
    roots : iterable of str
        All the paths that will be listed. Links into them are not followed.
    skipped : list of Skipped
        Receives what cannot be listed.
    """

    def __init__(self, roots: Iterable[str], skipped: list[Skipped]) -> None:
        self._roots = [Path(os.path.realpath(root)) for root in roots if os.path.isdir(root)]  # noqa: PTH112
        self._skipped = skipped
        self._entered: set[Path] = set()
        #: The names of the links that lead to folders that are listed under another name.
        self.repeated_links: list[str] = []

    def files(self, path: str, name: str) -> Iterator[File]:
        root = Path(os.path.realpath(path))
        folders = deque([(path, name, root)])
        while folders:
            path, name, real = folders.popleft()
            if real in self._entered:
                self.repeated_links.append(name)
                continue
            self._entered.add(real)
            inner: list[tuple[str, str]] = []
            yield from self._children(path, name, inner)
            for path, name in sorted(inner, key=lambda each: natural_key(each[1])):
                target = Path(os.path.realpath(path))
                if target == real / Path(path).name:
                    folders.appendleft((path, name, target))
                elif self._is_listed_elsewhere(target, root):
                    self.repeated_links.append(name)
                else:
                    folders.append((path, name, target))

    def _is_listed_elsewhere(self, target: Path, root: Path) -> bool:
        others = (each for each in self._roots if each != root)
        return root.is_relative_to(target) or any(map(target.is_relative_to, others))

    def _children(self, path: str, name: str, folders: list[tuple[str, str]]) -> Iterator[File]:
        prefix = posixpath.join(name, "")
        try:
            with os.scandir(path) as children:
                for child in children:
                    if is_clutter(child.name):
                        continue
                    inner = printable(prefix + child.name)
                    if child.is_symlink() and not os.path.exists(child.path):  # noqa: PTH110
                        self._skipped.append(Skipped(inner, "", "a link to nothing"))
                    elif child.is_dir():
                        folders.append((child.path, inner))
                    elif child.is_file():
                        yield on_disk(child.path, inner)
                    else:
                        self._skipped.append(Skipped(inner, "", "not a regular file"))
        except OSError as error:
            self._skipped.append(Skipped(name or ".", "", f"unreadable folder: {error.strerror}"))


def printable(name: str) -> str:
    """Turn bytes that are not UTF-8 into escapes, since no table could hold them."""
    return name if name.isascii() else os.fsencode(name).decode(errors="backslashreplace")
