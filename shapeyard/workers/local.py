"""A whole job on this machine's cores, with no server.

The job lives in a hidden store inside the output folder, and is known by the fingerprint of its
inputs and parameters. So the same command finds its own unfinished work there, and never another's.
"""

import shutil
import threading
from collections import Counter, deque
from collections.abc import Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from shapeyard.errors import ShapeyardError, StoredFileError
from shapeyard.progress import Progress, silent
from shapeyard.storage.atomic import link_or_copy, naming_a_full_disk, without_length_limit
from shapeyard.storage.locks import exclusively
from shapeyard.storage.store import Store, UnknownJobError, new_job_id
from shapeyard.tasks.delivery import MODEL_FILE, RESULT_FILES, deliver, require_room
from shapeyard.tasks.job import Job
from shapeyard.tasks.plan import Request, Unit
from shapeyard.tasks.retrying import Setback, reason_to_fail
from shapeyard.tasks.submission import submit_to
from shapeyard.workers.messages import Assignment
from shapeyard.workers.pool import Pool, usable_cores

_STORE = ".shapeyard-run"
#: So many children do their imports while the inputs are packed. A small job needs no more.
_STARTED_EARLY = 4


def run(
    request: Request,
    out: Path,
    *,
    processes: int | None = None,
    overwrite: bool = False,
    progress: Progress = silent,
) -> None:
    """Write the request's result files into `out`, going on from an interrupted run of it."""
    size = processes or usable_cores()
    with _own_store(out) as store:
        earlier = _earlier_jobs(store)
        # The result that is there may be that of a run which was killed as it ended.
        if not any(job.is_done() for job in earlier):
            written = RESULT_FILES - {MODEL_FILE} if request.model else RESULT_FILES
            require_room(out, written, overwrite=overwrite)
        with ThreadPoolExecutor(size) as threads, closing(Pool(min(size, _STARTED_EARLY))) as pool:
            job = _resumed(submit_to(store, new_job_id(), request, progress), earlier)
            if not job.is_done():
                pool.warm_up(store.location, job.id)
                _LocalSchedule(job).run(pool, threads, size, progress)
        with naming_a_full_disk():
            job.complete()

        def copy(name: str, path: Path) -> None:
            link_or_copy(store.backend.local_file(job.key(f"result/{name}")), path)

        deliver(job.result_names(), copy, out, overwrite=overwrite)
        for each in (*earlier, job):
            each.remove()


@contextmanager
def _own_store(out: Path) -> Iterator[Store]:
    root = without_length_limit(out) / _STORE
    try:
        root.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise ShapeyardError(f"cannot write to {out}: {error.strerror}") from error
    with exclusively(root.with_suffix(".lock"), f"another run is writing to {out}; wait for it"):
        store = Store.at(str(root))
        try:
            store.prepare()
            yield store
        finally:
            if not store.job_ids():
                shutil.rmtree(root, ignore_errors=True)


def _earlier_jobs(store: Store) -> list[Job]:
    """Return the jobs of interrupted runs, the oldest first, and remove what is left of others."""
    jobs = []
    for job in (Job(store, job_id) for job_id in store.job_ids()):
        try:
            jobs.append((job.manifest.submitted, job.id, job))
        except UnknownJobError, StoredFileError:
            job.remove()
    return [job for *_, job in sorted(jobs)]


def _resumed(new: Job, earlier: list[Job]) -> Job:
    """Return the earlier job that equals the new one, or else the new one."""
    for job in earlier:
        ours, theirs = new.manifest, job.manifest
        if (ours.version, ours.fingerprint) == (theirs.version, theirs.fingerprint):
            # The inputs are taken anew, since the old ones may be what was damaged.
            old_work, new_work = (
                Path(each.store.location, each.key("work")) for each in (job, new)
            )
            for packed in new_work.glob("*/*.h5"):
                with suppress(FileNotFoundError):  # A job that is done has dropped its inputs.
                    packed.replace(old_work / packed.relative_to(new_work))
            new.remove()
            return job
    return new


class _LocalSchedule:
    """The unfinished units of one job, which run phase by phase."""

    def __init__(self, job: Job) -> None:
        self._job = job
        self._phases = job.manifest.phases
        self._waiting: dict[int, deque[Unit]] = {phase: deque() for phase in self._phases.values()}
        self._unfinished: dict[str, set[Unit]] = {stage: set() for stage in self._phases}
        self._failures: Counter[Unit] = Counter()
        for unit in job.unfinished():
            self.reopen(unit)

    def reopen(self, unit: Unit) -> bool:
        if unit in self._unfinished[unit.stage]:
            return False
        self._unfinished[unit.stage].add(unit)
        self._waiting[self._phases[unit.stage]].append(unit)
        return True

    def count_failure(self, unit: Unit) -> int:
        self._failures[unit] += 1
        return self._failures[unit]

    def run(self, pool: Pool, threads: ThreadPoolExecutor, size: int, progress: Progress) -> None:
        job, total = self._job, self._job.manifest.total
        running: dict[Future[Setback | None], Unit] = {}
        while stage := next((stage for stage, units in self._unfinished.items() if units), None):
            progress(stage, total - sum(map(len, self._unfinished.values())), total)
            due = self._waiting[self._phases[stage]]
            while due and len(running) < size:
                unit = due.popleft()
                assignment = Assignment(
                    store=job.store.location,
                    job_id=job.id,
                    unit=unit,
                    repeated=unit in self._failures,
                )
                running[threads.submit(pool.attempt, assignment, threading.Event())] = unit
            # With a time limit, since on Windows Ctrl-C does not interrupt an endless wait.
            for attempt in wait(running, timeout=0.5, return_when=FIRST_COMPLETED).done:
                self._settle(running.pop(attempt), attempt.result())
        progress("done", total, total)

    def _settle(self, unit: Unit, setback: Setback | None) -> None:
        if setback is None:
            self._unfinished[unit.stage].remove(unit)
        elif reason := reason_to_fail(self, unit, setback):
            raise ShapeyardError(reason)
        else:
            self._waiting[self._phases[unit.stage]].appendleft(unit)
