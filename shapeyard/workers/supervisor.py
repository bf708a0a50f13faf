"""One child process that computes units, and the watch that is kept on it from outside.

The child is a new interpreter on every system. Nothing is forked, since neither Windows, macOS nor
the S3 client allows that. A hang becomes a death: the supervisor kills a child that spends too much
processor time on one shape, which works inside compiled code too.
"""

import os
import signal
import subprocess
import sys
import threading
from contextlib import suppress
from queue import Empty, SimpleQueue

import psutil

from shapeyard.tasks.environment import shape_seconds
from shapeyard.tasks.retrying import Setback
from shapeyard.workers.messages import PID, REPLY, SHAPE, Assignment, Outcome, Suspect

CHILD_MODULE = "shapeyard.workers.child"
#: More threads would fight the other processes, and make sums depend on their number.
_THREAD_VARIABLES = (
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
)
_TICK_SECONDS = 0.1
#: A shape that uses no processor time at all may wait this many times its limit.
_WAITING_FACTOR = 5
_STOPPED_SECONDS = 5


class Supervisor:
    """Starts a child process, and gives it one assignment at a time."""

    def __init__(self) -> None:
        self._shape_seconds = shape_seconds()
        environment = os.environ | dict.fromkeys(_THREAD_VARIABLES, "1")
        environment["PYTHONPATH"] = os.pathsep.join(sys.path)
        self._child = subprocess.Popen(
            [sys.executable, "-P", "-m", CHILD_MODULE],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=environment,
        )
        # On Windows the child is only a virtual environment's launcher, until it gives its id.
        self._process = psutil.Process(self._child.pid)
        self._shape_in_hand: int | None = None
        self._replies: SimpleQueue[Outcome | None] = SimpleQueue()
        self._listener = threading.Thread(target=self._listen, daemon=True)
        self._listener.start()

    @property
    def is_alive(self) -> bool:
        """Whether the child can take another assignment."""
        return self._child.poll() is None

    def carry_out(self, assignment: Assignment, abandoned: threading.Event) -> Outcome:
        """Return how the assignment ended. Setting `abandoned` kills the child."""
        assert self._child.stdin is not None
        with suppress(OSError, ValueError):  # The child is dead, as the listener will find.
            self._child.stdin.write(assignment.model_dump_json().encode() + b"\n")
            self._child.stdin.flush()
        hang, timer = None, _ShapeTimer(self._shape_seconds)
        while not (hang or abandoned.is_set()):
            try:
                if outcome := self._replies.get(timeout=_TICK_SECONDS):
                    return outcome
                with suppress(subprocess.TimeoutExpired):  # Its exit code is on the way.
                    self._child.wait(1)
                break
            except Empty:
                with suppress(psutil.Error):
                    hang = timer.tick(self._process, self._shape_in_hand)
        position = timer.position if hang else self._shape_in_hand
        how = _describe_exit(self.end())
        cause = (
            f"its process hung ({hang})"
            if hang
            else f"its process died ({how}); is there enough memory?"
        )
        harm = f"hung its process: {hang}" if hang else f"killed its process ({how})"
        return Outcome(
            setback=Setback(blamed=assignment.unit, cause=cause),
            suspect=None if position is None else Suspect(position=position, harm=harm),
        )

    def end(self) -> int:
        """Kill the child unless it is dead, and return its exit code."""
        with suppress(psutil.Error):
            self._process.kill()
        self._child.kill()
        assert self._child.stdin is not None
        with suppress(OSError):
            self._child.stdin.close()
        return self._child.wait()

    def _listen(self) -> None:
        assert self._child.stdout is not None
        try:
            for line in self._child.stdout:
                kind, _, text = line.strip().partition(b" ")
                if kind == SHAPE:
                    self._shape_in_hand = int(text) if text else None
                elif kind == PID:
                    with suppress(psutil.Error):
                        self._process = psutil.Process(int(text))
                elif kind == REPLY:
                    self._replies.put(Outcome.model_validate_json(text))
        finally:
            self._replies.put(None)
            self._child.stdout.close()


class _ShapeTimer:
    """Notices a hang. It counts its own ticks, so a laptop's sleep or Ctrl-Z is no hang."""

    def __init__(self, limit: float) -> None:
        self._limit = limit
        self.position: int | None = None
        self._cpu_at_start = self._cpu = 0.0
        self._idle_seconds = 0.0

    def tick(self, process: psutil.Process, position: int | None) -> str | None:
        """Return how the process hangs, or None if it does not."""
        cpu = sum(process.cpu_times()[:2])
        self._idle_seconds = self._idle_seconds + _TICK_SECONDS if cpu == self._cpu else 0.0
        self._cpu = cpu
        if self._idle_seconds > _STOPPED_SECONDS and process.status() == psutil.STATUS_STOPPED:
            self.position = None
            return "it was stopped by a signal"
        if position is None or position != self.position:
            self.position, self._cpu_at_start = position, cpu
        elif cpu - self._cpu_at_start > self._limit:
            return f"over {self._limit:g} s of CPU time"
        elif self._idle_seconds > _WAITING_FACTOR * self._limit:
            return f"over {_WAITING_FACTOR * self._limit:g} s of waiting"
        return None


def _describe_exit(exit_code: int) -> str:
    if exit_code < 0:
        return f"signal {-exit_code}, {signal.strsignal(-exit_code)}"
    return f"exit code {exit_code:#x}" if exit_code > 255 else f"exit code {exit_code}"
