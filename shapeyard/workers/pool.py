"""Forked processes that attempt one job's units. The death of one costs only its own unit."""

import multiprocessing
import os
import signal
from collections.abc import Iterator
from contextlib import suppress
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess

from shapeyard.tasks.job import Job
from shapeyard.tasks.plan import Unit
from shapeyard.workers.attempt import Setback, attempt
from shapeyard.workers.watch import describe_exit, exit_with


def usable_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


class Pool:
    def __init__(self, job: Job, size: int) -> None:
        self._job = job
        self._size = size
        self._processes: dict[Connection, BaseProcess] = {}
        self._busy: dict[Connection, Unit] = {}

    @property
    def full(self) -> bool:
        return len(self._busy) >= self._size

    def start(self, unit: Unit, *, first: bool) -> None:
        idle = self._processes.keys() - self._busy.keys()
        pipe = idle.pop() if idle else self._fork()
        self._busy[pipe] = unit
        with suppress(ConnectionError):  # `outcomes` will find the process dead.
            pipe.send((unit, first))

    def outcomes(self) -> Iterator[tuple[Unit, Setback | None]]:
        """Wait until at least one attempt has ended."""
        ready = wait(list(self._busy))
        for pipe in [pipe for pipe in self._busy if pipe in ready]:
            unit = self._busy.pop(pipe)
            try:
                setback = pipe.recv()
            except (EOFError, ConnectionError):
                setback = Setback.death(unit, describe_exit(self._end(pipe)))
            yield unit, setback

    def close(self) -> None:
        for pipe in list(self._processes):
            self._end(pipe)

    def _fork(self) -> Connection:
        ours, theirs = multiprocessing.Pipe()
        process = multiprocessing.get_context("fork").Process(
            target=_serve, args=(self._job, theirs, os.getpid()), daemon=True
        )
        process.start()
        theirs.close()
        self._processes[ours] = process
        return ours

    def _end(self, pipe: Connection) -> int:
        process = self._processes.pop(pipe)
        process.kill()
        process.join()
        pipe.close()
        return process.exitcode or 0


def _serve(job: Job, pipe: Connection, parent: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle.
    exit_with(parent)
    with suppress(EOFError, ConnectionError):
        while True:
            unit, first = pipe.recv()
            pipe.send(attempt(job, unit, first=first))
