"""The folder that all workers share: one subfolder for each job."""

import re
import secrets
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from shapeyard.errors import ShapeyardError

_JOB_ID = re.compile(r"[0-9a-z][0-9a-z-]{0,63}")


class UnknownJobError(ShapeyardError, LookupError):
    """The store has no job of that id."""


def new_job_id() -> str:
    return f"{time.strftime('%Y%m%d-%H%M%S', time.gmtime())}-{secrets.token_hex(3)}"


class Store:
    def __init__(self, root: Path) -> None:
        self.root = root
        self._jobs = root / "jobs"
        self._scratch = root / "scratch"
        self._identity = root / "identity"

    def create(self) -> str:
        """Make the store unless it is there, and give its identity."""
        try:
            for folder in (self._jobs, self._scratch):
                folder.mkdir(parents=True, exist_ok=True)
            if self.identity() is None:
                # Renaming onto a folder that holds something fails, so the first creator wins.
                with self.scratch() as folder, suppress(OSError):
                    (folder / secrets.token_hex(8)).touch()
                    folder.rename(self._identity)
            return next(self._identity.iterdir()).name
        except OSError as error:
            raise ShapeyardError(f"cannot write to {self.root}: {error.strerror}") from error

    def identity(self) -> str | None:
        """What tells this store from another, wherever each host has mounted it."""
        try:
            return next(self._identity.iterdir()).name
        except (OSError, StopIteration):
            return None

    def job_ids(self) -> list[str]:
        return sorted(path.name for path in self._jobs.glob("*") if _JOB_ID.fullmatch(path.name))

    def folder(self, job_id: str) -> Path:
        if not _JOB_ID.fullmatch(job_id):
            raise UnknownJobError(f"{job_id!r} is not a job id; `shapeyard status` lists the jobs")
        return self._jobs / job_id

    @contextmanager
    def scratch(self) -> Iterator[Path]:
        """An empty folder that no worker looks at. It is removed, unless the block moves it."""
        folder = self._scratch / secrets.token_hex(8)
        folder.mkdir()
        try:
            yield folder
        finally:
            shutil.rmtree(folder, ignore_errors=True)

    def remove(self, job_id: str) -> None:
        """Remove a job in one step, so that nobody finds half of it."""
        # Not through `scratch`: a full disk, the usual reason to remove a job, has no room for it.
        discarded = self.folder(job_id).rename(self._scratch / secrets.token_hex(8))
        shutil.rmtree(discarded, ignore_errors=True)

    def clear_scratch(self, idle_seconds: float) -> None:
        """Remove what killed processes left behind, if nothing in it has changed for so long."""
        for folder in self._scratch.glob("*"):
            with suppress(FileNotFoundError):
                changed = max(path.stat().st_mtime for path in (folder, *folder.glob("*/*")))
                if time.time() - changed >= idle_seconds:
                    shutil.rmtree(folder, ignore_errors=True)
