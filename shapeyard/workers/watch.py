"""Singling out a shape that kills or hangs its process.

A hang becomes a death: the kernel ends a process that spends too much processor time on one shape,
even inside compiled code. A unit's first attempt just runs. Later attempts try each shape in a
forked process of its own first, so a shape is blamed only by a live parent that saw it fail alone.
"""

import os
import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from shapeyard.errors import UnusableShapeError
from shapeyard.tasks.environment import shape_seconds

_TRIALS = 2
_SURVIVED = 77  # Not 0, which a library that calls exit() might use.
_OUT_OF_MEMORY = 78


@contextmanager
def timed(position: int) -> Iterator[None]:
    signal.signal(signal.SIGPROF, signal.SIG_DFL)
    signal.setitimer(signal.ITIMER_PROF, shape_seconds())
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)


@contextmanager
def tried_alone(position: int) -> Iterator[None]:
    """Run the block in a fork, and then here if the fork survived it."""
    parent = os.getpid()
    for _ in range(_TRIALS):
        child = os.fork()
        if child == 0:
            try:
                exit_with(parent)
                with timed(position):
                    yield
            except MemoryError:
                os._exit(_OUT_OF_MEMORY)
            finally:  # Any other exception is no death: the parent meets it too.
                os._exit(_SURVIVED)
        exit_code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        if exit_code == _SURVIVED:
            break
    else:
        if exit_code == -signal.SIGPROF:
            raise UnusableShapeError(f"hung its process: over {shape_seconds():g} s of CPU time")
        if exit_code == _OUT_OF_MEMORY:
            raise UnusableShapeError("ran its process out of memory")
        raise UnusableShapeError(f"killed its process ({describe_exit(exit_code)})")
    with timed(position):
        yield


def describe_exit(exit_code: int) -> str:
    if exit_code < 0:
        return f"signal {-exit_code}, {signal.strsignal(-exit_code)}"
    return f"exit code {exit_code}"


def exit_with(parent: int) -> None:
    """End this process soon after its parent, however that ends."""

    def follow() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    threading.Thread(target=follow, daemon=True).start()
