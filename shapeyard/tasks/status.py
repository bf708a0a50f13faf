"""What a job and the workers are doing, put together from the store and the board."""

from datetime import UTC, datetime
from typing import Self

from pydantic import BaseModel

from shapeyard.errors import StoredFileError
from shapeyard.tasks.board import JobProgress, WorkerStatus
from shapeyard.tasks.job import Job
from shapeyard.tasks.job_records import Ending, State

#: What a plan aims at for each unit, which serves until one has been timed.
_PLANNED_UNIT_SECONDS = 1.0


class Status(BaseModel):
    """How a job stands.

    Attributes
    ----------
    id, name : str
        The job's id, and its dataset's name.
    state : {"queued", "running", "done", "failed", "cancelled"}
        `ended` is true for the last three.
    submitted : datetime
        When the job was submitted.
    shapes, skipped : int
        How many shapes were packed, and how many files and shapes could not be used so far.
    done, total : int
        How many units are finished, and how many there are.
    stage : str or None
        The earliest stage that is not finished.
    rate, seconds_left : float or None
        Units a second, and the time to the end at that rate.
    backlog_units, backlog_seconds : int and float
        The units that are left to do, and an estimate of their time on one core.
    ready_units : int
        How many of those can run now, and so how many cores the job can use at present.
    error : str or None
        Why the job failed.
    warnings : list of str
        What keeps workers from the job.
    """

    id: str
    name: str
    state: State
    submitted: datetime
    shapes: int
    skipped: int
    done: int
    total: int
    stage: str | None
    rate: float | None = None
    seconds_left: float | None = None
    backlog_units: int = 0
    backlog_seconds: float = 0.0
    ready_units: int = 0
    error: str | None = None
    warnings: list[str] = []

    @property
    def ended(self) -> bool:
        """Whether the job is done, failed or cancelled."""
        return self.state not in (State.QUEUED, State.RUNNING)

    def advanced(self, progress: JobProgress) -> Self:
        """Return the status of this job, which has not ended, with newer progress."""
        done = self.total - progress.left
        return self.model_copy(
            update={
                "state": State.RUNNING if done or progress.running else State.QUEUED,
                "done": done,
                "stage": progress.stage or None,
                "rate": progress.rate,
                "seconds_left": progress.left / progress.rate if progress.rate else None,
                "backlog_units": progress.left,
                "backlog_seconds": progress.left * (progress.unit_seconds or _PLANNED_UNIT_SECONDS),
                "ready_units": progress.due,
            }
        )


def stored_status(job: Job, progress: JobProgress | None = None) -> Status:
    """Return what the store tells of a job. The board's `progress` spares listing its units."""
    try:
        ending, manifest = job.ending(), job.manifest
    except StoredFileError as error:
        return _unreadable(job, error)
    if ending is None:
        progress = progress or _listed_progress(job)
    elif ending.units_left is None:
        ending = _with_counts(job, ending)
    status = Status(
        id=job.id,
        name=manifest.name,
        state=ending.state if ending else State.QUEUED,
        submitted=datetime.fromtimestamp(manifest.submitted, UTC),
        shapes=manifest.shapes,
        skipped=(ending.skipped or 0) if ending else job.skipped(),
        done=manifest.total - ((ending and ending.units_left) or 0),
        total=manifest.total,
        stage=ending.stage if ending else None,
        error=ending.error if ending else None,
    )
    return status.advanced(progress) if progress and not ending else status


def problem_of(worker: WorkerStatus, identity: str, tokens: set[str], version: str) -> str | None:
    """Return why a worker takes no unit of a store and a version, or None if it does.

    `identity` is the store's, and `tokens` are those that workers have left in it.
    """
    if worker.version != version:
        return f"takes no unit: it has version {worker.version}, not {version}"
    remedy = "point SHAPEYARD_STORE at the shared store"
    if not set((worker.store_identity or "").split("-")) & set(identity.split("-")):
        cause = f" ({worker.store_error})" if worker.store_error else ""
        return f"cannot see the same store at its {worker.store}{cause}; mount it, or {remedy}"
    if worker.token not in tokens or worker.store_identity != identity:
        return f"cannot see the same store: its {worker.store} or this one is a copy; {remedy}"
    if worker.store_error:
        return f"has trouble with the store: {worker.store_error}"
    return None


def with_warnings(
    status: Status, workers: list[WorkerStatus], problems: list[str | None]
) -> Status:
    """Return the status with what keeps each worker from the job."""
    unseen = "does not find this job in its store, which may be a copy"
    problems = [
        problem or (unseen if status.id in worker.unseen_jobs else None)
        for worker, problem in zip(workers, problems, strict=True)
    ]
    warnings = [f"worker {w.name} {p}" for w, p in zip(workers, problems, strict=True) if p]
    if not workers:
        warnings.append("no worker is alive; start one with `shapeyard worker`")
    stalled = {"rate": None, "seconds_left": None} if all(problems) else {}
    return status.model_copy(update={"warnings": warnings, **stalled})


def _listed_progress(job: Job) -> JobProgress:
    left, phases = job.unfinished(), job.manifest.phases
    due = sum(phases[unit.stage] == phases[left[0].stage] for unit in left)
    return JobProgress(left=len(left), due=due, running=0, stage=left[0].stage if left else "")


def _with_counts(job: Job, ending: Ending) -> Ending:
    """Count what an ending of schema 1 does not state."""
    progress = _listed_progress(job)
    counts = {"units_left": progress.left, "stage": progress.stage or None}
    return ending.model_copy(update={**counts, "skipped": job.skipped()})


def _unreadable(job: Job, error: StoredFileError) -> Status:
    submitted = datetime.strptime(job.id[:15], "%Y%m%d-%H%M%S").replace(tzinfo=UTC)
    return Status(
        id=job.id,
        name="",
        state=State.FAILED,
        submitted=submitted,
        shapes=0,
        skipped=0,
        done=0,
        total=0,
        stage=None,
        error=str(error),
    )
