"""Time one job in the local pool and on one and two Celery workers, and compare the results.

python -m benchmarks.routes DATASET [OPTION...]

The options are those of `shapeyard run`. All processes start with the kernels loaded.
"""

import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

from tests.cluster.rig import Rig, assert_same_result


def main(folder: Path, arguments: list[str]) -> None:
    def finish(*command: object) -> str:
        return rig.shapeyard(*command, seconds=24 * 60 * 60).stdout.strip()

    with closing(Rig(folder, lease=None)) as rig, rig.server.connect() as redis:
        finish("--version")  # Loads the kernels.
        start = time.perf_counter()
        finish("run", *arguments, "--out", folder / "local", "--processes", 2)
        local = time.perf_counter() - start
        print(f"local pool of 2: {local:.2f} s")

        for workers in (1, 2):
            rig.worker()
            redis.config_resetstat()
            start = time.perf_counter()
            finish("wait", job := finish("submit", *arguments))
            finish("fetch", job, "--out", folder / job)
            seconds = time.perf_counter() - start
            info, units = redis.info("all"), rig.client.status(job).total
            traffic = info["total_net_input_bytes"] + info["total_net_output_bytes"]
            assert_same_result(folder / job, folder / "local")
            print(
                f"{workers} worker(s): {seconds:.2f} s, {seconds / local:.2f} times the local pool, "
                f"same result; {units} units, each with {traffic / units / 1000:.1f} kB of Redis "
                f"traffic and {info['cmdstat_evalsha']['usec'] / units / 1000:.2f} ms of scripts"
            )


if __name__ == "__main__":
    if len(sys.argv) == 1:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(temporary), sys.argv[1:])
