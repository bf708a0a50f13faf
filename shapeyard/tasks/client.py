"""Submitting jobs to a cluster, following them and fetching their results."""

import logging
import os
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from shapeyard.errors import ShapeyardError, StoredFileError
from shapeyard.progress import Progress, silent
from shapeyard.storage.store import Store, UnknownJobError, new_job_id
from shapeyard.tasks import environment
from shapeyard.tasks.board import WorkerStatus
from shapeyard.tasks.cluster import Cluster
from shapeyard.tasks.dispatching.dispatcher import Dispatcher
from shapeyard.tasks.dispatching.listing import read_listing
from shapeyard.tasks.dispatching.outcome import DatasetOutcome
from shapeyard.tasks.job import Job
from shapeyard.tasks.job_records import State
from shapeyard.tasks.redis_server import RedisUnavailableError
from shapeyard.tasks.status import Status, stored_status
from shapeyard.tasks.submission import PathLike, request_from

_DAY = 24 * 60 * 60

log = logging.getLogger(__name__)


class WaitTimeoutError(ShapeyardError, TimeoutError):
    """The job has not ended in the time allowed. It goes on."""


class Client:
    """A cluster's jobs. Nothing depends on a client staying alive once `submit` has returned.

    Parameters
    ----------
    redis_url : str, default=None
        The cluster's Redis, as ``redis://:PASSWORD@HOST:6379/0``. By default it is
        ``SHAPEYARD_REDIS_URL``, or else that of ``shapeyard up``.
    store : str or path, default=None
        The cluster's store: a folder, or the string ``s3://BUCKET/PREFIX``. By default it is
        ``SHAPEYARD_STORE``, or else that of ``shapeyard up``.
    """

    def __init__(self, redis_url: str | None = None, store: PathLike | None = None) -> None:
        self._store = Store.at(os.fspath(store or environment.locate(environment.STORE)))
        self._cluster = Cluster(redis_url, self._store)

    def submit(
        self,
        dataset: PathLike | Sequence[PathLike],
        *,
        progress: Progress = silent,
        **options: Any,
    ) -> str:
        """Pack a dataset into the store, and start its job.

        Parameters
        ----------
        dataset : str, path, or sequence of them
            A folder, an archive, an ``s3://`` prefix, or files.
        progress : callable, default=silent
            Is called with the activity, the number of shapes packed, and their total.
        **options
            The options of ``shapeyard submit``, with underscores, such as ``model="model.h5"``,
            ``methods=["prototypes"]`` or ``compression=0.9``.

        Returns
        -------
        str
            The job's id.
        """
        job_id = new_job_id()
        self._cluster.submit(request_from(dataset, **options), job_id, progress)
        return job_id

    def dispatch(
        self,
        datasets: PathLike | Mapping[str, Mapping[str, Any]],
        out: PathLike,
        *,
        overwrite: bool = False,
        show: Callable[[list[DatasetOutcome]], None] | None = None,
    ) -> list[DatasetOutcome]:
        """Submit several datasets, fetch each result as it is ready, and compare them in a table.

        A dataset that fails stops no other. Called again with the same `out`, this goes on with
        the jobs that it has started, and submits only what is new, changed or was refused.

        Parameters
        ----------
        datasets : str, path, or mapping
            A TOML file that lists the datasets, or a mapping from each one's name to its ``path``
            and its options for `submit`.
        out : str or path
            The folder that gets a subfolder for each dataset, and ``comparison.csv``.
        overwrite : bool, default=False
            Whether a result may replace a different one in its subfolder.
        show : callable, default=None
            Is called with how all the datasets stand, again and again.

        Returns
        -------
        list of DatasetOutcome
            How each dataset ended, in the order given.
        """
        dispatcher = Dispatcher(self._cluster, Path(out), overwrite, show)
        return dispatcher.run(read_listing(datasets))

    def status(self, job_id: str) -> Status:
        """Tell how a job stands.

        Parameters
        ----------
        job_id : str
            The id that `submit` returned.

        Returns
        -------
        Status
            The job's state, progress and backlog, and what keeps workers from it.
        """
        job = Job(self._store, job_id)
        return self._only(job, self._cluster.statuses([job], self._cluster.board()))

    def jobs(self, *, active: bool = False) -> list[Status]:
        """List the store's jobs.

        Parameters
        ----------
        active : bool, default=False
            Whether to list only the jobs that have not ended. The others then cost no request.

        Returns
        -------
        list of Status
            The jobs, the oldest first.
        """
        board = self._cluster.board()
        job_ids = self._store.open_job_ids() if active else self._store.job_ids()
        found = self._cluster.statuses([Job(self._store, each) for each in job_ids], board)
        wanted = (status for status in found if not (active and status.ended))
        return sorted(wanted, key=lambda status: status.submitted)

    def workers(self) -> list[WorkerStatus]:
        """List the live workers.

        Returns
        -------
        list of WorkerStatus
            Each worker with its units, or with its reason to take none.
        """
        return self._cluster.workers(self._cluster.board())

    def watch(self, job_id: str) -> Iterator[Status]:
        """Follow a job until it ends. Losing Redis or the bucket meanwhile is only a warning.

        Parameters
        ----------
        job_id : str
            The id that `submit` returned.

        Yields
        ------
        Status
            How the job stands, at least twice a second. The last one has ended.
        """
        job = Job(self._store, job_id)
        if self._has_ended(job) and (status := stored_status(job)).ended:
            yield status  # This much needs only the store.
            return
        for statuses in self._cluster.follow([job]):
            yield self._only(job, statuses)

    def wait(
        self, job_id: str, timeout: float | None = None, *, progress: Progress = silent
    ) -> Status:
        """Block until a job is done, failed or cancelled. Whatever holds it up is logged.

        Parameters
        ----------
        job_id : str
            The id that `submit` returned.
        timeout : float, default=None
            After so many seconds, raise `TimeoutError`. The job goes on.
        progress : callable, default=silent
            Is called with the stage, the number of finished units, and their total.

        Returns
        -------
        Status
            How the job ended.
        """
        start, logged = time.monotonic(), set[str]()
        for status in self.watch(job_id):
            if status.ended:
                break
            for warning in status.warnings:
                if warning not in logged:
                    log.warning("%s", warning)
            logged = set(status.warnings)
            if timeout is not None and time.monotonic() - start >= timeout:
                raise WaitTimeoutError(f"job {job_id} has not ended after {timeout:g} s")
            progress(status.stage or status.state, status.done, status.total)
        return status

    def fetch(self, job_id: str, out: PathLike, *, overwrite: bool = False) -> Path:
        """Copy the result of a job that is done, whole or not at all. This needs only the store.

        Parameters
        ----------
        job_id : str
            The id that `submit` returned.
        out : str or path
            The folder for the result files.
        overwrite : bool, default=False
            Whether to replace a different result that is there.

        Returns
        -------
        Path
            The folder `out`.
        """
        self._cluster.fetch(Job(self._store, job_id), Path(out), overwrite=overwrite)
        return Path(out)

    def cancel(self, job_id: str) -> Status:
        """Stop a job's work. Its finished units are kept, and a job that has ended stays so.

        Parameters
        ----------
        job_id : str
            The id that `submit` returned.

        Returns
        -------
        Status
            How the job stands now.
        """
        job = Job(self._store, job_id)
        board = self._cluster.board()
        job.stop(State.CANCELLED)
        with suppress(RedisUnavailableError):  # Workers go by the store.
            board.forget(job.id)
        return stored_status(job)

    def retry(self, job_id: str) -> Status:
        """Let a failed or cancelled job go on from its finished units.

        Parameters
        ----------
        job_id : str
            The id that `submit` returned.

        Returns
        -------
        Status
            How the job stands now.
        """
        job = Job(self._store, job_id)
        board = self._cluster.board()
        ending = job.ending()
        if ending is None or ending.state is not State.DONE:
            board.forget(job.id)  # Its failures count no more.
            job.resume()
            self._cluster.start(job, board)
        return stored_status(job)

    def clean(self, job_ids: Iterable[str] = (), *, older_than_days: float = 30) -> list[str]:
        """Remove jobs that have ended, and what submitters left that were killed over a day ago.

        Parameters
        ----------
        job_ids : iterable of str, default=()
            The jobs to remove.
        older_than_days : float, default=30
            Without `job_ids`, every job that ended at least so many days ago is removed.

        Returns
        -------
        list of str
            The ids of the jobs that were removed.
        """
        doomed = [Job(self._store, job_id) for job_id in dict.fromkeys(job_ids)]
        for job in doomed:
            if not self._has_ended(job):
                raise ShapeyardError(f"job {job.id} has not ended; cancel it first")
        if not doomed:
            doomed = list(self._ended_before(time.time() - older_than_days * _DAY))
        for job in doomed:
            job.remove()
        return [job.id for job in doomed]

    def _ended_before(self, moment: float) -> Iterator[Job]:
        """Yield such jobs, and remove on the way the abandoned remains of others."""
        for job in (Job(self._store, job_id) for job_id in self._store.job_ids()):
            try:
                if (ending := job.ending()) and ending.ended <= moment:
                    yield job
            except StoredFileError:
                pass  # A later release stored it, and can judge it.
            except UnknownJobError:
                # No change at all is an empty folder, which some servers list for a while.
                if 0 < self._store.backend.last_change(job.folder) < time.time() - _DAY:
                    job.remove()

    @staticmethod
    def _has_ended(job: Job) -> bool:
        try:
            return job.manifest is not None and job.ending() is not None
        except StoredFileError:  # No worker can go on with a job that cannot be read.
            return True

    @staticmethod
    def _only(job: Job, statuses: list[Status]) -> Status:
        if not statuses:
            raise job.unknown()
        return statuses[0]
