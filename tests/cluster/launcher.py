"""Runs `shapeyard` commands in forks of one process that has done their imports.

Only the commands are forked. They start their own children as they always do, but from the program
that injects faults.
"""

import os
import signal
import sys

import celery.apps.worker  # noqa: F401
from celery.platforms import set_pdeathsig

import shapeyard.tasks.client
import shapeyard.tasks.pipeline.prepare
import shapeyard.workers.local
import shapeyard.workers.sweeper  # noqa: F401
from shapeyard.cli.app import main
from shapeyard.workers import supervisor


def launch(arguments, environment, output, prelude):
    os.setsid()
    set_pdeathsig("SIGKILL")  # Leave nothing behind if the tests are killed.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    os.environ.update(environment)
    for descriptor, suffix in ((1, ".out"), (2, ".err")):
        os.dup2(os.open(output.with_suffix(suffix), os.O_WRONLY | os.O_APPEND), descriptor)
    supervisor.CHILD_MODULE = "tests.faulty_child"
    if prelude:
        prelude()
    sys.argv = ["shapeyard", *map(str, arguments)]
    main()
