"""Following and steering the cluster's jobs."""

import json
import sys
import time
from typing import TYPE_CHECKING, Annotated, TextIO

import typer

from shapeyard.cli import job_text
from shapeyard.cli.options import Json, Overwrite, ResultFolder
from shapeyard.cli.progress import live_text, progress_bar
from shapeyard.tasks.job_records import State

if TYPE_CHECKING:
    from shapeyard.tasks.client import Client
    from shapeyard.tasks.status import Status

JobId = Annotated[str, typer.Argument(help="The id that `submit` printed.", metavar="JOB")]

_EXIT_CODES = {State.FAILED: 3, State.CANCELLED: 4}
_TIMED_OUT = 5
_SECONDS_BETWEEN_LISTS = 2


def connect() -> Client:
    """Return a client of the cluster that the environment names."""
    from shapeyard.tasks.client import Client  # `--help` must not wait for redis-py.

    return Client()


def status(
    job: Annotated[str | None, typer.Argument(help="A job's id; all jobs without it.")] = None,
    watch: Annotated[
        bool, typer.Option("--watch", help="Keep it up to date; with JOB, end as `wait` does.")
    ] = False,
    active: Annotated[
        bool, typer.Option("--active", help="List only the jobs that have not ended.")
    ] = False,
    as_json: Json = False,
) -> None:
    """List the jobs, or show one job's stage, progress, rate, time left, skipped files and errors.

    Example: shapeyard status $JOB --watch
    """
    client = connect()
    stream = sys.stderr if as_json else sys.stdout
    if job is None:
        jobs = client.jobs(active=active)
        if watch:
            _watch_the_list(client, jobs, active, stream)
        documents = [each.model_dump(mode="json") for each in jobs]
        print(json.dumps(documents) if as_json else job_text.job_table(jobs))
        return
    now = client.status(job)
    if watch:
        with live_text(stream) as show:
            for now in client.watch(job):
                if not now.ended:
                    show(job_text.job_details(now))
    print(now.model_dump_json() if as_json else job_text.job_details(now))
    if watch:
        raise typer.Exit(_EXIT_CODES.get(now.state, 0))


def _watch_the_list(client: Client, jobs: list[Status], active: bool, stream: TextIO) -> None:
    from shapeyard.tasks.cluster import OUTAGES

    text = job_text.job_table(jobs)
    with live_text(stream) as show:
        while True:
            show(text)
            time.sleep(_SECONDS_BETWEEN_LISTS)
            try:
                # Jobs that have ended are read again only when one more has joined them.
                going = client.jobs(active=True)
                over = [] if active else [each for each in jobs if each.ended]
                same = {each.id for each in going} == {each.id for each in jobs if not each.ended}
                jobs = [*over, *going] if same or active else client.jobs()
                text = job_text.job_table(sorted(jobs, key=lambda each: each.submitted))
            except OUTAGES as error:
                text = f"warning: {error}"


def wait(
    job: JobId,
    timeout: Annotated[
        float | None, typer.Option(min=0, help="Give up after this many seconds.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Block until a job ends. Exit code: 0 done, 3 failed, 4 cancelled, 5 timed out.

    Example: shapeyard wait $JOB && shapeyard fetch $JOB --out result
    """
    from shapeyard.tasks.client import WaitTimeoutError

    try:
        with progress_bar() as progress:
            ended = connect().wait(job, timeout, progress=progress)
    except WaitTimeoutError as error:
        print(f"error: {error}", file=sys.stderr)
        raise typer.Exit(_TIMED_OUT) from None
    _report(ended, as_json)
    raise typer.Exit(_EXIT_CODES.get(ended.state, 0))


def fetch(
    job: JobId, out: ResultFolder, overwrite: Overwrite = False, as_json: Json = False
) -> None:
    """Copy a finished job's result: the same files that `run` writes.

    Example: shapeyard fetch $JOB --out result
    """
    from shapeyard.cli.summary import print_summary

    print_summary(connect().fetch(job, out, overwrite=overwrite), as_json)


def cancel(job: JobId, as_json: Json = False) -> None:
    """Stop a job's work within seconds. `retry` lets it go on.

    Example: shapeyard cancel $JOB
    """
    _report(connect().cancel(job), as_json)


def retry(job: JobId, as_json: Json = False) -> None:
    """Let a failed or cancelled job go on from its finished units.

    Example: shapeyard retry $JOB
    """
    _report(connect().retry(job), as_json)


def clean(
    jobs: Annotated[list[str] | None, typer.Argument(help="Jobs that have ended.")] = None,
    older_than: Annotated[
        float,
        typer.Option(
            min=0, metavar="DAYS", help="Without ids, remove the jobs that ended over DAYS ago."
        ),
    ] = 30,
    as_json: Json = False,
) -> None:
    """Remove ended jobs and their results from the store, and print their ids.

    Example: shapeyard clean --older-than 7
    """
    removed = connect().clean(jobs or (), older_than_days=older_than)
    for line in [json.dumps(removed)] if as_json else removed:
        print(line)


def _report(now: Status, as_json: bool) -> None:
    if as_json:
        print(now.model_dump_json())
    cause = f": {now.error}" if now.error else ""
    print(f"job {now.id}: {now.state}{cause}", file=sys.stderr)
