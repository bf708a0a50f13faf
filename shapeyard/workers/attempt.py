"""One attempt at one unit, inside a child process. Both routes run units so."""

import logging
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache, partial

from numba.core import event

from shapeyard.errors import ShapeyardError, UnusableShapeError
from shapeyard.s3 import BucketError
from shapeyard.storage.atomic import naming_a_full_disk
from shapeyard.storage.store import Store
from shapeyard.tasks.environment import file_cache
from shapeyard.tasks.job import DamagedUnitError, Job
from shapeyard.tasks.pipeline import stages
from shapeyard.tasks.plan import Plan
from shapeyard.tasks.retrying import Setback
from shapeyard.workers.messages import Assignment, Outcome, Suspect

#: Is told the position of the shape in hand, or None between shapes.
Announce = Callable[[int | None], None]
_COMPILING = "Compiling the kernels; later runs skip this if they can be cached."
_LONGEST_CAUSE = 600

log = logging.getLogger(__name__)


class _Interruption(BaseException):
    """Ends an attempt from inside a shape, past any handler of the pipeline."""

    def __init__(self, outcome: Outcome) -> None:
        self.outcome = outcome


def carry_out(assignment: Assignment, announce: Announce) -> Outcome:
    """Do what the supervisor asks, and turn whatever goes wrong into a setback."""
    unit = assignment.unit
    try:
        with naming_a_full_disk():
            _compute(assignment, announce)
    except _Interruption as interruption:
        return interruption.outcome
    except DamagedUnitError as error:
        log.warning("%s; computing it again", error)
        setback = Setback(blamed=error.unit, cause="its file was damaged or lost")
    except BucketError as error:
        setback = Setback(blamed=None, cause=str(error))
    except ShapeyardError as error:
        setback = Setback(blamed=unit, cause=_one_line(str(error)), final=True)
    except Exception as error:
        if not assignment.repeated:
            log.exception("%s went wrong; trying it again", unit or "loading the kernels")
        if isinstance(error, OSError):
            time.sleep(1)  # Give a network file system time to recover.
        setback = Setback(blamed=unit, cause=_one_line(f"{type(error).__name__}: {error}"))
    else:
        return Outcome()
    return Outcome(setback=setback)


def warm_up(plan: Plan | None) -> None:
    """Load or compile the kernels that a plan needs, or all of them, before any shape is timed."""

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
        stages.warm_up(plan)


def _compute(assignment: Assignment, announce: Announce) -> None:
    if assignment.job_id is None:
        warm_up(None)
        return
    job = _prepared_job(assignment.store, assignment.job_id, assignment.patience)
    unit = assignment.unit
    if unit and not (assignment.repeated and job.is_finished(unit)):
        job.start_clock()
        stages.compute(job, unit, partial(_watch, assignment, announce))


@lru_cache(maxsize=1)
def _store(location: str) -> Store:
    return Store.at(location, file_cache)


@lru_cache(maxsize=16)
def _prepared_job(location: str, job_id: str, patience: float) -> Job:
    job = Job(_store(location), job_id, patience)
    warm_up(job.plan)
    return job


@contextmanager
def _watch(assignment: Assignment, announce: Announce, position: int) -> Iterator[None]:
    """Surround the work on one shape, or keep it from beginning."""
    if position in assignment.harmful:
        raise UnusableShapeError(assignment.harmful[position])
    if assignment.alone not in (None, position):
        raise UnusableShapeError("another shape is being tried alone")
    announce(position)
    try:
        yield
    except MemoryError:
        setback = Setback(blamed=assignment.unit, cause="its process ran out of memory")
        suspect = Suspect(position=position, harm="ran its process out of memory")
        raise _Interruption(Outcome(setback=setback, suspect=suspect)) from None
    except Exception:
        if assignment.alone is None:  # Alone, a shape only has to leave its process alive.
            raise
    finally:
        announce(None)
    if assignment.alone is not None:
        raise _Interruption(Outcome())


def _one_line(text: str) -> str:
    return " ".join(text.split()).encode(errors="backslashreplace").decode()[:_LONGEST_CAUSE]
