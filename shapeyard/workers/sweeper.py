"""The thread in every worker that brings the board in line with the store.

It puts back the jobs that Redis has lost, takes off those that have ended, and notices when a copy
of the store is in use too. An idle sweep costs three listings, however many jobs there have been.
"""

import logging
import threading
import time
from contextlib import suppress

from shapeyard.errors import StoredFileError
from shapeyard.s3 import BucketError
from shapeyard.storage.store import UnknownJobError
from shapeyard.tasks.board import Board
from shapeyard.tasks.job import Job
from shapeyard.tasks.job_records import VERSION
from shapeyard.tasks.redis_server import RedisUnavailableError
from shapeyard.workers.node import BEATS_PER_LEASE, WorkerNode

_LEASES_BETWEEN_METERED_SWEEPS = 5
#: A dead worker's token is removed from the store after so many times the patience.
_DEAD_TOKEN_PATIENCES = 20

log = logging.getLogger(__name__)


class _Lasting:
    """Tells which names have been in every set that it was shown for some time."""

    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self._since: dict[str, float] = {}

    def among(self, names: set[str]) -> set[str]:
        now = time.monotonic()
        self._since = {name: self._since.get(name, now) for name in names}
        return {name for name, since in self._since.items() if now - since >= self._seconds}


class Sweeper(threading.Thread):
    """Sweeps now and then, and at once when the worker asks for it."""

    def __init__(self, node: WorkerNode) -> None:
        super().__init__(daemon=True)
        self._node = node
        self._store = node.store
        self._over = threading.Event()
        #: When the sweep that is under way began, and how many have been completed.
        self.busy_since: float | None = None
        self.completed = 0
        self._jobs: dict[str, Job] = {}
        self._foreign = _Lasting(node.patience)
        self._dead = _Lasting(_DEAD_TOKEN_PATIENCES * node.patience)

    def run(self) -> None:
        node, lease = self._node, self._node.board.lease
        pause = lease * (_LEASES_BETWEEN_METERED_SWEEPS if self._store.backend.is_metered else 1)
        while not self._over.is_set():
            node.sweep_wanted.clear()
            self.busy_since, completed = time.monotonic(), self.completed
            try:
                self._sweep()
                self.completed += 1
            except RedisUnavailableError:
                pass  # The heartbeat reports it.
            except OSError as error:
                node.sweep_error = str(error)
                node.warn(f"{error}; taking no unit")
            except Exception:
                log.exception("the worker's sweep went wrong; trying again")
            self.busy_since = None
            self._over.wait(lease / BEATS_PER_LEASE)
            if self.completed > completed and not node.status.unseen_jobs:
                node.sweep_wanted.wait(pause)
            elif self._store.backend.is_metered:
                self._over.wait(lease / 2)

    def stop(self) -> None:
        """End the sweeping, and take the worker's token out of the store."""
        self._over.set()
        self._node.sweep_wanted.set()
        self.join(self._node.board.lease)
        with suppress(OSError):
            self._store.remove_worker(self._node.status.token)

    def _sweep(self) -> None:
        node, store = self._node, self._store
        node.status.store_identity = identity = store.identity()
        if identity is None:
            raise FileNotFoundError(f"the store at {store.location} is gone")
        if identity != node.board.store_identity:
            node.board = Board(node.board.server, identity)
        for job_id in node.jobs_in_hand():  # This much must happen without Redis too.
            with suppress(UnknownJobError, StoredFileError):
                if Job(store, job_id).ending():
                    node.drop(job_id)

        # Redis is read first: whatever it names was written to the store before.
        on_board, workers = set(node.board.job_ids()), node.board.workers()
        open_jobs, tokens = set(store.open_job_ids()), set(store.worker_tokens())
        if node.status.token not in tokens:
            store.add_worker(node.status.token)
        unseen = self._look_after_jobs(on_board, open_jobs)
        node.status.unseen_jobs, node.sweep_error = sorted(unseen), None

        peers = {w.token for w in workers if (w.store_identity, w.version) == (identity, VERSION)}
        # One worker acts for all that have this store.
        is_first = node.status.token <= min(peers & tokens, default=node.status.token)
        if self._foreign.among(unseen | (peers - tokens)) and is_first:
            self._part_from_the_copy()
        for token in self._dead.among(tokens - {worker.token for worker in workers}):
            store.remove_worker(token)
        node.beat()

    def _look_after_jobs(self, on_board: set[str], open_jobs: set[str]) -> set[str]:
        """Mend every disagreement, and return the jobs on the board that the store lacks."""
        node, unseen = self._node, set()
        current = on_board | open_jobs | node.jobs_in_hand()
        for job_id in self._jobs.keys() - current:
            node.drop(job_id)
            self._store.backend.forget_local_files(self._jobs.pop(job_id).folder)
        for job_id in sorted(current):
            job = self._jobs.setdefault(job_id, Job(self._store, job_id))
            try:
                if job_id not in on_board or job_id not in open_jobs:
                    self._reconcile(job, job_id in open_jobs)
            except UnknownJobError:
                node.drop(job_id)
                unseen |= {job_id} & on_board
            except RedisUnavailableError, BucketError:
                raise
            except Exception as error:  # One job must not hold up the others.
                node.warn(f"cannot look after job {job_id}: {error}")
        return unseen

    def _reconcile(self, job: Job, is_marked_open: bool) -> None:
        node = self._node
        if is_marked_open and job.manifest.version != VERSION:
            node.warn(
                f"taking no unit of job {job.id}: it needs version {job.manifest.version}, "
                f"and this worker has {VERSION}"
            )
        elif job.ending():
            node.drop(job.id)
            node.board.forget(job.id)
            job.tidy()  # Whoever ended it may have died before that.
        elif not is_marked_open:
            self._store.mark_open(job.id)
            node.sweep_wanted.set()
        elif unfinished := job.unfinished():
            node.board.register(job, unfinished)
        else:
            job.complete()

    def _part_from_the_copy(self) -> None:
        """Give the store a board of its own, since its identity has led others to this one."""
        self._node.warn(
            f"Redis names jobs or workers that {self._store.location} does not hold, so it is "
            "a copy of a store or has been copied; from now on it counts as a store of its own"
        )
        self._store.part_from_copies()
        self._node.board.clear()  # Both sides rebuild their boards from their own stores.
        self._node.sweep_wanted.set()
