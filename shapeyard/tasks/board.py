"""The board in Redis: which units are left, who runs which, and which workers are alive.

All of it can be rebuilt from the store. `board.lua` makes every change and lists the keys.
"""

import json
import secrets
from collections.abc import Iterable
from enum import IntEnum
from importlib.resources import files
from typing import Any, NamedTuple

from pydantic import BaseModel

from shapeyard.tasks.environment import lease_seconds
from shapeyard.tasks.job import Job
from shapeyard.tasks.job_records import VERSION
from shapeyard.tasks.plan import Unit
from shapeyard.tasks.redis_server import RedisServer

_WORKERS = "shapeyard:workers"
_QUEUES = "shapeyard:queue:"
_SOURCE = (files("shapeyard.tasks") / "board.lua").read_text(encoding="utf-8")


def queue_of(token: str) -> str:
    """Return the name of the Celery queue from which one worker takes its units."""
    return _QUEUES + token


class JobUnit(NamedTuple):
    """One unit of one job."""

    job_id: str
    unit: Unit

    def __str__(self) -> str:
        return f"{self.job_id}/{self.unit.stage}/{self.unit.number}"


class Claim(IntEnum):
    """The board's answer to a worker that wants to start a unit."""

    REFUSED = 0
    FIRST = 1
    #: The unit may have run before, so its file may be there already.
    REPEATED = 2


class WorkerStatus(BaseModel):
    """A live worker.

    Attributes
    ----------
    name, host, pid, version : str or int
        Celery's name for the worker, where it runs, and its version of Shapeyard.
    concurrency : int
        How many units it runs at once.
    store : str
        Its store, as its own host names it.
    draining : bool
        Whether it is finishing its units before it stops.
    units : list of str
        The units in hand, each as ``JOB/STAGE/NUMBER``.
    problem : str or None
        Why it takes none of the reader's jobs.
    """

    name: str
    host: str
    pid: int
    version: str
    concurrency: int
    store: str
    #: None while the worker sees no store.
    store_identity: str | None
    token: str = ""
    draining: bool = False
    #: What last went wrong between the worker and its store, until something goes right.
    store_error: str | None = None
    #: The jobs on its board that its store does not hold.
    unseen_jobs: list[str] = []
    units: list[str] = []
    problem: str | None = None


class JobProgress(BaseModel):
    """How a job on the board stands, in units."""

    left: int
    #: Those of the current phase, which are all that can run now.
    due: int
    running: int
    stage: str
    #: The mean time of the finished ones.
    unit_seconds: float | None = None
    #: Units a second, over the latest ones.
    rate: float | None = None


class Board:
    """Workers of one version on one store form a group, which has a board of its own."""

    def __init__(self, server: RedisServer, store_identity: str) -> None:
        self.server = server
        self.store_identity = store_identity
        self.group = f"shapeyard:{store_identity}:{VERSION}"
        self.lease = lease_seconds()
        self._script = server.client.register_script(_SOURCE)

    def check(self) -> None:
        """Raise within seconds, with the cause, unless this Redis can serve a cluster."""

        def probe() -> None:
            self.server.probe_queues(_QUEUES)
            self._do("probe", key=f"{self.group}:{secrets.token_hex(8)}")

        self.server.promptly(probe)

    def job_ids(self) -> list[str]:
        """Return the jobs that have units on the board."""
        return list(self._do("jobs"))

    def register(self, job: Job, unfinished: list[Unit], *, new: bool = False) -> None:
        """Put a job's units on the board. Only for a `new` job is it known that none has run."""
        if unfinished:
            ranks = {stage: job.manifest.rank(stage) for stage in job.manifest.stages}
            units = [(ranks[unit.stage], _name(JobUnit(job.id, unit))) for unit in unfinished]
            self._do("register", job=job.id, units=units, new=new)

    def forget(self, job_id: str) -> None:
        """Take a job off the board, with the count of its failures."""
        self._do("forget", job=job_id)

    def clear(self) -> None:
        """Take everything off the board."""
        self._do("clear")

    def progress(self, job_id: str) -> JobProgress | None:
        """Return how a job stands, or None if it is not on the board."""
        found = self._do("progress", job=job_id)
        return JobProgress.model_validate_json(found) if found else None

    def offer(self) -> list[tuple[JobUnit, str]]:
        """Return the units for which the caller must now send a message, and to which workers."""
        return [(_parse(name), token) for name, token in self._do("offer")]

    def claim(self, work: JobUnit, token: str) -> Claim:
        """Ask for a worker to start on a unit."""
        return Claim(self._do("claim", unit=_name(work), token=token))

    def release(self, work: JobUnit, token: str) -> None:
        """Give up a unit, so that it is offered again."""
        self._do("release", unit=_name(work), token=token)

    def finish(self, work: JobUnit, token: str, seconds: float) -> int | None:
        """Return how many units the job has left, or None if this one was not awaited."""
        left = int(self._do("finish", unit=_name(work), token=token, seconds=round(seconds, 3)))
        return None if left < 0 else left

    def reopen(self, job: Job, unit: Unit) -> bool:
        """Make a unit unfinished, and say whether it had been finished."""
        name = _name(JobUnit(job.id, unit))
        return bool(self._do("reopen", unit=name, rank=job.manifest.rank(unit.stage)))

    def count_failure(self, job: Job, unit: Unit) -> int:
        """Count one more failure of a unit, and return how many it has had."""
        return int(self._do("count_failure", unit=_name(JobUnit(job.id, unit))))

    def beat(
        self, worker: WorkerStatus, slots: int, in_hand: Iterable[JobUnit]
    ) -> tuple[bool, list[str]]:
        """Note that a worker is alive, and renew its leases.

        Return whether Redis did not know the worker, and the jobs on the board.
        """
        new, job_ids = self._do(
            "beat",
            token=worker.token,
            worker=worker.model_dump_json(),
            slots=slots,
            units=[_name(work) for work in in_hand],
            unseen=dict.fromkeys(worker.unseen_jobs, True),
        )
        return bool(new), job_ids

    def leave(self, token: str) -> None:
        """Note that a worker has gone, so that nothing waits for its leases to run out."""
        self._do("leave", token=token)

    def workers(self) -> list[WorkerStatus]:
        """Return the live workers of every group."""
        descriptions, leases = self._do("workers")
        workers = [WorkerStatus.model_validate_json(each) for each in descriptions]
        by_token = {worker.token: worker for worker in workers}
        for name, token in sorted(leases):
            if token in by_token:
                by_token[token].units.append(str(_parse(name)))
        return sorted(workers, key=lambda worker: (worker.host, worker.name, worker.pid))

    def _do(self, operation: str, **given: object) -> Any:
        arguments = [_QUEUES, self.group, self.lease, operation, json.dumps(given)]
        with self.server.explaining():
            return self._script([_WORKERS], arguments)


def _name(work: JobUnit) -> str:
    # Padded, because Redis sorts the units of a stage as text.
    return f"{work.job_id}/{work.unit.stage}/{work.unit.number:07}"


def _parse(name: str) -> JobUnit:
    job_id, stage, number = name.split("/")
    return JobUnit(job_id, Unit(stage, int(number)))
