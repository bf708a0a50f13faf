"""The program of a child process, with faults injected into its units.

The faults are steered through files in a control folder, which every unit looks at first.
"""

import json
import os
import signal
import time
from collections import namedtuple
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import psutil

CONTROL = "SHAPEYARD_TEST_CONTROL"
SPAWN = "SHAPEYARD_TEST_SPAWN"

Event = namedtuple("Event", "kind job stage number pid")


class Control:
    """The test's side of the control folder."""

    def __init__(self, folder):
        self.control = folder
        self._read = cache(lambda name: Event(*json.loads((folder / name).read_text())))
        folder.mkdir()

    def events(self, kind, **wanted):
        """What units have done, in order. `kind` is "start" or "end"."""
        names = sorted(name for name in os.listdir(self.control) if name.endswith(f"-{kind}.event"))  # noqa: PTH208
        return [e for e in map(self._read, names) if wanted.items() <= e._asdict().items()]

    def started(self, **wanted):
        return self.events("start", **wanted)

    @contextmanager
    def holding(self, name):
        """Keep a stage's units, or one unit `STAGE-NUMBER`, from getting past their start."""
        (self.control / f"hold-{name}").touch()
        try:
            yield
        finally:
            (self.control / f"hold-{name}").unlink()

    def inject(self, name, faults):
        """Make `STAGE-NUMBER` or `shape-POSITION` suffer faults, one at each attempt."""
        (self.control / f"fault-{name}").write_text(faults)


def _observed(compute, control):
    def note(event, job, unit):
        draft = control / f"{time.time_ns()}-{os.getpid()}-{event}"
        draft.write_text(json.dumps([event, job.id, *unit, os.getpid()]))
        draft.replace(draft.with_suffix(".event"))

    def observed(job, unit, watch):
        note("start", job, unit)
        name = f"{unit.stage}-{unit.number}"
        while (control / f"hold-{name}").exists() or (control / f"hold-{unit.stage}").exists():
            time.sleep(0.02)
        _strike(control / f"fault-{name}")

        @contextmanager
        def watched(position):
            with watch(position):
                _strike(control / f"fault-shape-{position}")
                yield

        compute(job, unit, watched)
        note("end", job, unit)

    return observed


def _strike(fault):
    """Suffer the first fault that the file lists, and drop it from the list unless it repeats."""
    if not fault.exists():
        return
    kind, *later = fault.read_text().split() or ["none"]
    if later != ["always"]:
        fault.write_text(" ".join(later))
    if kind == "die":
        psutil.Process().kill()
    elif kind == "spin":
        sum(range(10**15))  # Holds the interpreter lock, as a library's own loop might.
    elif kind == "sleep":
        time.sleep(2.5)
    elif kind == "block":
        time.sleep(1000)
    elif kind == "raise":
        raise RuntimeError("injected")
    elif kind == "swell":
        raise MemoryError
    elif kind == "threads":
        from threadpoolctl import threadpool_info

        fault.with_name(f"threads-{max(each['num_threads'] for each in threadpool_info())}").touch()


def main():
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    from shapeyard.tasks.pipeline import stages
    from shapeyard.workers import child

    stages.compute = _observed(stages.compute, Path(os.environ[CONTROL]))
    child.main()


if __name__ == "__main__":
    main()
