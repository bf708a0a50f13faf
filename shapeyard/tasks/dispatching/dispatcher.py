"""Seeing a batch through: submit every dataset, follow the jobs, and fetch each as it ends.

A job's id is noted in the output folder before the job exists. So wherever the dispatcher is
interrupted, the next one finds every job that was started, and submits nothing twice.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ValidationError

from shapeyard.errors import ShapeyardError
from shapeyard.progress import silent
from shapeyard.storage.atomic import replacing, sync_folder
from shapeyard.storage.locks import exclusively
from shapeyard.storage.store import new_job_id
from shapeyard.storage.summary import Summary
from shapeyard.tasks.cluster import Cluster
from shapeyard.tasks.delivery import SUMMARY_FILE, require_room
from shapeyard.tasks.dispatching.listing import COMPARISON_FILE, JOBS_FILE, ListedDataset
from shapeyard.tasks.dispatching.outcome import HEADER, DatasetOutcome, write_comparison
from shapeyard.tasks.job import Job
from shapeyard.tasks.job_records import State
from shapeyard.tasks.status import Status


class _StartedJob(BaseModel):
    job: str
    #: Of the paths and options with which it was submitted.
    digest: str
    fetched: bool = False


class _StartedJobs(BaseModel):
    """`jobs.json`: the job of each dataset, by the dataset's name."""

    schema_version: Literal[1]
    datasets: dict[str, _StartedJob]


class Dispatcher:
    """One run of a batch into the folder `out`."""

    def __init__(
        self,
        cluster: Cluster,
        out: Path,
        overwrite: bool,
        show: Callable[[list[DatasetOutcome]], None] | None,
    ) -> None:
        self._cluster = cluster
        self._out = out
        self._overwrite = overwrite
        self._show = show or (lambda outcomes: None)
        self._started = _StartedJobs(schema_version=1, datasets={})
        self._outcomes: list[DatasetOutcome] = []

    def run(self, datasets: list[ListedDataset]) -> list[DatasetOutcome]:
        """Return how each dataset ended."""
        self._cluster.board()
        self._out.mkdir(parents=True, exist_ok=True)
        refusal = f"another dispatcher is writing to {self._out}; wait for it"
        with exclusively(self._out / ".shapeyard-dispatch.lock", refusal):
            self._read_earlier_run()
            self._outcomes = [DatasetOutcome(name=dataset.name) for dataset in datasets]
            for dataset, outcome in zip(datasets, self._outcomes, strict=True):
                with self._failing_alone(outcome):
                    self._submit(dataset, outcome)
            self._follow()
            write_comparison(self._out / COMPARISON_FILE, self._outcomes)
        return self._outcomes

    def _submit(self, dataset: ListedDataset, outcome: DatasetOutcome) -> None:
        digest, earlier = dataset.digest(), self._started.datasets.get(dataset.name)
        folder = self._out / dataset.name
        if earlier and earlier.digest == digest:
            if earlier.fetched and (folder / SUMMARY_FILE).is_file():
                outcome.job = earlier.job
                self._note_the_result(outcome)
                return
            if Job(self._cluster.store, earlier.job).exists():
                outcome.job, outcome.state = earlier.job, State.QUEUED
                return
        request = dataset.request()
        require_room(folder, [SUMMARY_FILE], overwrite=self._overwrite)
        outcome.state = "packing"
        self._show(self._outcomes)
        started = self._started.datasets[dataset.name] = _StartedJob(
            job=new_job_id(), digest=digest
        )
        self._save()
        self._cluster.submit(request, started.job, silent)
        outcome.job, outcome.state = started.job, State.QUEUED

    def _follow(self) -> None:
        going = {each.job: each for each in self._outcomes if each.job and not each.folder}
        jobs = [Job(self._cluster.store, job_id) for job_id in going]
        for statuses in self._cluster.follow(jobs):
            for job_id in going.keys() - {status.id for status in statuses}:
                removed = going.pop(job_id)
                removed.state, removed.error = State.FAILED, "its job was removed from the store"
            for status in statuses:
                if outcome := going.get(status.id):
                    with self._failing_alone(outcome):
                        self._advance(outcome, status)
                    if status.ended:
                        del going[status.id]
            self._show(self._outcomes)

    def _advance(self, outcome: DatasetOutcome, status: Status) -> None:
        outcome.status = status
        if status.state is not State.DONE:
            outcome.state, outcome.error = status.state, status.error
            return
        job = Job(self._cluster.store, status.id)
        self._cluster.fetch(job, self._out / outcome.name, overwrite=self._overwrite)
        self._started.datasets[outcome.name].fetched = True
        self._save()
        self._note_the_result(outcome)

    def _note_the_result(self, outcome: DatasetOutcome) -> None:
        outcome.summary = Summary.of(self._out / outcome.name)
        outcome.state, outcome.folder = State.DONE, self._out / outcome.name

    @contextmanager
    def _failing_alone(self, outcome: DatasetOutcome) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # Even a fault of ours in one dataset must not stop the others.
            kind = "" if isinstance(error, ShapeyardError) else f"{type(error).__name__}: "
            outcome.state, outcome.error = State.FAILED, " ".join(f"{kind}{error}".split())

    def _read_earlier_run(self) -> None:
        jobs, table = self._out / JOBS_FILE, self._out / COMPARISON_FILE
        in_the_way = (
            "is in the way, and is not as Shapeyard writes it; move it, or choose another --out"
        )
        if table.exists() and not table.read_bytes().startswith(",".join(HEADER).encode()):
            raise ShapeyardError(f"{table} {in_the_way}")
        if jobs.exists():
            try:
                self._started = _StartedJobs.model_validate_json(jobs.read_bytes())
            except ValidationError:
                raise ShapeyardError(f"{jobs} {in_the_way}") from None

    def _save(self) -> None:
        with replacing(self._out / JOBS_FILE) as temporary:
            temporary.write_text(self._started.model_dump_json(indent=1), encoding="utf-8")
        sync_folder(self._out)
