"""A stage as a kind of job lists it: its name, and what each of its units computes."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass

from shapeyard.tasks.job import Job
from shapeyard.tasks.plan import Unit

#: Entered with a shape's position while that shape is in hand.
Watch = Callable[[int], AbstractContextManager[None]]
Compute = Callable[[Job, Unit], None]
WatchedCompute = Callable[[Job, Unit, Watch], None]


@dataclass(frozen=True)
class Work:
    name: str
    #: For the report's table of times.
    purpose: str
    #: Each writes its unit's file. A stage with none is left out of the plan.
    units: Sequence[WatchedCompute]

    @classmethod
    def of(cls, name: str, purpose: str, units: Sequence[Compute]) -> Work:
        """Return a stage whose units take no single shape in hand, so that they need no watch."""
        return cls(name, purpose, [_unwatched(compute) for compute in units])


#: Stages of one phase run side by side. The longest go first, so that short ones fill the gaps.
Phases = list[list[Work]]


def beside(phases: Phases, *stages: Work) -> Phases:
    """Return the phases with these stages added to the first."""
    first, *later = phases or [[]]
    return [[*stages, *first], *later]


def _unwatched(compute: Compute) -> WatchedCompute:
    return lambda job, unit, watch: compute(job, unit)
