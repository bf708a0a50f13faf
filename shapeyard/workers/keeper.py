"""The thread in every worker that keeps the cluster going with no client attached.

It beats, sends whatever is neither done nor leased, and brings the board in line with the store.
"""

import logging
import threading
import time
from collections.abc import Callable
from contextlib import suppress

from shapeyard.errors import StoredFileError
from shapeyard.tasks.board import RedisUnreachableError
from shapeyard.tasks.job import VERSION, Job
from shapeyard.workers.member import BEATS_PER_LEASE, Member

log = logging.getLogger(__name__)


class Keeper(threading.Thread):
    def __init__(self, member: Member, is_draining: Callable[[], bool]) -> None:
        super().__init__(daemon=True)
        self._member = member
        self._is_draining = is_draining
        self._over = threading.Event()
        self._next_sweep = 0.0
        self._missing: dict[str, float] = {}
        self._said: dict[str, float] = {}

    def run(self) -> None:
        while not self._over.is_set():
            try:
                self._tick()
            except RedisUnreachableError as error:
                self._warn(f"{error}; trying again")
            except Exception:
                log.exception("the worker's upkeep went wrong; trying again")
            self._over.wait(self._member.board.lease / BEATS_PER_LEASE)

    def stop(self) -> None:
        self._over.set()
        self.join()
        with suppress(RedisUnreachableError):
            self._member.board.leave(self._member.worker)

    def _tick(self) -> None:
        member = self._member
        member.worker.store_identity = member.visible_store()
        member.worker.draining = self._is_draining()
        # A Redis that does not know this worker may have forgotten the jobs too.
        new = member.board.beat(member.worker)
        if not member.worker.store_identity:
            self._warn(f"the store at {member.store.root} is gone or replaced; taking no unit")
            return
        if new or time.monotonic() >= self._next_sweep:
            self._next_sweep = 0.0
            self._sweep()
            self._next_sweep = time.monotonic() + member.board.lease
        member.dispatch()

    def _sweep(self) -> None:
        store, board = self._member.store, self._member.board
        on_board, stored = set(board.job_ids()), store.job_ids()
        # A job that is only on the board was deleted by hand, or is slow to show on this host.
        now = time.monotonic()
        self._missing = {each: self._missing.get(each, now) for each in on_board.difference(stored)}
        for job_id, since in self._missing.items():
            if now - since > self._member.patience:
                board.forget(self._member.job(job_id))
        for job_id in stored:
            try:
                self._reconcile(self._member.job(job_id), job_id in on_board)
            except RedisUnreachableError:
                raise
            except (OSError, StoredFileError) as error:  # One job must not hold up the others.
                self._warn(f"cannot look after job {job_id}: {error}")

    def _reconcile(self, job: Job, on_board: bool) -> None:
        board = self._member.board
        if on_board:
            if job.ending():
                board.forget(job)
        elif not job.work.is_dir():
            pass
        elif job.is_done():
            job.complete()  # Its worker died before it had dropped the units' files.
        elif job.ending():
            pass
        elif job.outline.version != VERSION:
            self._warn(
                f"taking no unit of job {job.id}: it needs version {job.outline.version}, "
                f"and this worker has {VERSION}"
            )
        elif unfinished := job.unfinished():
            board.register(job, unfinished)
        else:
            job.complete()

    def _warn(self, message: str) -> None:
        if time.monotonic() >= self._said.get(message, 0):
            self._said[message] = time.monotonic() + 600
            log.warning("%s", message)
