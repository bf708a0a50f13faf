"""A Celery worker's part in the cluster: running the units that it is sent, each under a lease."""

import logging
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

from shapeyard.errors import StoredFileError
from shapeyard.storage.store import Store, UnknownJobError
from shapeyard.tasks.board import Board, Claim, JobUnit, WorkerStatus
from shapeyard.tasks.job import Job
from shapeyard.tasks.job_records import State
from shapeyard.tasks.plan import Unit
from shapeyard.tasks.producer import make_producer, send_due_units
from shapeyard.tasks.redis_server import RedisUnavailableError
from shapeyard.tasks.retrying import Setback, reason_to_fail
from shapeyard.workers.messages import Assignment
from shapeyard.workers.pool import Pool

BEATS_PER_LEASE = 6
#: How many leases to wait for something that another host has written.
_PATIENCE_LEASES = 5
_SECONDS_BETWEEN_REPEATS = 600

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class _BoardSchedule:
    """One job's units on the board, as the rule for retrying needs them."""

    board: Board
    job: Job

    def reopen(self, unit: Unit) -> bool:
        reopened = self.board.reopen(self.job, unit)
        if reopened:  # Other files may be lost too, and each would be waited for in turn.
            self.board.register(self.job, self.job.unfinished())
        return reopened

    def count_failure(self, unit: Unit) -> int:
        return self.board.count_failure(self.job, unit)


class WorkerNode:
    """The state that Celery's threads, the heartbeat and the sweeper of one worker share."""

    def __init__(
        self,
        store: Store,
        board: Board,
        pool: Pool,
        status: WorkerStatus,
        is_draining: Callable[[], bool],
    ) -> None:
        self.store = store
        #: Replaced when the store's identity changes.
        self.board = board
        self.status = status
        self.patience = _PATIENCE_LEASES * board.lease
        #: Set when the store and the board may disagree.
        self.sweep_wanted = threading.Event()
        #: Why the latest sweep could not use the store. The worker takes no unit meanwhile.
        self.sweep_error: str | None = None
        self.jobs_on_board: set[str] = set()
        self._pool = pool
        self._is_draining = is_draining
        self._producer = make_producer(board.server.address)
        # Held while Redis is told of a change to the units in hand, so no heartbeat undoes one.
        self._lock = threading.Lock()
        self._in_hand: dict[JobUnit, threading.Event] = {}
        self._open_jobs: dict[str, Job] = {}
        self._unit_error: str | None = None
        self._paused_until = 0.0
        self._warned: dict[str, float] = {}

    def run(self, work: JobUnit) -> None:
        """Run a unit that Celery has delivered, if the board still wants it."""
        # Without Redis the file is written all the same, and found when the unit is sent again.
        with suppress(RedisUnavailableError):
            abandoned = threading.Event()
            with self._lock:
                if work in self._in_hand:
                    return
                if not self._is_taking_units():
                    self.board.release(work, self.status.token)
                    return
                if claim := self.board.claim(work, self.status.token):
                    self._in_hand[work] = abandoned
            if claim:
                self._see_through(work, claim, abandoned)
            send_due_units(self._producer, self.board)

    def beat(self) -> None:
        """Tell Redis that this worker is alive, and send whatever is neither done nor leased."""
        with self._lock:
            self.status.draining = self._is_draining()
            self.status.store_error = self.sweep_error or self._unit_error
            slots = self.status.concurrency if self._is_taking_units() else 0
            new, job_ids = self.board.beat(self.status, slots, self._in_hand)
            # A Redis that did not know this worker may have forgotten the jobs too.
            if new or self.jobs_on_board != set(job_ids):
                self.sweep_wanted.set()
            self.jobs_on_board = set(job_ids)
            if not job_ids:
                self._unit_error = None
        send_due_units(self._producer, self.board)

    def jobs_in_hand(self) -> set[str]:
        """Return the jobs of which this worker is running a unit."""
        return {work.job_id for work in self._in_hand.copy()}

    def drop(self, job_id: str) -> None:
        """Give up a job that has ended or gone, with any of its units in hand."""
        self._open_jobs.pop(job_id, None)
        for work, abandoned in self._in_hand.copy().items():
            if work.job_id == job_id and not abandoned.is_set():
                log.warning("job %s has ended; dropping unit %s %d", job_id, *work.unit)
                abandoned.set()

    def warn(self, message: str) -> None:
        """Log a warning, unless the same one was logged lately."""
        if time.monotonic() >= self._warned.get(message, 0):
            self._warned[message] = time.monotonic() + _SECONDS_BETWEEN_REPEATS
            log.warning("%s", message)

    def _is_taking_units(self) -> bool:
        paused = time.monotonic() < self._paused_until
        return not (self.sweep_error or paused or self._is_draining())

    def _see_through(self, work: JobUnit, claim: Claim, abandoned: threading.Event) -> None:
        try:
            if job := self._open_job(work.job_id):
                self._attempt(job, work, claim, abandoned)
            else:
                self.board.forget(work.job_id)
        except RedisUnavailableError:
            raise
        except UnknownJobError:  # It is late to show on this host, removed, or in another store.
            self.status.unseen_jobs = sorted({*self.status.unseen_jobs, work.job_id})
            self.sweep_wanted.set()
        except OSError as error:
            self._pause(str(error))
        finally:
            with self._lock:
                unfinished = self._in_hand.get(work) is abandoned
                if unfinished:
                    del self._in_hand[work]
                    self.board.release(work, self.status.token)
        if unfinished:
            self.beat()  # So that the unit is not offered here again if that is of no use.

    def _open_job(self, job_id: str) -> Job | None:
        """Return the job unless it has ended. The sweeper notices if it ends later."""
        if job := self._open_jobs.get(job_id):
            return job
        job = Job(self.store, job_id)
        return None if job.ending() else self._open_jobs.setdefault(job_id, job)

    def _attempt(self, job: Job, work: JobUnit, claim: Claim, abandoned: threading.Event) -> None:
        assignment = Assignment(
            store=self.store.location,
            job_id=job.id,
            unit=work.unit,
            repeated=claim is Claim.REPEATED,
            patience=self.patience,
        )
        started = time.monotonic()
        setback = self._pool.attempt(assignment, abandoned)
        left = None
        if setback is None:
            self._unit_error = None
            with self._lock:
                del self._in_hand[work]
                left = self.board.finish(work, self.status.token, time.monotonic() - started)
        if left == 0:
            job.complete()
            log.info("job %s is done", job.id)
        elif left is None and job.ending():
            job.tidy()  # This unit's file may have come after the others were dropped.
            self.board.forget(job.id)
        elif setback and not abandoned.is_set():
            self._set_back(job, work.unit, setback)

    def _set_back(self, job: Job, unit: Unit, setback: Setback) -> None:
        if setback.blamed is None:
            self._pause(setback.cause)
        try:
            reason = reason_to_fail(_BoardSchedule(self.board, job), unit, setback)
        except StoredFileError as error:
            reason = str(error)
        if reason:
            log.error("job %s failed: %s", job.id, reason)
            job.stop(State.FAILED, reason)
            self.board.forget(job.id)

    def _pause(self, error: str) -> None:
        """Leave the units to other workers for a while, after trouble with the store."""
        self._unit_error = error
        self._paused_until = time.monotonic() + self.board.lease
        self.sweep_wanted.set()
        self.warn(f"{error}; trying again")
