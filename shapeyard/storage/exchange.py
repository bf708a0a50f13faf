"""Replacing several files of a folder at once, while its other files stay.

The new files are written into a hidden folder first. No system call renames several files, so each
name then becomes a symbolic link through one further link, `shown`, that leads to the old files.
Pointing `shown` at the new files changes all the names in one step. Last, the links make way for
the files themselves. Wherever the process is killed, the folder reads as all old or all new.

Without symbolic links, as on Windows, all old files leave before the first new one arrives. A kill
at that instant leaves some files missing, but never a mixture, and the next exchange mends it.
"""

import os
import shutil
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from shapeyard.storage.atomic import sync_file, sync_folder, without_length_limit
from shapeyard.storage.locks import exclusively

_WORK = ".shapeyard-exchange"


class Exchange:
    """One exchange of files in a folder. The caller writes the new files into `incoming`."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._work = folder / _WORK
        self.incoming = self._work / "new"
        self._outgoing = self._work / "old"
        self._shown = self._work / "shown"
        self._decided = self._work / "decided"

    def commit(self, removing: Collection[str] = ()) -> None:
        """Put the incoming files in their places, and remove the files named in `removing`."""
        arriving = sorted(self.incoming.iterdir())
        for path in arriving:
            sync_file(path)
        sync_folder(self.incoming)
        names = [*(path.name for path in arriving), *removing]
        self._outgoing.mkdir()
        if self._link_old_files(names):
            for name in names:
                self._point(self._folder / name, Path(_WORK, self._shown.name, name))
            sync_folder(self._folder)
            self._point(self._shown, Path(self.incoming.name))
        else:
            for name in names:
                with suppress(FileNotFoundError):
                    (self._folder / name).replace(self._outgoing / name)
            self._decided.touch()
        sync_folder(self._work)
        self.settle()

    def settle(self) -> None:
        """Finish an exchange that was committed, or undo one that was not."""
        if not self._work.is_dir():
            return
        switched = self._shown.is_symlink() and self._shown.readlink().name == self.incoming.name
        kept = self.incoming if switched or self._decided.exists() else self._outgoing
        for path in sorted(kept.iterdir()) if kept.is_dir() else ():
            path.replace(self._folder / path.name)
        for path in self._folder.iterdir():
            if path.is_symlink() and path.readlink().parts[:1] == (_WORK,):
                path.unlink()
        sync_folder(self._folder)
        # The old files go first. Without the mark of the decision they would come back.
        if self._outgoing.is_dir():
            shutil.rmtree(self._outgoing)
        shutil.rmtree(self._work)

    def _link_old_files(self, names: list[str]) -> bool:
        """Make the old files visible under `shown`, and say whether the file system allows it."""
        if os.name == "nt":  # Windows cannot replace a link to a folder in one step.
            return False
        try:
            self._shown.symlink_to(self._outgoing.name)
            for name in names:
                if os.path.lexists(self._folder / name):
                    os.link(self._folder / name, self._outgoing / name, follow_symlinks=False)
        except OSError:
            for link in self._outgoing.iterdir():
                link.unlink()
            return False
        sync_folder(self._outgoing)
        sync_folder(self._work)
        return True

    def _point(self, link: Path, target: Path) -> None:
        temporary = self._work / "link"
        temporary.symlink_to(target)
        temporary.replace(link)


@contextmanager
def exchanging(folder: Path) -> Iterator[Exchange]:
    """Begin an exchange in `folder`. Nothing changes there unless the block commits it."""
    folder = without_length_limit(folder)
    folder.mkdir(parents=True, exist_ok=True)
    with exclusively(folder / f"{_WORK}.lock"):
        exchange = Exchange(folder)
        exchange.settle()
        try:
            exchange.incoming.mkdir(parents=True)
            yield exchange
        finally:
            exchange.settle()
