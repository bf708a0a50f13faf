"""The child processes of a run or a worker. The death of one costs only its own unit.

A shape that was in hand when its process died or hung is tried alone, twice. Only if it harms its
process both times is it skipped, so a shape is never blamed for a kill from outside.
"""

import os
import threading

from shapeyard.errors import ShapeyardError
from shapeyard.tasks.retrying import Setback
from shapeyard.workers.messages import Assignment, Outcome, Suspect
from shapeyard.workers.supervisor import Supervisor

_TRIALS_ALONE = 2
_WARM_UP_TRIES = 3


def usable_cores() -> int:
    """Return the number of cores on which this process may run."""
    return os.process_cpu_count() or 1


class Pool:
    """Has one child for each thread that is in `attempt` at once.

    The first `started` children begin their imports right away, and others when they are needed.
    """

    def __init__(self, started: int) -> None:
        self._lock = threading.Lock()
        self._closed = False
        self._idle = [Supervisor() for _ in range(started)]
        self._busy: set[Supervisor] = set()

    def warm_up(self, store: str, job_id: str | None = None) -> None:
        """Have one child compile the kernels, so that the others find them in Numba's cache."""
        for _ in range(_WARM_UP_TRIES):
            outcome = self._carry_out(Assignment(store=store, job_id=job_id), threading.Event())
            if outcome.setback is None:
                return
            cause = outcome.setback.cause
        raise ShapeyardError(f"cannot load the kernels: {cause}")

    def attempt(self, assignment: Assignment, abandoned: threading.Event) -> Setback | None:
        """Compute a unit without the shapes that harm a process. Setting `abandoned` ends that."""
        harmful: dict[int, str] = {}
        while True:
            outcome = self._carry_out(assignment.model_copy(update={"harmful": harmful}), abandoned)
            guilty = outcome.suspect and self._try_alone(assignment, outcome.suspect, abandoned)
            if not guilty:
                return outcome.setback
            harmful[guilty.position] = guilty.harm

    def close(self) -> None:
        """Kill every child, which ends every attempt."""
        with self._lock:
            self._closed = True
        for supervisor in [*self._idle, *self._busy]:
            supervisor.end()

    def _try_alone(
        self, assignment: Assignment, suspect: Suspect, abandoned: threading.Event
    ) -> Suspect | None:
        trial = assignment.model_copy(update={"alone": suspect.position})
        for _ in range(_TRIALS_ALONE):
            if not (found := self._carry_out(trial, abandoned).suspect):
                return None
        return found

    def _carry_out(self, assignment: Assignment, abandoned: threading.Event) -> Outcome:
        with self._lock:
            if self._closed or abandoned.is_set():
                return Outcome(setback=Setback(blamed=None, cause="the unit was abandoned"))
            while self._idle and not self._idle[-1].is_alive:
                self._idle.pop().end()
            supervisor = self._idle.pop() if self._idle else Supervisor()
            self._busy.add(supervisor)
        outcome = supervisor.carry_out(assignment, abandoned)
        with self._lock:
            if not self._closed:
                self._busy.remove(supervisor)
                self._idle.append(supervisor)
        return outcome
