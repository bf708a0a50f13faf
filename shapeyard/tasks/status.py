"""What a job and the workers are doing, put together from the store and the board."""

from datetime import UTC, datetime

from pydantic import BaseModel

from shapeyard.tasks.board import Board, Worker
from shapeyard.tasks.job import Job, State


class Status(BaseModel):
    id: str
    #: The dataset's name.
    name: str
    state: State
    submitted: datetime
    shapes: int
    #: Files and shapes that could not be used, so far.
    skipped: int
    #: In units.
    done: int
    total: int
    #: The earliest stage that is not finished.
    stage: str | None
    #: Units a second, and what follows from that.
    rate: float | None = None
    seconds_left: float | None = None
    #: Why the job failed.
    error: str | None = None
    #: What keeps workers from the job.
    warnings: list[str] = []

    @property
    def ended(self) -> bool:
        return self.state not in (State.QUEUED, State.RUNNING)


def stored_status(job: Job) -> Status:
    """As much as the store alone can tell."""
    outline = job.outline
    # Listed before the ending is read, because a job that is done drops its units' files.
    unfinished = [] if job.is_done() else job.unfinished()
    ending = job.ending()
    if ending and ending.state is State.DONE:
        unfinished = []
    total = sum(outline.stages.values())
    done = total - len(unfinished)
    return Status(
        id=job.id,
        name=outline.name,
        state=ending.state if ending else State.RUNNING if done else State.QUEUED,
        submitted=datetime.fromtimestamp(outline.submitted, UTC),
        shapes=outline.shapes,
        skipped=job.skipped(),
        done=done,
        total=total,
        stage=unfinished[0].stage if unfinished else None,
        error=ending.error if ending else None,
    )


def live_status(job: Job, board: Board, store_identity: str) -> Status:
    status = stored_status(job)
    if status.ended:
        return status
    workers = judged(board.workers(), store_identity, job.outline.version)
    status.warnings = [f"worker {w.name} {w.problem}" for w in workers if w.problem]
    if not workers:
        status.warnings.append("no worker is alive; start one with `shapeyard worker`")
    elif not all(worker.problem for worker in workers) and (rate := board.rate(job)):
        status.rate, status.seconds_left = rate, (status.total - status.done) / rate
    if any(unit.startswith(f"{job.id}/") for worker in workers for unit in worker.units):
        status.state = State.RUNNING
    return status


def judged(workers: list[Worker], store_identity: str, version: str) -> list[Worker]:
    """The workers, each with its reason to take no unit of this store and version."""
    for worker in workers:
        if worker.store_identity != store_identity:
            worker.problem = (
                f"cannot see the same store at its {worker.store}; "
                "mount the shared folder there and restart the worker"
            )
        elif worker.version != version:
            worker.problem = f"takes no unit: it has version {worker.version}, not {version}"
    return workers
