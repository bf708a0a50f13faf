"""Runs `shapeyard` commands in forks of one warm process, with faults injected into their units.

A fork starts in a fraction of the time that importing and loading the kernels takes. The faults
are steered through files in a control folder, which every unit looks at before it computes.
"""

import json
import os
import signal
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import celery.apps.worker
import celery.bin.celery  # noqa: F401
from celery.platforms import set_pdeathsig

from shapeyard.cli.app import main
from shapeyard.tasks.pipeline import stages
from shapeyard.workers.attempt import warm_up

warm_up(None)


def launch(arguments, environment, control, output, prelude):
    os.setsid()
    set_pdeathsig("SIGKILL")  # Leave nothing behind if the tests are killed.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    os.environ.update(environment)
    for descriptor, suffix in ((1, ".out"), (2, ".err")):
        os.dup2(os.open(output.with_suffix(suffix), os.O_WRONLY | os.O_APPEND), descriptor)
    stages.compute = _observed(stages.compute, Path(control))
    if prelude:
        prelude()
    sys.argv = ["shapeyard", *map(str, arguments)]
    main()


def _observed(compute, control):
    def note(event, job, unit):
        with (control / "events").open("a") as events:
            events.write(json.dumps([event, job.id, *unit, os.getpid()]) + "\n")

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
        os.kill(os.getpid(), signal.SIGKILL)
    elif kind == "spin":
        sum(range(10**15))  # Holds the interpreter lock, as a library's own loop might.
    elif kind == "sleep":
        time.sleep(2.5)
    elif kind == "raise":
        raise RuntimeError("injected")
    elif kind == "swell":
        raise MemoryError
