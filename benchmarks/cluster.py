"""A real Redis and workers of one core each, as `shapeyard up` starts them."""

import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import psutil

from benchmarks.measuring import Run, shapeyard
from shapeyard.tasks.environment import REDIS_URL, STORE
from shapeyard.workers.up import PrivateCluster, private_cluster


@contextmanager
def running(folder: Path, workers: int, store: str = "") -> Iterator[PrivateCluster]:
    with (
        TemporaryDirectory(dir=folder) as state,
        patch.dict(
            os.environ,
            {"XDG_STATE_HOME": state, "SHAPEYARD_CACHE_DIR": state, REDIS_URL: "", STORE: store},
        ),
        private_cluster(workers) as cluster,
    ):
        yield cluster


def through(cluster: PrivateCluster, out: Path, *arguments: object) -> Run:
    """`submit`, `wait` and `fetch`. The peak covers the workers too, since their start."""
    shutil.rmtree(out, ignore_errors=True)
    submit = shapeyard("submit", *arguments)
    job = submit.stdout.strip()
    steps = [submit, shapeyard("wait", job), shapeyard("fetch", job, "--out", out, "--json")]
    workers = [psutil.Process(worker.pid) for worker in cluster.workers]
    processes = [each for worker in workers for each in (worker, *worker.children())]
    peak = max(*map(_peak_mb, processes), *(step.peak_mb for step in steps))
    return Run(sum(step.seconds for step in steps), peak, steps[-1].stdout)


def _peak_mb(process: psutil.Process) -> float:
    status = Path(f"/proc/{process.pid}/status").read_text()
    return int(re.findall(r"VmHWM:\s+(\d+)", status)[0]) / 1024
