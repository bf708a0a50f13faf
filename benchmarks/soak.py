"""Kill parts of a cluster at random over a series of jobs, and compare every result.

python -m benchmarks.soak [--kills 200] [--seed 0]
"""

import argparse
import os
import random
import signal
import tempfile
import time
from collections import Counter
from contextlib import closing, suppress
from itertools import cycle
from pathlib import Path

from shapeyard.datasets.synthetic import write_sample
from tests.cluster.rig import QUICK, Rig, assert_same_result

LEASE = 1.5
WORKERS = 2
#: Each kind of kill, and its weight.
KILLS = {"pool child": 8, "worker": 5, "every worker": 2, "Redis": 3, "Redis and its data": 2}
#: A job that finishes no unit for so long, kills or not, counts as stuck.
STUCK_SECONDS = 120


class Soak:
    def __init__(self, rig: Rig, seed: int) -> None:
        self.rig, self.random = rig, random.Random(seed)
        self.workers = []
        self.kills = Counter()

    def see_through(self, job: str) -> None:
        """Kill something every so often, for as long as the job runs."""
        done, moved = 0, time.monotonic()
        while True:
            self.workers = [worker for worker in self.workers if worker.exit_code is None]
            while len(self.workers) < WORKERS:
                self.workers.append(self.rig.start("worker", "--concurrency", 2))
            time.sleep(self.random.uniform(0.1, 2))
            status = self.rig.client.status(job)
            if status.ended:
                return
            if status.done != done:
                done, moved = status.done, time.monotonic()
            assert time.monotonic() - moved < STUCK_SECONDS, status
            (kind,) = self.random.choices(list(KILLS), list(KILLS.values()))
            self.kills[kind] += self.kill(kind)

    def kill(self, kind: str) -> bool:
        """Whether there was anything to kill."""
        worker = self.random.choice(self.workers)
        if kind == "pool child":
            with suppress(IndexError, ProcessLookupError):
                os.kill(self.random.choice(worker.children()).pid, signal.SIGKILL)
                return True
            return False
        if kind.startswith("Redis"):
            self.rig.server.kill()
            self.rig.server.start(empty=kind != "Redis")
        else:
            for each in self.workers if kind == "every worker" else [worker]:
                each.kill()
        return True


def main(folder: Path, kills: int = 200, seed: int = 0) -> None:
    os.environ["SHAPEYARD_LEASE_SECONDS"] = str(LEASE)
    small = write_sample(folder / "small", per_class=60, classes=5)
    larger = write_sample(folder / "larger", per_class=300, classes=4)
    series = {
        "default": [small],
        "one method": [larger, *QUICK],
        "labelling": [larger, "--model", folder / "default" / "model.h5"],
    }
    with closing(Rig(folder, LEASE)) as rig:
        for name, arguments in series.items():
            rig.shapeyard("run", *arguments, "--out", folder / name, "--processes", 1)
        soak = Soak(rig, seed)
        for jobs, name in enumerate(cycle(series), start=1):
            job = rig.shapeyard("submit", *series[name]).stdout.strip()
            soak.see_through(job)
            assert_same_result(rig.result(job), folder / name)
            print(f"job {jobs} ({name}): same result; {soak.kills.total()} kills", flush=True)
            if soak.kills.total() >= kills:
                break
    print(", ".join(f"{kind}: {count}" for kind, count in soak.kills.most_common()))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=argparse.SUPPRESS)
    parser.add_argument("--seed", type=int, default=argparse.SUPPRESS)
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(temporary), **vars(parser.parse_args()))
