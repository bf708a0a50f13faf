"""A Celery worker's part in the cluster: running a delivered unit under a lease."""

import logging
import os
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from celery import Celery

from shapeyard.storage.store import Store
from shapeyard.tasks.board import Board, RedisUnreachableError, Worker
from shapeyard.tasks.job import Job, State
from shapeyard.tasks.plan import Unit
from shapeyard.tasks.producer import dispatch
from shapeyard.workers.attempt import Setback, attempt

BEATS_PER_LEASE = 6
#: How many leases to wait for a file that another host has written.
_PATIENCE_LEASES = 5

log = logging.getLogger(__name__)


class Member:
    """Made in the worker's main process, and inherited by the processes of its pool."""

    def __init__(self, app: Celery, board: Board, store: Store, worker: Worker) -> None:
        self.board = board
        self.store = store
        self.worker = worker
        self.patience = _PATIENCE_LEASES * board.lease
        self._app = app
        self._store_identity = worker.store_identity

    def visible_store(self) -> str | None:
        """The store's identity, unless the mount has gone or shows something else now."""
        return self._store_identity if self.store.identity() == self._store_identity else None

    def dispatch(self) -> None:
        dispatch(self._app, self.board)

    def run(self, job_id: str, unit: Unit, delivery: str) -> None:
        job = self.job(job_id)
        if not self._sees(job):
            return  # The unit's lease will pass it to another worker.
        holder = self._holder(delivery)
        # Without Redis the file is written all the same, and found when the unit is sent again.
        with suppress(RedisUnreachableError):
            if job.ending():
                self.board.forget(job)
            elif attempts := self.board.claim(job, unit, holder):
                with self._leased(job, unit, holder):
                    setback = attempt(job, unit, first=attempts == 1)
                if setback:
                    self._set_back(job, unit, holder, setback)
                elif self.board.finish(job, unit):
                    job.complete()
                    log.info("job %s is done", job.id)
            self.dispatch()

    def report_death(self, job_id: str, unit: Unit, delivery: str, how: str) -> None:
        """The pool process that ran this delivery has died, and the worker has not."""
        with suppress(RedisUnreachableError):
            setback = Setback.death(unit, how)
            self._set_back(self.job(job_id), unit, self._holder(delivery), setback)
            self.dispatch()

    def job(self, job_id: str) -> Job:
        return Job(self.store.folder(job_id), self.patience)

    def _holder(self, delivery: str) -> str:
        return f"{self.worker.id} {delivery}"

    def _sees(self, job: Job) -> bool:
        """Wait a little for a new job to show on this host, or for the store to come back."""
        deadline = time.monotonic() + self.board.lease
        while not (job.folder.is_dir() and self.visible_store()):
            if time.monotonic() > deadline:
                return False
            time.sleep(0.1)
        return True

    def _set_back(self, job: Job, unit: Unit, holder: str, setback: Setback) -> None:
        if job.ending() or not job.folder.is_dir() or not self.visible_store():
            return  # Whatever went wrong, it was not the unit's doing.
        failures = self.board.fail(job, unit, holder, setback.blamed)
        if failures and (verdict := setback.verdict(failures)):
            log.error("job %s failed: %s", job.id, verdict)
            job.stop(State.FAILED, verdict)
            self.board.forget(job)

    @contextmanager
    def _leased(self, job: Job, unit: Unit, holder: str) -> Iterator[None]:
        over = threading.Event()

        def keep() -> None:
            while not over.wait(self.board.lease / BEATS_PER_LEASE):
                with suppress(OSError):  # RedisUnreachableError is one.
                    if job.ending() or (self.visible_store() and not job.folder.is_dir()):
                        log.warning("job %s has ended; dropping unit %s %d", job.id, *unit)
                        os._exit(0)  # Nothing else stops compiled code. The pool forks anew.
                    self.board.renew(job, unit, holder)

        thread = threading.Thread(target=keep, daemon=True)
        thread.start()
        try:
            yield
        finally:
            over.set()
            thread.join()
