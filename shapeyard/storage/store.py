"""The place that all workers share, which holds the truth about every job.

identity/HEX     what tells this store from any other, wherever a host has mounted it
jobs/ID/         one job; it exists from the moment its manifest does
open/ID          there while a job has not ended, so that one listing finds all such jobs
workers/TOKEN    written by each worker, which proves that it has this store and not a copy
"""

import hashlib
import re
import secrets
import time
from collections.abc import Callable
from pathlib import Path

from shapeyard.errors import ShapeyardError
from shapeyard.s3 import BucketAddress, is_bucket_url
from shapeyard.storage.backends.bucket import BucketBackend
from shapeyard.storage.backends.cache import FileCache
from shapeyard.storage.backends.folder import FolderBackend
from shapeyard.storage.backends.interface import Backend

_JOB_ID = re.compile(r"\d{8}-\d{6}-[0-9a-f]{6}")
_TOKEN = re.compile(r"[0-9a-f]{16}")
_FIRST_IDENTITY = "identity/first"


class UnknownJobError(ShapeyardError, LookupError):
    """The store has no job of that id."""


def new_job_id() -> str:
    """Return an id that no job has had, and that sorts by time."""
    return f"{time.strftime('%Y%m%d-%H%M%S', time.gmtime())}-{secrets.token_hex(3)}"


def new_token() -> str:
    """Return a random name for a worker or an identity."""
    return secrets.token_hex(8)


class Store:
    """The layout of a store. Names that it does not expect, such as `.DS_Store`, are ignored."""

    def __init__(self, backend: Backend) -> None:
        self.backend = backend
        self.location = backend.location

    @classmethod
    def at(cls, location: str, make_cache: Callable[[], FileCache] | None = None) -> Store:
        """Open the store at a path or an `s3://` URL. Only a bucket has a use for a cache."""
        if is_bucket_url(location):
            return cls(
                BucketBackend(BucketAddress.parse(location), make_cache() if make_cache else None)
            )
        # A URL that has been through `Path` has only one slash left.
        if scheme := re.match(r"([a-zA-Z]\w+):[/\\]", location):
            raise ShapeyardError(
                f"a store is a folder or the text s3://BUCKET/PREFIX, not a path in {scheme[1]}:"
            )
        return cls(FolderBackend(Path(location).absolute()))

    def prepare(self) -> str:
        """Make the store if need be, check that it can be written, and return its identity."""
        self.backend.prepare(["jobs", "open", "workers", "identity"])
        while (identity := self.identity()) is None:
            # All who find the store empty at the same moment agree on the first one's token.
            self.backend.create(_FIRST_IDENTITY, new_token().encode())
            token = hashlib.sha256(self.backend.read(_FIRST_IDENTITY)).hexdigest()[:16]
            self.backend.create(f"identity/{token}")
        return identity

    def identity(self) -> str | None:
        """Return what tells this store from another, or None if there is no store here."""
        return "-".join(self._names("identity", _TOKEN)) or None

    def part_from_copies(self) -> None:
        """Change the identity, which a copy of this store shares until then."""
        self.backend.create(f"identity/{new_token()}")

    def job_folder(self, job_id: str) -> str:
        """Return the folder of a job, whether or not there is such a job."""
        if not _JOB_ID.fullmatch(job_id):
            raise UnknownJobError(f"{job_id!r} is not a job id; `shapeyard status` lists the jobs")
        return f"jobs/{job_id}"

    def job_ids(self) -> list[str]:
        """Return the ids of all jobs, and of those that are being submitted or removed."""
        return self._names("jobs", _JOB_ID)

    def open_job_ids(self) -> list[str]:
        """Return the ids of the jobs that have not ended, and perhaps of some that just have."""
        return self._names("open", _JOB_ID)

    def mark_open(self, job_id: str) -> None:
        """Put a job among those that workers look after."""
        self.backend.create(f"open/{job_id}")

    def unmark_open(self, job_id: str) -> None:
        """Take a job from among those that workers look after."""
        self.backend.delete(f"open/{job_id}")

    def worker_tokens(self) -> list[str]:
        """Return the tokens of the workers that have this very store, and of some dead ones."""
        return self._names("workers", _TOKEN)

    def add_worker(self, token: str) -> None:
        """Leave the proof that a worker has this very store."""
        self.backend.create(f"workers/{token}")

    def remove_worker(self, token: str) -> None:
        """Remove what `add_worker` left."""
        self.backend.delete(f"workers/{token}")

    def _names(self, folder: str, pattern: re.Pattern[str]) -> list[str]:
        return sorted(filter(pattern.fullmatch, self.backend.names(folder)))
