"""Waiting for a job, and comparing its result with another."""

import io
import time
from contextlib import suppress
from functools import lru_cache

import h5py
import numpy as np
import psutil

#: Generous, for a loaded machine with a cold kernel cache.
PATIENCE = 120


def until(condition, seconds=PATIENCE):
    """Wait for `condition()` to be true, and give its value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"still false after {seconds} s: {condition}"
        time.sleep(0.03)
    return value


def is_running(process):
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


def assert_same_result(found, expected):
    """The same files, with the same text in the tables and the same bits in every array."""
    assert sorted(each.name for each in found.iterdir()) == sorted(
        each.name for each in expected.iterdir()
    )
    for path in [*expected.glob("*.csv"), *expected.glob("*.json")]:
        assert (found / path.name).read_bytes() == path.read_bytes(), path.name
    for path in expected.glob("*.h5"):
        ours, theirs = (_arrays_in(each.read_bytes()) for each in (found / path.name, path))
        assert ours.keys() == theirs.keys()
        assert theirs
        for name in theirs:
            np.testing.assert_array_equal(ours[name], theirs[name], f"{path.name}: {name}")


@lru_cache(maxsize=8)
def _arrays_in(content):
    """Most results are compared with the same one."""
    return arrays_in(io.BytesIO(content))


def arrays_in(path):
    with h5py.File(path) as file:
        names = []
        file.visit(names.append)
        return {name: file[name][()] for name in names if isinstance(file[name], h5py.Dataset)}
