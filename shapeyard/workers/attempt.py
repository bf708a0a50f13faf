"""One attempt at one unit, and what follows when it goes wrong. Both routes run units so."""

import logging
import os
import sys
import time
from dataclasses import dataclass

from shapeyard.errors import ShapeyardError
from shapeyard.storage.atomic import naming_a_full_disk
from shapeyard.storage.unit_files import is_intact
from shapeyard.tasks.job import DamagedUnitError, Job
from shapeyard.tasks.plan import Plan, Unit
from shapeyard.workers.watch import timed, tried_alone

#: A job fails when one unit has gone wrong so often under a live worker.
MAX_FAILURES = 8
_COMPILING = "Compiling the kernels; later runs skip this if they can be cached."

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Setback:
    #: The unit to compute again: the one attempted, or an earlier one whose file is damaged.
    blamed: Unit
    cause: str
    final: bool = False

    @classmethod
    def death(cls, unit: Unit, how: str) -> "Setback":
        return cls(unit, f"its process died ({how}); is there enough memory?")

    def verdict(self, failures: int) -> str | None:
        """Why the job fails, or None if it goes on."""
        if self.final:
            return self.cause
        if failures >= MAX_FAILURES:
            stage, number = self.blamed
            return f"unit {stage} {number} failed {failures} times: {self.cause}"
        return None


def attempt(job: Job, unit: Unit, *, first: bool) -> Setback | None:
    """Compute the unit, unless its file is already there."""
    from shapeyard.tasks.pipeline.stages import compute  # `celery inspect` must start quickly.

    try:
        with naming_a_full_disk():
            if not is_intact(job.path(unit)):
                start = time.perf_counter()
                compute(job, unit, timed if first else tried_alone)
                job.report_seconds(unit, time.perf_counter() - start)
    except DamagedUnitError as error:
        log.warning("%s; computing it again", error)
        return Setback(error.unit, "its file was damaged or lost")
    except ShapeyardError as error:
        return Setback(unit, str(error), final=True)
    except Exception as error:
        if first:
            log.exception("unit %s %d went wrong; trying it again", *unit)
        if isinstance(error, OSError):
            time.sleep(1)  # Give a network file system time to recover.
        return Setback(unit, " ".join(f"{type(error).__name__}: {error}".split()))
    return None


def warm_up(plan: Plan | None) -> None:
    """Import and compile once, so that every forked process has the kernels."""
    _use_one_thread()
    from numba.core import event

    class Announcer(event.Listener):  # type: ignore[misc]
        said = False

        def on_start(self, _: object) -> None:
            if not self.said:
                self.said = True
                print(_COMPILING, file=sys.stderr, flush=True)

        def on_end(self, _: object) -> None:
            pass

    # Numba sends this event only for a kernel that is not in its cache.
    with event.install_listener("numba:compile", Announcer()):
        from shapeyard.tasks.pipeline import stages

        stages.warm_up(plan)


def _use_one_thread() -> None:
    """More threads would fight the other processes, and make sums depend on their number."""
    from threadpoolctl import threadpool_limits

    threadpool_limits(1)
    for library in ("OMP", "OPENBLAS", "MKL"):  # For those that are not loaded yet.
        os.environ[f"{library}_NUM_THREADS"] = "1"
