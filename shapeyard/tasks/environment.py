"""What the environment says: where the cluster is, and its time limits."""

import json
import math
import os
from pathlib import Path

from shapeyard.errors import ShapeyardError

REDIS_URL = "SHAPEYARD_REDIS_URL"
STORE = "SHAPEYARD_STORE"


def lease_seconds() -> float:
    """How long a worker may be silent before its units go to others."""
    return _seconds("SHAPEYARD_LEASE_SECONDS", 6)


def shape_seconds() -> float:
    """How much processor time one shape may take."""
    return _seconds("SHAPEYARD_SHAPE_SECONDS", 60)


def up_file() -> Path:
    """Where `shapeyard up` leaves the variables that lead to its cluster."""
    state = os.environ.get("XDG_STATE_HOME") or os.path.expanduser("~/.local/state")  # noqa: PTH111
    return Path(state, "shapeyard", "up.json")


def up_store() -> Path:
    return up_file().with_name("store")


def locate(variable: str) -> str:
    """The value of `REDIS_URL` or `STORE`: the user's own, or else that of `shapeyard up`."""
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


def _seconds(variable: str, default: float) -> float:
    try:
        seconds = float(os.environ.get(variable) or default)
    except ValueError:
        seconds = math.nan
    if not 0 < seconds < 1e6:
        raise ShapeyardError(f"{variable} must be a positive number of seconds")
    return seconds
