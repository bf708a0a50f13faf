"""The rule for retrying and blaming a unit, which the local pool and the cluster both follow.

A unit that went wrong runs again. If it found an earlier unit's file damaged or lost, that unit
runs again first, and takes the blame. The job fails when one unit has been blamed too often, or
for a cause that no retry can mend. A lost worker or an outage of the store is nobody's fault.
"""

from typing import Protocol

from pydantic import BaseModel

from shapeyard.tasks.plan import Unit

MAX_FAILURES = 8


class Setback(BaseModel):
    """Why an attempt at a unit wrote no file."""

    #: The unit attempted, or an earlier one whose file is damaged. None if the store was away.
    blamed: Unit | None
    cause: str
    #: Whether another attempt would end the same way.
    final: bool = False


class Schedule(Protocol):
    """Whatever keeps track of one job's unfinished units."""

    def reopen(self, unit: Unit) -> bool:
        """Make a unit unfinished, and say whether it had been finished."""

    def count_failure(self, unit: Unit) -> int:
        """Count one more failure of a unit, and return how many it has had."""


def reason_to_fail(schedule: Schedule, attempted: Unit, setback: Setback) -> str | None:
    """Record a setback, and return why the job fails, or None if the unit is to run again."""
    blamed = setback.blamed
    if setback.final:
        return setback.cause
    if blamed is None:
        return None
    if blamed != attempted and not schedule.reopen(blamed):
        return None  # Another reader of the same file has reported it.
    failures = schedule.count_failure(blamed)
    if failures < MAX_FAILURES:
        return None
    return f"unit {blamed.stage} {blamed.number} failed {failures} times: {setback.cause}"
