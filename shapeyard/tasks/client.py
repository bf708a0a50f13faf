"""Submitting jobs to a cluster, following them and fetching their results."""

import shutil
import time
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from shapeyard.errors import ShapeyardError
from shapeyard.progress import Progress, silent
from shapeyard.storage.store import Store, UnknownJobError, new_job_id
from shapeyard.tasks import environment
from shapeyard.tasks.board import Board, RedisUnreachableError, Worker
from shapeyard.tasks.delivery import deliver
from shapeyard.tasks.job import VERSION, Job, State
from shapeyard.tasks.redis_address import RedisAddress
from shapeyard.tasks.status import Status, judged, live_status, stored_status
from shapeyard.tasks.submission import PathLike, drafting, request_from

if TYPE_CHECKING:
    from celery import Celery

_DAY = 24 * 60 * 60


class WaitTimeoutError(ShapeyardError, TimeoutError):
    """The job has not ended in the time allowed. It goes on."""


class Client:
    """A cluster's jobs. Nothing depends on a client staying alive once `submit` has returned.

    `redis_url` and `store` default to `SHAPEYARD_REDIS_URL` and `SHAPEYARD_STORE`, and then to the
    cluster of `shapeyard up`.
    """

    def __init__(self, redis_url: str | None = None, store: PathLike | None = None) -> None:
        self._redis_url = redis_url
        self._store = Store(Path(store or environment.locate(environment.STORE)).absolute())

    def submit(
        self,
        dataset: PathLike | Sequence[PathLike],
        *,
        progress: Progress = silent,
        **options: Any,
    ) -> str:
        """Pack a dataset into the store, start its job, and give the job's id.

        The options are those of `shapeyard submit`, such as `model="model.h5"`,
        `methods=["prototypes"]` or `compression=0.9`.
        """
        request = request_from(dataset, **options)
        self._board.check()
        with drafting(request, self._store, progress) as (draft, plan):
            job = draft.commit(plan, self._store.folder(new_job_id()))
        self._start(job)
        return job.id

    def status(self, job_id: str) -> Status:
        job = self._job(job_id)
        self._board.check()
        return live_status(job, self._board, self._identity)

    def jobs(self) -> list[Status]:
        """Every job of the store, the oldest first."""
        self._board.check()
        found = []
        for job_id in self._store.job_ids():
            with suppress(UnknownJobError, FileNotFoundError):  # Removed meanwhile.
                found.append(live_status(self._job(job_id), self._board, self._identity))
        return sorted(found, key=lambda status: status.submitted)

    def workers(self) -> list[Worker]:
        self._board.check()
        return judged(self._board.workers(), self._identity, VERSION)

    def wait(
        self, job_id: str, timeout: float | None = None, *, progress: Progress = silent
    ) -> Status:
        """Block until the job is done, failed or cancelled. Losing Redis meanwhile is no error."""
        start = time.monotonic()
        if self._job(job_id).ending() is None:
            self._board.check()
        while True:
            job = self._job(job_id)
            if job.ending() and (status := stored_status(job)).ended:
                return status
            waited = time.monotonic() - start
            if timeout is not None and waited >= timeout:
                raise WaitTimeoutError(f"job {job_id} has not ended after {timeout:g} s")
            if progress is not silent:
                status = stored_status(job)
                progress(status.stage or status.state, status.done, status.total)
            time.sleep(min(0.02 + waited / 100, 0.5))

    def fetch(self, job_id: str, out: PathLike, *, overwrite: bool = False) -> Path:
        """Copy the result files into the folder `out`. This needs only the store."""
        job = self._job(job_id)
        status = stored_status(job)
        if status.state is not State.DONE:
            remedy = "retry" if status.ended else "wait"
            cause = f" ({status.error})" if status.error else ""
            raise ShapeyardError(
                f"job {job_id} is {status.state}{cause}; run `shapeyard {remedy} {job_id}` first"
            )

        def copy(name: str, path: Path) -> None:
            shutil.copyfile(job.result / name, path)

        deliver(job.result_names(), copy, Path(out), overwrite=overwrite)
        return Path(out)

    def cancel(self, job_id: str) -> Status:
        """Stop the job's work. Its finished units are kept, and a job that has ended stays so."""
        job = self._job(job_id)
        self._board.check()
        job.stop(State.CANCELLED)
        with suppress(RedisUnreachableError):  # Workers go by the store.
            self._board.forget(job)
        return stored_status(job)

    def retry(self, job_id: str) -> Status:
        """Let a failed or cancelled job go on from its finished units."""
        job = self._job(job_id)
        self._board.check()
        if job.ending() and not job.is_done():
            self._board.forget(job)  # Its failures count no more.
            job.resume()
            self._start(job)
        return stored_status(job)

    def clean(self, job_ids: Iterable[str] = (), *, older_than_days: float = 30) -> list[str]:
        """Remove the named jobs, or else all that ended so long ago, and give their ids."""
        jobs = [self._job(job_id) for job_id in dict.fromkeys(job_ids)]
        for job in jobs:
            if job.ending() is None:
                raise ShapeyardError(f"job {job.id} has not ended; cancel it first")
        if not jobs:
            latest = time.time() - older_than_days * _DAY
            every = (Job(self._store.folder(job_id)) for job_id in self._store.job_ids())
            jobs = [job for job in every if (ending := job.ending()) and ending.ended <= latest]
        for job in jobs:
            self._store.remove(job.id)
        self._store.clear_scratch(idle_seconds=_DAY)
        return [job.id for job in jobs]

    @cached_property
    def _identity(self) -> str:
        return self._store.create()

    @cached_property
    def _board(self) -> Board:
        url = self._redis_url or environment.locate(environment.REDIS_URL)
        return Board(RedisAddress.parse(url), self._identity)

    @cached_property
    def _producer(self) -> "Celery":
        from shapeyard.tasks.producer import make_producer  # `status` must not wait for Celery.

        return make_producer(self._board)

    def _job(self, job_id: str) -> Job:
        folder = self._store.folder(job_id)
        if not folder.is_dir():
            raise UnknownJobError(
                f"there is no job {job_id} in {self._store.root}; `shapeyard status` lists the jobs"
            )
        return Job(folder)

    def _start(self, job: Job) -> None:
        from shapeyard.tasks.producer import dispatch

        # The job is safe in the store, where the workers find it even if this fails.
        with suppress(RedisUnreachableError):
            if job.outline.version == VERSION:
                self._board.register(job, job.unfinished())
                dispatch(self._producer, self._board)
