"""A store under a prefix of an S3 bucket."""

import math
import secrets
import tempfile
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from pathlib import Path

from shapeyard.s3 import BucketAddress, S3Client
from shapeyard.storage.atomic import unused_name_beside
from shapeyard.storage.backends.cache import FileCache

_DOWNLOADS_AT_ONCE = 4


class BucketBackend:
    """Keeps each key as an object. `Backend` documents the methods.

    Only the processes that compute units call `local_file`, and only they need a `cache`.
    """

    is_metered = True
    shows_writes_late = False

    def __init__(self, address: BucketAddress, cache: FileCache | None = None) -> None:
        self.location = str(address)
        self._client = S3Client(address)
        self._cache = cache
        self._downloader = ThreadPoolExecutor(_DOWNLOADS_AT_ONCE)
        self._ahead: dict[str, Future[Path]] = {}

    def prepare(self, folders: Sequence[str]) -> None:
        # A listing goes first, since some servers answer a write by making the missing bucket.
        self._client.names("probes")
        probe = f"probes/{secrets.token_hex(8)}"
        self._client.create(probe, b"first")
        overwritten = self._client.create(probe, b"second")
        self._client.delete([probe])
        if overwritten:
            raise self._client.error(
                "the server ignores create-only writes (If-None-Match); upgrade it, or use a folder"
            )

    def create(self, key: str, content: bytes = b"", *, reserved: str | None = None) -> bool:
        return self._client.create(key, content)

    def reserve(self, key: str) -> None:
        pass

    def temporary_path(self, key: str) -> Path:
        if self._cache:
            return self._cache.temporary_path(key)
        return unused_name_beside(Path(tempfile.gettempdir(), Path(key).name))

    def create_from(self, key: str, temporary: Path) -> None:
        try:
            self._client.upload(key, temporary)
            if self._cache:
                self._cache.add(self.location, key, temporary)
        finally:
            temporary.unlink(missing_ok=True)

    def read(self, key: str) -> bytes:
        return self._client.read(key)

    def local_file(self, key: str) -> Path:
        if coming := self._ahead.pop(key, None):
            wait([coming])
        return self._cached(key)

    def read_ahead(self, keys: Sequence[str]) -> None:
        self._ahead = {
            key: self._ahead.get(key) or self._downloader.submit(self._cached, key) for key in keys
        }

    def forget_local_files(self, prefix: str) -> None:
        if self._cache:
            self._cache.drop(self.location, prefix)

    def copy_to(self, key: str, path: Path) -> None:
        self._client.download(key, path)

    def exists(self, key: str) -> bool:
        return self._client.describe(key) is not None

    def names(self, folder: str) -> list[str]:
        return self._client.names(folder)

    def last_change(self, folder: str) -> float:
        return max((each.modified for each in self._client.objects(folder)), default=0.0)

    def delete(self, key: str) -> None:
        self._client.delete([key])
        self.forget_local_files(key)

    def delete_folder(self, folder: str) -> None:
        self._client.delete([each.key for each in self._client.objects(folder)])
        self.forget_local_files(folder)

    def free_bytes(self) -> float:
        return math.inf

    def _cached(self, key: str) -> Path:
        assert self._cache is not None
        return self._cache.get(self.location, key, self._client.download)
