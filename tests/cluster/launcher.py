"""Runs `shapeyard` commands in forks of one process that has done their imports.

A command's children run the program that injects faults. They are forks too, and so are the workers
of `up`. All are spawned, as they are for users, where a test sets `SPAWN`.
"""

import gc
import os
import signal
import subprocess
import sys
from importlib import import_module
from subprocess import PIPE, Popen

from celery.platforms import set_pdeathsig
from PIL import Image

from shapeyard.cli.app import main
from shapeyard.report.page import templates
from shapeyard.workers import supervisor
from shapeyard.workers.attempt import warm_up
from tests.faulty_child import SPAWN
from tests.forked_children import CHILD, Forking, become, reopen_the_streams

#: What commands and units import only once they need it.
_LATE_IMPORTS = (
    "celery.app.amqp", "celery.app.control", "celery.app.events", "celery.apps.worker",
    "celery.concurrency.thread", "celery.worker.components", "celery.worker.consumer",
    "filelock", "kombu.transport.redis", "obstore.store", "rich.live", "rich.progress",
    "shapeyard.tasks.client", "shapeyard.tasks.pipeline.prepare", "shapeyard.workers.heartbeat",
    "shapeyard.workers.local", "shapeyard.workers.node", "shapeyard.workers.sweeper",
)  # fmt: skip

for module in _LATE_IMPORTS:
    import_module(module)
Image.init()
warm_up(None)
for template in templates().list_templates(["html", "css"]):
    templates().get_template(template)
gc.freeze()  # A collection in a fork would copy every page of memory.


def run(arguments):
    sys.argv = ["shapeyard", *map(str, arguments)]
    main()


def forking_workers(command, **options):
    """Stands in for the `Popen` of `up`."""

    def worker():
        options["preexec_fn"]()
        os.environ.update(options["env"])
        run(command[command.index("worker") :])

    if "worker" in command:
        forked = {"preexec_fn": lambda: become(worker), "restore_signals": False}
        return Popen(command, **options | forked)
    return Forking(command, **options)


def forking_ahead(arguments):
    """A bucket's client survives no fork, so the first children are forked before there is one."""
    flags = [
        place for place, each in enumerate(arguments) if each in ("--concurrency", "--processes")
    ]
    count = sum(int(arguments[place + 1]) for place in flags)
    ready = [Forking([CHILD], stdin=PIPE, stdout=PIPE) for _ in range(count)]

    def start(command, **options):
        return ready.pop() if ready and CHILD in command else Popen(command, **options)

    return start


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
    supervisor.CHILD_MODULE = CHILD
    if prelude:
        prelude()
    if not os.getenv(SPAWN):
        if os.getenv("SHAPEYARD_STORE", "").startswith("s3:"):
            subprocess.Popen = forking_ahead(arguments)
        else:
            subprocess.Popen = forking_workers if arguments[0] == "up" else Forking
    run(arguments)
