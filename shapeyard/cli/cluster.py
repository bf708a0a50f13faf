"""Starting and listing workers."""

import json
import os
import platform
import signal
import sys
import time
from contextlib import suppress
from typing import Annotated

import typer

from shapeyard.cli.job_text import worker_table
from shapeyard.cli.jobs import connect
from shapeyard.cli.options import Json
from shapeyard.errors import ShapeyardError


def worker(
    concurrency: Annotated[
        int | None, typer.Option(min=1, help="Units at once; one for each core by default.")
    ] = None,
    name: Annotated[
        str | None, typer.Option(help="Celery's node name before the @; unique by default.")
    ] = None,
    idle_exit: Annotated[
        float | None,
        typer.Option(min=0, metavar="SECONDS", help="Leave after so long with no job to work on."),
    ] = None,
    verbose: Annotated[bool, typer.Option("--verbose", help="Log every unit.")] = False,
) -> None:
    """Run one Celery worker until it is stopped. SIGTERM lets it finish the units in hand.

    Example: shapeyard worker --concurrency 4
    """
    _refuse_on_windows()
    from shapeyard.workers.app import run_worker

    run_worker(name or f"shapeyard-{os.getpid()}", concurrency, idle_exit, verbose)


def workers(as_json: Json = False) -> None:
    """List the live workers, their hosts and their current work.

    Example: shapeyard workers
    """
    alive = connect().workers()
    print(json.dumps([each.model_dump() for each in alive]) if as_json else worker_table(alive))


def up(
    workers: Annotated[int, typer.Option(min=1, help="How many workers, of one core each.")] = 2,
) -> None:
    """Run a private Redis and workers here until Ctrl-C. The other commands find them.

    Example: shapeyard up --workers 2
    """
    _refuse_on_windows()
    from shapeyard.workers.up import private_cluster

    for stop in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(stop, signal.default_int_handler)
    with suppress(KeyboardInterrupt), private_cluster(workers) as cluster:
        print(
            f"Ready: {workers} worker(s), Redis on port {cluster.port}, store {cluster.store}\n"
            "Run `shapeyard submit DATASET` in another terminal. Ctrl-C stops the cluster.",
            file=sys.stderr,
        )
        while True:
            cluster.check()
            time.sleep(1)


def _refuse_on_windows() -> None:
    if platform.system() == "Windows":
        raise ShapeyardError(
            "Celery's workers do not run on Windows; use `shapeyard run` here, "
            "or start the workers in WSL, in Docker or on Linux"
        )
