"""Jobs and workers as plain text."""

from collections.abc import Sequence
from datetime import timedelta
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from shapeyard.tasks.board import WorkerStatus
    from shapeyard.tasks.dispatching.outcome import DatasetOutcome
    from shapeyard.tasks.status import Status


def job_details(job: Status) -> str:
    """Return one job's facts, one on each line."""
    rows = [("job", job.id), ("dataset", job.name), ("state", job.state.value)]
    if job.stage:
        rows.append(("stage", job.stage))
    rows.append(("progress", f"{job.done} of {job.total} units"))
    if job.rate is not None and job.seconds_left is not None:
        rows.append(
            ("rate", f"{job.rate:.2g} units/s" if job.rate < 10 else f"{job.rate:.0f} units/s")
        )
        rows.append(("time left", f"about {timedelta(seconds=round(job.seconds_left))}"))
    rows += [("shapes", str(job.shapes)), ("skipped", str(job.skipped))]
    if job.error:
        rows.append(("error", job.error))
    return _columns(rows + [("warning", warning) for warning in job.warnings])


def job_table(jobs: Sequence[Status]) -> str:
    """Return a table of jobs, followed by their warnings."""
    if not jobs:
        return "There are no jobs. Start one with `shapeyard submit DATASET`."
    rows = [("JOB", "STATE", "UNITS", "SUBMITTED", "DATASET")]
    for job in jobs:
        submitted = f"{job.submitted.astimezone():%Y-%m-%d %H:%M}"
        rows.append((job.id, job.state, f"{job.done}/{job.total}", submitted, job.name))
    return _with_warnings(rows, jobs)


def dataset_table(outcomes: Sequence[DatasetOutcome]) -> str:
    """Return a table of a batch's datasets, followed by their jobs' warnings."""
    rows = [("DATASET", "JOB", "STATE", "UNITS", "RESULT")]
    for each in outcomes:
        units = f"{each.status.done}/{each.status.total}" if each.status else ""
        scores = each.summary.scores.items() if each.summary else ()
        accuracies = ", ".join(f"{method} {score.accuracy:.1%}" for method, score in scores)
        rows.append((each.name, each.job or "", each.state, units, each.error or accuracies))
    return _with_warnings(rows, [each.status for each in outcomes if each.status])


def worker_table(workers: Sequence[WorkerStatus]) -> str:
    """Return a table of workers, each with its units or its problem."""
    if not workers:
        return "No worker is alive. Start one with `shapeyard worker`."
    rows = [("WORKER", "HOST", "PID", "BUSY", "WORK")]
    for worker in workers:
        work = worker.problem or " ".join(["draining"] * worker.draining + worker.units) or "idle"
        busy = f"{len(worker.units)}/{worker.concurrency}"
        rows.append((worker.name, worker.host, str(worker.pid), busy, work))
    return _columns(rows)


def _with_warnings(rows: Sequence[Sequence[str]], jobs: Sequence[Status]) -> str:
    warnings = dict.fromkeys(f"warning: {warning}" for job in jobs for warning in job.warnings)
    return "\n".join([_columns(rows), *warnings])


def _columns(rows: Sequence[Sequence[str]]) -> str:
    # A dataset's name is the user's text, and must not steer the terminal.
    cells = [["".join(c if c.isprintable() else "?" for c in cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths, strict=False)).rstrip() for row in cells)
