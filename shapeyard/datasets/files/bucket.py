"""Datasets in a bucket, which are read from a temporary copy."""

import shutil
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

from shapeyard.errors import DatasetError
from shapeyard.s3 import BucketAddress, BucketObject, S3Client

_REQUESTS_AT_ONCE = 32


def download(url: str, stack: ExitStack) -> str:
    """Copy the prefix or the object at `url`, and return the path of the copy.

    The copy has the URL's last name, and is removed when `stack` closes.
    """
    address = BucketAddress.parse(url)
    client = S3Client(BucketAddress(address.bucket, ""))
    objects = _files_among(client.objects(address.prefix), address.prefix)
    if not objects and address.prefix:
        objects = list(filter(None, [client.describe(address.prefix)]))
    if not objects:
        raise DatasetError(f"{address}: no such object or prefix")

    temporary = Path(stack.enter_context(TemporaryDirectory(prefix="shapeyard-")))
    size, free = sum(each.size for each in objects), shutil.disk_usage(temporary).free
    if size > free:
        raise DatasetError(
            f"{address} holds {size / 1e6:,.0f} MB, but {temporary.parent} has only "
            f"{free / 1e6:,.0f} MB free; make room, or set TMPDIR"
        )
    root = temporary / str(address).rpartition("/")[2]

    def copy(key: str) -> None:
        parts = [part for part in key.removeprefix(address.prefix).split("/") if part]
        path = root.joinpath(*parts)
        # A key is not held to this system's rules for names, nor to its blindness to case.
        try:
            if path.relative_to(temporary).parts != (root.name, *parts) or ":" in root.name:
                raise ValueError
            path.parent.mkdir(parents=True, exist_ok=True)
            path.touch(exist_ok=False)
        except OSError, ValueError:
            raise DatasetError(
                f"{address}: the key {key!r} cannot be a file of its own here; rename it"
            ) from None
        client.download(key, path)

    with ThreadPoolExecutor(_REQUESTS_AT_ONCE) as threads:
        list(threads.map(copy, [each.key for each in objects]))
    return str(root)


def _files_among(objects: list[BucketObject], prefix: str) -> list[BucketObject]:
    """Leave out the empty objects with which consoles and tools stand in for folders."""
    folders = {prefix, *(each.key.rpartition("/")[0] for each in objects)}
    return [
        each for each in objects if each.size or (Path(each.key).suffix and each.key not in folders)
    ]
