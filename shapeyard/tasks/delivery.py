"""Putting a job's result into the user's folder, without losing anything that is there.

A result replaces an earlier one only when the user asks, and then all at once. A model stays unless
the result brings another, and a file that Shapeyard did not write is never lost.
"""

import filecmp
import hashlib
import logging
import os
import re
from collections.abc import Callable, Collection
from itertools import count
from pathlib import Path

from shapeyard.errors import ShapeyardError
from shapeyard.storage.atomic import link_or_copy, naming_a_full_disk
from shapeyard.storage.exchange import exchanging

MODEL_FILE = "model.h5"
SUMMARY_FILE = "summary.json"
_SEALED = rb"shapeyard size="
_PAGE = rb"\s*<!doctype html>.*<title>[^<]*Shapeyard"
#: How each result file begins when Shapeyard has written it, in this release or an earlier one.
_BEGINNINGS = {
    SUMMARY_FILE: rb'\{.*"kind": ?"[a-z]+",.*"shapes": ?\d',
    MODEL_FILE: _SEALED,
    "shapes.h5": _SEALED,
    "predictions.csv": rb"source,item,[^\n]*(familiarity|oddness)",
    "skipped.csv": rb"source,item,cause\n",
    "report.html": _PAGE,
    "review.html": _PAGE,
}
RESULT_FILES = frozenset(_BEGINNINGS)

log = logging.getLogger(__name__)


def deliver(
    names: Collection[str], copy: Callable[[str, Path], None], out: Path, *, overwrite: bool
) -> None:
    """Make `out` hold the result files `names`. Doing it again changes nothing.

    `copy(name, path)` writes one of those files to a path.
    """
    try:
        with naming_a_full_disk(), exchanging(out) as exchange:
            stale = [name for name in RESULT_FILES - {*names, MODEL_FILE} if _is_ours(out / name)]
            require_room(out, stale, overwrite=overwrite)
            # The summary goes first, so that another result is refused before a long download.
            for name in sorted(names, key=lambda name: name != SUMMARY_FILE):
                new, old = exchange.incoming / name, out / name
                copy(name, new)
                if old.is_file() and filecmp.cmp(new, old, shallow=False):
                    new.unlink()
                else:
                    require_room(out, [name], overwrite=overwrite)
            for new in list(exchange.incoming.iterdir()):
                if (out / new.name).is_file() and not _is_ours(out / new.name):
                    _keep_a_copy(out / new.name, exchange.incoming)
            exchange.commit(removing=stale)
    except ShapeyardError:
        raise
    except OSError as error:
        culprit = f" ({Path(error.filename).name})" if error.filename else ""
        raise ShapeyardError(
            f"cannot put the result into {out}: {error.strerror}{culprit}"
        ) from error


def require_room(out: Path, names: Collection[str], *, overwrite: bool) -> None:
    """Refuse if any of the files `names` is in `out` and may not be replaced."""
    for path in (out / name for name in sorted(names)):
        if not path.exists():
            continue
        if path.is_dir() or not (_is_ours(path) or _is_ours(out / SUMMARY_FILE)):
            raise ShapeyardError(
                f"{path} is in the way, and Shapeyard did not write it; "
                "move it, or choose another --out"
            )
        if not overwrite:
            raise ShapeyardError(
                f"{out} already holds a result ({path.name}); "
                "choose another --out, or pass --overwrite"
            )


def sha256_of(path: Path) -> str:
    """Return the SHA-256 digest of a file, in hexadecimal."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _is_ours(path: Path) -> bool:
    if path.name not in _BEGINNINGS or not path.is_file():
        return False
    with path.open("rb") as file:
        return re.match(_BEGINNINGS[path.name], file.read(4096), re.DOTALL) is not None


def _keep_a_copy(path: Path, incoming: Path) -> None:
    """Save a file of an earlier result that the user has rewritten, under an unused name."""
    copies = (path.with_name(f"{path.name}.{number}.bak") for number in count(1))
    copy = next(each for each in copies if not os.path.lexists(each))
    link_or_copy(path.resolve(), incoming / copy.name)
    log.warning("%s is not as Shapeyard wrote it, so it is kept as %s", path, copy.name)
