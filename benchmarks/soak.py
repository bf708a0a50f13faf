"""Kill parts of a cluster at random over a series of jobs, and compare every result.

python -m benchmarks.soak [--kills 200] [--seed 0] [--bucket]
"""

import argparse
import os
import random
import signal
import tempfile
import time
from collections import Counter
from contextlib import ExitStack, closing, suppress
from itertools import cycle
from pathlib import Path

from shapeyard.datasets.synthetic import write_sample
from tests.cluster.rig import QUICK, Rig, assert_same_result, until
from tests.cluster.servers import S3Server

LEASE = 1.5
WORKERS = 2
#: Each kind of kill, and its weight.
KILLS = {"pool child": 8, "worker": 5, "every worker": 2, "Redis": 3, "Redis and its data": 2}
#: With a bucket. The server is killed and started again, and the others last for up to 3 s.
S3_FAULTS = {"S3 server": 0.5, "S3 away": 1.5, "S3 refusing": 1.5, "S3 cutting": 1.5, "S3 slow": 1}
#: A job that finishes no unit for so long, kills or not, counts as stuck.
STUCK_SECONDS = 120


class Soak:
    def __init__(self, rig: Rig, seed: int, s3: S3Server | None) -> None:
        self.rig, self.random, self.s3 = rig, random.Random(seed), s3
        self.weights = KILLS | S3_FAULTS if s3 else KILLS
        self.workers = []
        self.kills = Counter()

    def see_through(self, job: str) -> None:
        """Kill something every so often, for as long as the job runs."""
        done, moved = 0, time.monotonic()
        while True:
            self.workers = [worker for worker in self.workers if worker.exit_code is None]
            while len(self.workers) < WORKERS:
                self.workers.append(self.rig.start("worker", "--concurrency", 2))
            until(self.is_joined)
            # The pauses grow while nothing finishes, so that a long unit gets its chance.
            time.sleep(self.random.uniform(0.1, 2 + (time.monotonic() - moved) / 2))
            status = self.rig.client.status(job)
            if status.ended:
                return
            if status.done != done:
                done, moved = status.done, time.monotonic()
            assert time.monotonic() - moved < STUCK_SECONDS, status
            (kind,) = self.random.choices(list(self.weights), list(self.weights.values()))
            self.kills[kind] += self.kill(kind)

    def is_joined(self) -> bool:
        """Whether one worker is past its start, so that the kills strike work and not imports."""
        joined = {each.pid for each in self.rig.client.workers()}
        return any(each.pid in joined or each.exit_code is not None for each in self.workers)

    def disturb_s3(self, kind: str) -> None:
        if kind == "S3 server":
            self.s3.kill()
            self.s3.start()
            return
        faults = {
            "S3 away": ["away"],
            "S3 refusing": [None, 403, 500, 503],
            "S3 cutting": [None, "cut upload", "cut download", "lose answer"],
            "S3 slow": [None],
        }[kind]
        proxy = self.rig.proxy
        proxy.fault, proxy.delay = lambda *_: random.choice(faults), 1.0 * (kind == "S3 slow")
        time.sleep(self.random.uniform(0.5, 3))
        proxy.fault, proxy.delay = lambda *_: None, 0.0

    def kill(self, kind: str) -> bool:
        """Whether there was anything to kill."""
        worker = self.random.choice(self.workers)
        if kind == "pool child":
            with suppress(IndexError, ProcessLookupError):
                os.kill(self.random.choice(worker.children()).pid, signal.SIGKILL)
                return True
            return False
        if kind in S3_FAULTS:
            self.disturb_s3(kind)
        elif kind.startswith("Redis"):
            self.rig.server.kill()
            self.rig.server.start(empty=kind != "Redis")
        else:
            for each in self.workers if kind == "every worker" else [worker]:
                each.kill()
        return True


def main(folder: Path, kills: int = 200, seed: int = 0, bucket: bool = False) -> None:
    os.environ["SHAPEYARD_LEASE_SECONDS"] = str(LEASE)
    small = write_sample(folder / "small", per_class=60, classes=5)
    larger = write_sample(folder / "larger", per_class=300, classes=4)
    series = {
        "default": [small],
        "one method": [larger, *QUICK],
        "labelling": [larger, "--model", folder / "default" / "model.h5"],
    }
    with ExitStack() as stack:
        s3 = S3Server(folder / "s3") if bucket else None
        if s3:
            s3.start()
            stack.callback(s3.kill)
        rig = stack.enter_context(closing(Rig(folder, LEASE, s3=s3)))
        for name, arguments in series.items():
            rig.shapeyard("run", *arguments, "--out", folder / name, "--processes", 1, seconds=3600)
        soak = Soak(rig, seed, s3)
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
    parser.add_argument("--bucket", action="store_true")
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(temporary), **vars(parser.parse_args()))
