"""Runs `shapeyard` commands in forks of one process that has done their imports.

A command's children run the program that injects faults. A new interpreter takes longer to start
than most tests' jobs take, so they are forks too. They are spawned, as they are for users, where a
test sets `SPAWN` and on a bucket, whose client survives no fork.
"""

import gc
import logging
import os
import signal
import subprocess
import sys

import celery.apps.worker  # noqa: F401
from celery.platforms import set_pdeathsig

import shapeyard.tasks.client
import shapeyard.workers.local
import shapeyard.workers.sweeper  # noqa: F401
from shapeyard.cli.app import main
from shapeyard.workers import supervisor
from shapeyard.workers.attempt import warm_up
from tests import faulty_child

_CHILD = faulty_child.__name__

warm_up(None)


def reopen_the_streams():
    sys.stdout, sys.stderr = (open(each, "w", 1, closefd=False) for each in (1, 2))  # noqa: SIM115


def become_the_child():
    """Run in place of the new interpreter. Closing the other descriptors lets `Popen` return."""
    try:
        gc.freeze()  # The parent's objects must not close descriptors that are used again.
        gc.enable()
        os.closerange(3, 2**16)
        reopen_the_streams()  # Another thread may have held their locks.
        logging.root.handlers = []
        faulty_child.main()
    finally:
        os._exit(1)


class Forking(subprocess.Popen):
    def __init__(self, command, **options):
        if _CHILD in command:
            options |= {"preexec_fn": become_the_child, "restore_signals": False}
        super().__init__(command, **options)


def launch(arguments, environment, streams, prelude=None):
    """`streams` are the descriptors for standard output and standard error."""
    os.setsid()
    set_pdeathsig("SIGKILL")  # Leave nothing behind if the tests are killed.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    os.environ.update(environment)
    for descriptor, stream in enumerate(streams, 1):
        os.dup2(stream, descriptor)
        os.close(stream)
    reopen_the_streams()
    supervisor.CHILD_MODULE = _CHILD
    if not (os.getenv(faulty_child.SPAWN) or os.getenv("SHAPEYARD_STORE", "").startswith("s3:")):
        subprocess.Popen = Forking
    if prelude:
        prelude()
    sys.argv = ["shapeyard", *map(str, arguments)]
    main()
