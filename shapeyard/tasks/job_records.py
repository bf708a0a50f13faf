"""The records that describe a stored job. Every later release must read them.

schema 1    release 0.1.0, whose records do not state their schema
schema 2    adds the manifest's `fingerprint`, and the ending's counts and `files`

A release may add optional fields without a new schema. It refuses a schema that it does not know.
"""

import time
from enum import StrEnum
from typing import Self

from pydantic import BaseModel, Field, ValidationError

from shapeyard import __version__
from shapeyard.errors import StoredFileError
from shapeyard.tasks.plan import PLAN_VERSION, Plan, Unit

#: Only the version that planned a job runs it: any other might compute something else.
VERSION = f"{__version__}+plan{PLAN_VERSION}"
SCHEMA = 2


class State(StrEnum):
    """Where a job stands."""

    QUEUED = "queued"
    RUNNING = "running"
    DONE = "done"
    FAILED = "failed"
    CANCELLED = "cancelled"


class NewerJobError(StoredFileError):
    """A job was stored by a later release, in a schema that this one does not know."""


class JobRecord(BaseModel):
    """A JSON record that states its schema."""

    schema_version: int = 1

    @classmethod
    def parse(cls, content: bytes, name: str) -> Self:
        """Read a record. `name` says in an error which one it is."""
        try:
            if JobRecord.model_validate_json(content).schema_version > SCHEMA:
                raise NewerJobError(f"{name} is from a later release; upgrade Shapeyard")
            return cls.model_validate_json(content)
        except ValidationError:
            raise StoredFileError(f"{name} is damaged; submit the job again") from None

    def dump(self) -> bytes:
        """Return the record as it is stored, in this release's schema."""
        return self.model_copy(update={"schema_version": SCHEMA}).model_dump_json(indent=1).encode()


class Manifest(JobRecord):
    """`job.json`: as much of the plan as it takes to schedule, list, fetch and remove the job."""

    version: str
    submitted: float
    name: str
    fingerprint: str | None = None
    shapes: int
    #: The number of files that were skipped before any unit ran.
    skipped: int
    #: The number of units in each stage, in order.
    stages: dict[str, int]
    #: Stages of one phase run side by side, once all earlier phases are finished.
    phases: dict[str, int]

    @classmethod
    def of(cls, plan: Plan) -> Self:
        """Return the manifest of a job that is submitted now."""
        return cls(
            version=VERSION,
            submitted=time.time(),
            name=plan.name,
            fingerprint=plan.fingerprint,
            shapes=plan.shapes,
            skipped=plan.skipped,
            stages={stage.name: stage.units for stage in plan.stages},
            phases={stage.name: stage.phase for stage in plan.stages},
        )

    @property
    def total(self) -> int:
        """The number of units."""
        return sum(self.stages.values())

    def units(self) -> list[Unit]:
        """Return all units, in the plan's order."""
        return [Unit(stage, n) for stage, count in self.stages.items() for n in range(count)]

    def rank(self, stage: str) -> float:
        """Return the stage's phase, plus a fraction that gives its place in the order."""
        return self.phases[stage] + list(self.stages).index(stage) / len(self.stages)


class Ending(JobRecord):
    """`done.json` or `stopped.json`: how a job ended."""

    state: State
    error: str | None = None
    ended: float = Field(default_factory=time.time)
    #: How far the job had come, so that `status` need not list its units.
    units_left: int | None = None
    stage: str | None = None
    skipped: int | None = None
    #: The names of the result's files.
    files: list[str] | None = None
