"""What a supervisor and its child process tell each other, one line at a time.

The supervisor writes an `Assignment`. The child writes `PID` with its process id once, `SHAPE` with
a position as it takes up a shape and with none as it puts it down, and `REPLY` with an `Outcome`.
"""

from pydantic import BaseModel

from shapeyard.tasks.plan import Unit
from shapeyard.tasks.retrying import Setback

PID, SHAPE, REPLY = b"pid", b"shape", b"reply"


class Assignment(BaseModel):
    """One attempt at a unit. Without a unit, the child only loads the kernels."""

    store: str
    #: Without a job, it loads those of every method.
    job_id: str | None = None
    unit: Unit | None = None
    #: Whether the unit may have run before, so that its file may be there.
    repeated: bool = False
    #: How many seconds to wait for a file that another host has written.
    patience: float = 0.0
    #: The shapes that are known to harm a process, by position, each with how.
    harmful: dict[int, str] = {}
    #: Only try the shape at this position, and write nothing.
    alone: int | None = None


class Suspect(BaseModel):
    """The shape that a process had in hand when it died, hung or ran out of memory."""

    position: int
    harm: str


class Outcome(BaseModel):
    """How an assignment ended. It succeeded if there is no setback."""

    setback: Setback | None = None
    suspect: Suspect | None = None
