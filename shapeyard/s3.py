"""Requests to an S3 server, whose failures become one line that holds no key."""

import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple
from urllib.parse import urlsplit

from shapeyard.errors import ShapeyardError

if TYPE_CHECKING:
    from obstore import ObjectMeta
    from obstore.store import S3Store

_SCHEME = "s3://"
_ADDRESS = re.compile(r"(?P<bucket>[\w.-]{3,255})(/(?P<prefix>[^\x00-\x1f]*))?", re.ASCII)
#: A larger file is uploaded in parts, of which Amazon takes at most 10,000.
_PART_BYTES, _MAX_PARTS = 16 << 20, 10_000
_CONFLICT_TRIES = 5
_TRANSFER_RETRY_SECONDS = 20

_WRONG_KEYS = "it refuses the keys; check AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY"
_WRONG_REGION = "it is in another region; set AWS_REGION"
#: What the server's error codes mean to a user.
_CAUSES = {
    "AccessDenied": "access is denied; the keys must be allowed to list, get, put and delete there",
    "AuthorizationHeaderMalformed": _WRONG_REGION,
    "ExpiredToken": "the keys have expired; renew them and AWS_SESSION_TOKEN",
    "InvalidAccessKeyId": _WRONG_KEYS,
    "InvalidToken": "it refuses AWS_SESSION_TOKEN",
    "NoSuchBucket": "there is no such bucket; create it, or check the name and AWS_ENDPOINT_URL",
    "NotImplemented": "the server lacks a part of S3, such as create-only writes; upgrade it",
    "PermanentRedirect": _WRONG_REGION,
    "RequestTimeTooSkewed": "this machine's clock differs too much from the server's; set it",
    "SignatureDoesNotMatch": _WRONG_KEYS,
}
#: Any one of these variables says where the keys come from.
_KEY_SOURCES = (
    "AWS_ACCESS_KEY_ID",
    "AWS_WEB_IDENTITY_TOKEN_FILE",
    "AWS_CONTAINER_CREDENTIALS_RELATIVE_URI",
    "AWS_CONTAINER_CREDENTIALS_FULL_URI",
)


class BucketError(ShapeyardError, ConnectionError):
    """The S3 server does not answer, or refuses a request."""


class BucketObject(NamedTuple):
    """One entry of a listing."""

    key: str
    size: int
    #: In seconds since the epoch.
    modified: float


def is_bucket_url(text: str) -> bool:
    """Say whether a location that a user gave is in a bucket, and not on a disk."""
    return text[: len(_SCHEME)].lower() == _SCHEME


@dataclass(frozen=True)
class BucketAddress:
    """A bucket, and a prefix in it with no slash at either end."""

    bucket: str
    prefix: str

    @classmethod
    def parse(cls, url: str) -> BucketAddress:
        """Read `s3://bucket/prefix`."""
        match = _ADDRESS.fullmatch(url[len(_SCHEME) :])
        parts = [part for part in ((match and match["prefix"]) or "").split("/") if part]
        if not match or {".", ".."} & set(parts):
            # The URL is not quoted, since its fault may be that it holds keys.
            raise ShapeyardError(
                "a bucket's URL must look like s3://BUCKET/PREFIX; "
                "keys go in AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY"
            )
        return cls(match["bucket"], "/".join(parts))

    def __str__(self) -> str:
        return f"{_SCHEME}{self.bucket}/{self.prefix}".rstrip("/")


def require_keys(environment: Mapping[str, str]) -> None:
    """Refuse to go on without keys, where obstore would ask a cloud's metadata address for some."""
    if not (
        any(environment.get(name) for name in _KEY_SOURCES)
        or environment.get("AWS_EC2_METADATA_DISABLED", "").lower() == "false"
        or environment.get("AWS_SKIP_SIGNATURE", "").lower() == "true"
    ):
        raise ShapeyardError(
            "a bucket needs keys: set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, "
            "or AWS_EC2_METADATA_DISABLED=false to use the role of a cloud machine"
        )


class S3Client:
    """The objects under one prefix. A missing one raises `FileNotFoundError`.

    The usual `AWS_*` variables give the server and the keys. A client does not survive a fork.
    """

    def __init__(self, address: BucketAddress) -> None:
        require_keys(os.environ)
        self.address = address
        self._endpoint = next(
            filter(
                None, map(os.getenv, ("AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL", "AWS_ENDPOINT"))
            ),
            None,
        )
        # Small requests give up within seconds, and the transfer of a file only when it stalls.
        self._quick = self._connect(retry_seconds=4, timeout="6s")
        self._patient = self._connect(
            retry_seconds=_TRANSFER_RETRY_SECONDS, timeout="24h", read_timeout="120s"
        )

    def create(self, key: str, content: bytes) -> bool:
        """Write a small object unless the key is taken, and say whether this call wrote it."""
        return self._create(self._quick, key, content)

    def upload(self, key: str, path: Path) -> None:
        """Write a file as an object. One that is there stays, unless the file goes in parts."""
        size = path.stat().st_size
        if size <= _PART_BYTES:
            self._create(self._patient, key, path.read_bytes())
            return
        part = max(_PART_BYTES // 2, -(-size // _MAX_PARTS))
        with self._explaining(), path.open("rb") as file:
            self._patient.put(key, file, chunk_size=part, max_concurrency=4)

    def read(self, key: str) -> bytes:
        """Return the content of a small object."""
        with self._explaining():
            return bytes(self._quick.get(key).bytes())

    def download(self, key: str, path: Path) -> None:
        """Write an object into a file, a piece at a time."""
        with self._explaining():
            pieces = self._patient.get(key).stream(min_chunk_size=1 << 20)
        with path.open("wb") as file:
            while True:
                with self._explaining():
                    piece = next(pieces, None)
                if piece is None:
                    return
                file.write(piece)

    def describe(self, key: str) -> BucketObject | None:
        """Return the object of that key, or None if there is none."""
        try:
            with self._explaining():
                return _object(self._quick.head(key))
        except FileNotFoundError:
            return None

    def names(self, folder: str) -> list[str]:
        """Return the names of the objects and folders directly in a folder."""
        with self._explaining():
            found = self._quick.list_with_delimiter(folder)
        keys = [*found["common_prefixes"], *(each["path"] for each in found["objects"])]
        return [key.rpartition("/")[2] for key in keys if key != folder]

    def objects(self, folder: str) -> list[BucketObject]:
        """Return every object at any depth of a folder."""
        with self._explaining():
            pages = self._quick.list(folder, chunk_size=1000)
            return [_object(each) for page in pages for each in page]

    def delete(self, keys: list[str]) -> None:
        """Delete objects. Those that are missing are no error."""
        if keys:
            with self._explaining():
                self._patient.delete(keys)

    def error(self, cause: str) -> BucketError:
        """Return the error that names this bucket, its server and a cause."""
        server = (
            f" at {urlsplit(self._endpoint).netloc.rpartition('@')[2]}" if self._endpoint else ""
        )
        return BucketError(f"cannot use {self.address}{server}: {cause}")

    def _create(self, store: S3Store, key: str, content: bytes) -> bool:
        from obstore.exceptions import AlreadyExistsError, GenericError

        for _ in range(_CONFLICT_TRIES):
            with self._explaining():
                try:
                    store.put(key, content, mode="create")
                    return True
                except AlreadyExistsError as error:
                    # Amazon's 409 says only that another write is under way, and that may fail.
                    if _status_of(error) != "409":
                        return False
                except GenericError as error:
                    # A taken key can look like no answer: a server that refuses a large body early
                    # breaks the connection, and SeaweedFS makes the losers of a race wait in line.
                    ambiguous = store is self._patient or "TimedOut" in str(error)
                    if ambiguous and not _status_of(error) and self.describe(key):
                        return False
                    raise
        raise self.error("the server keeps reporting conflicting writes")

    def _connect(self, retry_seconds: float, **timeouts: str) -> S3Store:
        from obstore.store import S3Store  # Late, because most commands never need it.

        if self._endpoint and not re.match(r"https?://[^/\s]+(/\S*)?$", self._endpoint):
            raise ShapeyardError("AWS_ENDPOINT_URL must look like https://HOST or http://HOST:PORT")
        options: Any = {"allow_http": True, "connect_timeout": "3s", **timeouts}
        if bundle := os.environ.get("AWS_CA_BUNDLE"):
            options["root_certificate"] = Path(bundle).read_bytes()
        with self._explaining():
            return S3Store(
                self.address.bucket,
                prefix=self.address.prefix or None,
                client_options=options,
                retry_config={
                    "max_retries": 20,
                    "retry_timeout": timedelta(seconds=retry_seconds),
                    "backoff": {"max_backoff": timedelta(seconds=1)},
                },
            )

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        """Pass on only the code and the status of an error, since its text can repeat the keys."""
        from obstore.exceptions import BaseError

        try:
            yield
        except (BaseError, FileNotFoundError) as error:
            found = re.search(r"<Code>(\w+)</Code>", str(error))
            code, status = found and found[1], _status_of(error)
            if isinstance(error, FileNotFoundError) and code in (None, "NoSuchKey"):
                raise FileNotFoundError(f"an object is missing from {self.address}") from None
            raise self.error(
                _CAUSES.get(code or "") or _cause_of(str(error), code, status)
            ) from None


def _object(meta: ObjectMeta) -> BucketObject:
    return BucketObject(meta["path"], meta["size"], meta["last_modified"].timestamp())


def _status_of(error: Exception) -> str | None:
    found = re.search(r"status code: (\d{3})", str(error))
    return found[1] if found else None


def _cause_of(text: str, code: str | None, status: str | None) -> str:
    if status == "403":
        return _CAUSES["AccessDenied"]
    if status:
        return f"the server answers {' '.join(filter(None, [status, code]))}"
    if "redirect" in text.lower():
        return _WRONG_REGION
    if "certificate" in text.lower():
        return "the server's certificate is not trusted; name its authority in AWS_CA_BUNDLE"
    if "Missing" in text:
        return "set both AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY"
    if "InvalidPath" in text or "EmptySegment" in text or "BadSegment" in text:
        return "a key there has an empty part, a part of dots or a control character"
    return "the server does not answer; check it, AWS_ENDPOINT_URL and the network"
