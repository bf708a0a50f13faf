"""A cluster as a client sees it: its store, its board, and the two put together."""

import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from shapeyard.errors import ShapeyardError, StoredFileError
from shapeyard.progress import Progress
from shapeyard.s3 import BucketError
from shapeyard.storage import unit_files
from shapeyard.storage.store import Store, UnknownJobError
from shapeyard.tasks import environment
from shapeyard.tasks.board import Board, WorkerStatus
from shapeyard.tasks.delivery import deliver
from shapeyard.tasks.job import Job
from shapeyard.tasks.job_records import VERSION, State
from shapeyard.tasks.plan import Request
from shapeyard.tasks.redis_server import RedisServer, RedisUnavailableError
from shapeyard.tasks.status import Status, problem_of, stored_status, with_warnings
from shapeyard.tasks.submission import submit_to

if TYPE_CHECKING:
    from shapeyard.tasks.producer import ShapeyardCelery

#: The errors of a server that may come back.
OUTAGES = (RedisUnavailableError, BucketError)
_JOBS_READ_AT_ONCE = 16
#: While jobs are followed, the store and the workers are looked at once in so many leases.
_LEASES_BETWEEN_LOOKS = 1.5


class Cluster:
    """What `Client` and the dispatcher do with a cluster. Redis is asked only when it is needed."""

    def __init__(self, redis_url: str | None, store: Store) -> None:
        self.store = store
        self._redis_url = redis_url

    def board(self) -> Board:
        """Return the store's board, once Redis has passed its check."""
        board = Board(self._server, self.store.identity() or self.store.prepare())
        board.check()
        return board

    def submit(self, request: Request, job_id: str, progress: Progress) -> None:
        """Pack a request's inputs into the store, and start its job."""
        self.store.prepare()
        board = self.board()
        job = submit_to(self.store, job_id, request, progress)
        self.start(job, board, new=True)

    def start(self, job: Job, board: Board, *, new: bool = False) -> None:
        """Put a job on the board and send its first units, without waiting for a sweep."""
        from shapeyard.tasks.producer import send_due_units  # `status` must not wait for Celery.

        # The job is safe in the store, where the workers find it even if this fails.
        with suppress(*OUTAGES):
            if job.manifest.version == VERSION:
                board.register(job, job.manifest.units() if new else job.unfinished(), new=new)
                send_due_units(self._producer, board)

    def workers(self, board: Board) -> list[WorkerStatus]:
        """Return the live workers, each with its reason to take no job of this client."""
        workers = board.workers()
        tokens = set(self.store.worker_tokens())
        for worker in workers:
            worker.problem = problem_of(worker, board.store_identity, tokens, VERSION)
        return workers

    def statuses(self, jobs: Sequence[Job], board: Board) -> list[Status]:
        """Return the status of each job that exists."""

        def look_at(job: Job) -> Status | None:
            with suppress(UnknownJobError):
                return self._status(job, board)
            return None

        with ThreadPoolExecutor(_JOBS_READ_AT_ONCE) as threads:
            found = list(zip(jobs, threads.map(look_at, jobs), strict=True))
        workers, tokens = [], set()
        if any(status and not status.ended for _, status in found):
            workers = board.workers()
            tokens = set(self.store.worker_tokens() if workers else ())
        statuses = []
        for job, status in found:
            if status and not status.ended:
                identity, version = board.store_identity, job.manifest.version
                problems = [problem_of(each, identity, tokens, version) for each in workers]
                statuses.append(with_warnings(status, workers, problems))
            elif status:
                statuses.append(status)
        return statuses

    def follow(self, jobs: Sequence[Job]) -> Iterator[list[Status]]:
        """Yield the statuses of jobs again and again, until each has ended or been removed.

        Progress comes from Redis, so the store is asked little. Once the first statuses are given,
        an outage becomes a warning.
        """
        board = self.board()
        known = {status.id: status for status in self.statuses(jobs, board)}
        started = looked = time.monotonic()
        outage: list[str] = []
        while True:
            yield [
                each.model_copy(update={"warnings": outage}) if outage and not each.ended else each
                for each in known.values()
            ]
            going = [job for job in jobs if job.id in known and not known[job.id].ended]
            if not going:
                return
            time.sleep(min(0.02 + (time.monotonic() - started) / 100, 0.5))
            try:
                if time.monotonic() - looked > _LEASES_BETWEEN_LOOKS * board.lease:
                    looked = time.monotonic()
                    board = self.board()
                    known |= {status.id: status for status in self.statuses(going, board)}
                    outage = []
                for job in going:
                    if not known[job.id].ended and (progress := board.progress(job.id)):
                        known[job.id] = known[job.id].advanced(progress)
                    else:
                        self._note_an_ending(job, known)
            except OUTAGES as error:
                outage = [str(error)]
                with suppress(BucketError):  # A job can end while Redis is away.
                    for job in going if isinstance(error, RedisUnavailableError) else ():
                        self._note_an_ending(job, known)

    def fetch(self, job: Job, out: Path, *, overwrite: bool) -> None:
        """Copy the result of a job that is done."""
        ending = job.ending()
        if ending is None or ending.state is not State.DONE:
            status = stored_status(job)
            remedy = "retry" if status.ended else "wait"
            cause = f" ({status.error})" if status.error else ""
            raise ShapeyardError(
                f"job {job.id} is {status.state}{cause}; run `shapeyard {remedy} {job.id}` first"
            )
        names = ending.files or job.result_names()
        if not job.exists():  # `clean` may have begun during that listing.
            raise job.unknown()

        def lost(what: str) -> StoredFileError:
            return StoredFileError(f"{what} of job {job.id} is damaged or lost; submit it again")

        def copy(name: str, path: Path) -> None:
            try:
                self.store.backend.copy_to(job.key(f"result/{name}"), path)
            except FileNotFoundError:
                raise (lost(name) if job.exists() else job.unknown()) from None
            if path.suffix == ".h5" and not unit_files.is_intact(path):
                raise lost(name)

        if not names:
            raise lost("the result")
        deliver(names, copy, out, overwrite=overwrite)

    @cached_property
    def _server(self) -> RedisServer:
        return RedisServer(self._redis_url or environment.locate(environment.REDIS_URL))

    @cached_property
    def _producer(self) -> ShapeyardCelery:
        from shapeyard.tasks.producer import make_producer

        return make_producer(self._server.address)

    def _status(self, job: Job, board: Board) -> Status:
        progress = board.progress(job.id)
        status = stored_status(job, progress)
        if not progress and status.backlog_units and job.manifest.version == VERSION:
            # Redis has lost the job. With it back, the next look need not list the units.
            board.register(job, job.unfinished())
        return status

    def _note_an_ending(self, job: Job, known: dict[str, Status]) -> None:
        try:
            if job.id in known and not known[job.id].ended and job.ending():
                known[job.id] = stored_status(job)
        except UnknownJobError:
            del known[job.id]
