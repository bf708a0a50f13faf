"""The limits on input, and how a file that breaks a reader becomes a named cause."""

import threading
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from shapeyard.errors import ShapeyardError, UnusableShapeError

#: Below the count at which Pillow refuses a file, so that its global setting can stay as it is.
MAX_PIXELS = 160_000_000
#: For anything that is read whole. Array stacks and chain-code files on disk are streamed.
MAX_FILE_BYTES = 2**30
MAX_CHAIN_LENGTH = 100_000
#: An archive may expand to the larger of these two.
MAX_EXPANDED_BYTES = 4 * 2**30
MAX_EXPANSION_RATIO = 200


def check_pixels(height: int, width: int) -> None:
    if height * width > MAX_PIXELS:
        raise UnusableShapeError(
            f"{width:,} by {height:,} pixels is over the limit of {MAX_PIXELS:,} pixels"
        )


def check_bytes(size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise UnusableShapeError(f"{size:,} bytes is over the limit of {MAX_FILE_BYTES:,} a file")


class _Quiet:
    """Silences warnings for threads: the first in starts that, and the last out ends it."""

    def __init__(self) -> None:
        self._lock, self._users, self._stack = threading.Lock(), 0, ExitStack()

    def __enter__(self) -> None:
        with self._lock:
            if not self._users:
                self._stack.enter_context(warnings.catch_warnings(action="ignore"))
            self._users += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._users -= 1
            if not self._users:
                self._stack.close()


#: Holding it across many files spares each the cost of setting and resetting the filters.
QUIET = _Quiet()


@contextmanager
def blaming_the_file(what: str) -> Iterator[None]:
    """Turn whatever a library raises on a damaged file into an `UnusableShapeError`.

    Decoders raise nearly every built-in exception on such files, so none can be singled out.
    Their warnings are about the same damage, or about sizes that `check_pixels` rules on.
    """
    try:
        with QUIET:
            yield
    except ShapeyardError, MemoryError:
        raise
    except Exception as error:
        detail = getattr(error, "strerror", None) or str(error) or type(error).__name__
        raise UnusableShapeError(f"{what}: {' '.join(detail.split())[:200]}") from error
