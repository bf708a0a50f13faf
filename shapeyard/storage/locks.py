"""Locks between the processes of one machine, which end with the process that holds them."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from shapeyard.errors import ShapeyardError


@contextmanager
def exclusively(path: Path, refusal: str | None = None) -> Iterator[None]:
    """Hold a lock file, and remove it afterwards.

    If another process holds it, raise an error with the text `refusal`, or wait if there is none.
    """
    import filelock  # Late, because `shapeyard status` must start quickly.

    lock = filelock.FileLock(path)
    try:
        lock.acquire(blocking=refusal is None, poll_interval=0.01)
    except filelock.Timeout:
        raise ShapeyardError(refusal) from None
    try:
        yield
    finally:
        with suppress(OSError):  # On Windows, filelock removes the file once it has closed it.
            path.unlink()
        lock.release()
