"""What the environment says: where the cluster is, and its limits."""

import json
import math
import os
from pathlib import Path

from shapeyard.errors import ShapeyardError
from shapeyard.storage.backends.cache import FileCache

REDIS_URL = "SHAPEYARD_REDIS_URL"
STORE = "SHAPEYARD_STORE"


def lease_seconds() -> float:
    """Return how long a worker may be silent before its units go to others."""
    return _positive("SHAPEYARD_LEASE_SECONDS", 6, "seconds")


def shape_seconds() -> float:
    """Return how much processor time one shape may take."""
    return _positive("SHAPEYARD_SHAPE_SECONDS", 60, "seconds")


def file_cache() -> FileCache:
    """Return the cache in which this host's workers keep a bucket's files."""
    import platformdirs  # Late, because `shapeyard status` must start quickly.

    folder = os.environ.get("SHAPEYARD_CACHE_DIR") or platformdirs.user_cache_dir("shapeyard")
    return FileCache(Path(folder), _positive("SHAPEYARD_CACHE_GB", 10, "gigabytes") * 1e9)


def up_file() -> Path:
    """Return where `shapeyard up` leaves the variables that lead to its cluster."""
    state = os.environ.get("XDG_STATE_HOME") or os.path.expanduser("~/.local/state")  # noqa: PTH111
    return Path(state, "shapeyard", "up.json")


def up_store() -> Path:
    """Return the store that `shapeyard up` uses by default."""
    return up_file().with_name("store")


def locate(variable: str) -> str:
    """Return the value of `REDIS_URL` or `STORE`: the user's, or else that of `shapeyard up`."""
    if value := os.environ.get(variable):
        return value
    try:
        return str(json.loads(up_file().read_bytes())[variable])
    except OSError:
        # The results of a private cluster outlast it.
        if variable == STORE and not os.environ.get(REDIS_URL) and up_store().is_dir():
            return str(up_store())
        raise ShapeyardError(
            f"{variable} is not set; set it, or start a cluster on this machine with `shapeyard up`"
        ) from None


def _positive(variable: str, default: float, unit: str) -> float:
    try:
        value = float(os.environ.get(variable) or default)
    except ValueError:
        value = math.nan
    if not 0 < value < 1e6:
        raise ShapeyardError(f"{variable} must be a positive number of {unit}")
    return value
