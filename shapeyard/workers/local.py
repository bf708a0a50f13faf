"""A whole job on this machine's cores, with no server.

The job lives in a hidden store inside the output folder, under the fingerprint of its inputs and
parameters. So the same command finds its own unfinished work there, and never another's.
"""

import fcntl
import hashlib
import shutil
from collections import Counter, deque
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from shapeyard.errors import ShapeyardError
from shapeyard.progress import Progress, silent
from shapeyard.storage.atomic import link_or_copy, naming_a_full_disk
from shapeyard.storage.store import Store
from shapeyard.tasks.delivery import MODEL_FILE, RESULT_FILES, deliver, require_room
from shapeyard.tasks.job import VERSION, Job
from shapeyard.tasks.plan import Request, Unit
from shapeyard.tasks.submission import drafting
from shapeyard.workers.attempt import warm_up
from shapeyard.workers.pool import Pool, usable_cores


def run(
    request: Request,
    out: Path,
    *,
    processes: int | None = None,
    overwrite: bool = False,
    progress: Progress = silent,
) -> None:
    """Write the request's result files into `out`, going on from an interrupted run of it."""
    with _own_store(out) as store:
        # Files that an interrupted delivery left are this job's own; `deliver` tells them apart.
        delivering = any(Job(store.folder(each)).is_done() for each in store.job_ids())
        if not delivering:
            written = RESULT_FILES - {MODEL_FILE} if request.model else RESULT_FILES
            require_room(out, written, overwrite=overwrite)
        job = _new_or_interrupted(request, store, progress)
        if not job.is_done():
            warm_up(job.plan)
            with closing(Pool(job, processes or usable_cores())) as pool:
                _run_units(job, pool, progress)
            with naming_a_full_disk():
                job.complete()

        def copy(name: str, path: Path) -> None:
            link_or_copy(job.result / name, path)

        deliver(job.result_names(), copy, out, overwrite=overwrite)
        for job_id in store.job_ids():
            store.remove(job_id)


@contextmanager
def _own_store(out: Path) -> Iterator[Store]:
    store = Store(out.absolute() / ".shapeyard")
    store.create()
    with (store.root / "lock").open("w") as lock:
        try:
            # Unlike `flock`, this lock is not inherited, so it ends with this very process.
            fcntl.lockf(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except (BlockingIOError, PermissionError):
            raise ShapeyardError(f"another run is writing to {out}; wait for it") from None
        store.clear_scratch(idle_seconds=0)
        try:
            yield store
        finally:
            if not store.job_ids():
                shutil.rmtree(store.root, ignore_errors=True)


def _new_or_interrupted(request: Request, store: Store, progress: Progress) -> Job:
    with drafting(request, store, progress) as (draft, plan):
        key = hashlib.sha256(f"{VERSION} {plan.fingerprint}".encode()).hexdigest()[:16]
        job = Job(store.folder(key))
        if not job.folder.exists():
            return draft.commit(plan, job.folder)
        if not job.is_done():
            for packed in draft.work.glob("*/*.h5"):  # The old ones may be what was damaged.
                packed.replace(job.work / packed.relative_to(draft.work))
        return job


def _run_units(job: Job, pool: Pool, progress: Progress) -> None:
    phases = job.outline.phases
    waiting: dict[int, deque[Unit]] = {phase: deque() for phase in phases.values()}
    unfinished: dict[str, set[Unit]] = {stage: set() for stage in phases}
    total = sum(job.outline.stages.values())
    attempted: set[Unit] = set()
    failures: Counter[Unit] = Counter()

    def schedule(unit: Unit) -> None:
        waiting[phases[unit.stage]].append(unit)
        unfinished[unit.stage].add(unit)

    for unit in job.unfinished():
        schedule(unit)
    while stage := next((stage for stage, units in unfinished.items() if units), None):
        progress(stage, total - sum(map(len, unfinished.values())), total)
        while waiting[phases[stage]] and not pool.full:
            unit = waiting[phases[stage]].popleft()
            pool.start(unit, first=unit not in attempted)
            attempted.add(unit)
        for unit, setback in pool.outcomes():
            if setback is None:
                unfinished[unit.stage].remove(unit)
                continue
            waiting[phases[unit.stage]].appendleft(unit)
            blamed = setback.blamed
            if blamed != unit:
                if blamed in unfinished[blamed.stage]:  # Another reader has reported the damage.
                    continue
                schedule(blamed)
            failures[blamed] += 1
            if verdict := setback.verdict(failures[blamed]):
                raise ShapeyardError(verdict)
    progress("done", total, total)
