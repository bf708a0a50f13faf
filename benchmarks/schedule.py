"""How many workers one job can use: a real run's units, replayed on more workers than there are.

A unit's inputs are the files of the earlier phases, so each phase waits for the one before it. The
replay adds nothing for a network or a shared disk.
"""

import heapq
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

from benchmarks import cluster, sets
from benchmarks.measuring import Run, duration, heading, row
from shapeyard.storage.store import Store
from shapeyard.tasks.job import Job
from shapeyard.tasks.plan import Unit
from shapeyard.workers.up import PrivateCluster

WORKERS = (1, 2, 4, 8, 16, 32, 64, 128, 256)


@dataclass(frozen=True)
class Record:
    #: From the start of `submit` until the job exists.
    submit_seconds: float
    #: In the plan's order.
    unit_seconds: dict[Unit, float]
    phases: dict[str, int]

    def replayed(self, workers: int) -> float:
        """Return the job's seconds if each unit goes to the first worker that is free."""
        now = self.submit_seconds
        for _, units in groupby(self.unit_seconds, lambda unit: self.phases[unit.stage]):
            free_at = [now] * workers
            for unit in units:
                heapq.heapreplace(free_at, free_at[0] + self.unit_seconds[unit])
            now = max(free_at)
        return now


def main(folder: Path, shapes: int = 100_000) -> None:
    arguments, real = (sets.distorted_set(folder, shapes, 10), "--groups", "origin"), {}
    for workers in (1, 2):
        with cluster.running(folder, workers) as running:
            job, record = recorded(running, folder / "scheduled", *arguments)
        real[workers] = job.seconds
        print(f"{workers} worker(s): {duration(job.seconds)}, {job.peak_mb:,.0f} MB")
    report(record, real)


def recorded(running: PrivateCluster, out: Path, *arguments: object) -> tuple[Run, Record]:
    """Run a cluster's first job, and collect its units' times before it drops them."""
    store, start = Store.at(str(running.store)), time.perf_counter()
    with ThreadPoolExecutor(1) as beside:
        whole = beside.submit(cluster.through, running, out, *arguments)
        while not (jobs := [job for id_ in store.job_ids() if (job := Job(store, id_)).exists()]):
            if whole.done():
                whole.result()
            time.sleep(0.2)
        (job,), seconds = jobs, {}
        submitted = last_news = time.perf_counter()
        *units, last = job.manifest.units()
        while not (job.is_done() or whole.done()):
            if (found := job.unit_seconds()).keys() - seconds.keys() - {last}:
                seconds, last_news = seconds | found, time.perf_counter()
            time.sleep(0.5)
        # The last unit's note is dropped as soon as it is written.
        times = {unit: seconds[unit] for unit in units} | {last: time.perf_counter() - last_news}
    return whole.result(), Record(submitted - start, times, job.manifest.phases)


def report(record: Record, real: dict[int, float]) -> None:
    heading("Simulated, `submit` included", "workers", "replayed", "times one worker", "real")
    for workers in WORKERS:
        seconds, measured = record.replayed(workers), real.get(workers)
        gain = f"{record.replayed(1) / seconds:.1f}"
        row(workers, duration(seconds), gain, duration(measured) if measured else "")
    heading("The recorded run", "stage", "units", "in all", "the longest")
    row("`submit`", 1, *[duration(record.submit_seconds)] * 2)
    for stage, count in Counter(unit.stage for unit in record.unit_seconds).items():
        times = [record.unit_seconds[Unit(stage, number)] for number in range(count)]
        row(f"`{stage}`", count, duration(sum(times)), duration(max(times)))
