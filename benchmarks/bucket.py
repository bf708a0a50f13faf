"""One job on a folder and on a bucket whose every request takes 30 ms longer.

python -m benchmarks.bucket [--shapes 20000]

SeaweedFS and the proxy that adds the delay share the cores with the two workers.
"""

import argparse
import os
import tempfile
from collections import Counter
from contextlib import closing
from pathlib import Path
from unittest.mock import patch

from benchmarks import cluster, sets
from benchmarks.measuring import duration, heading, row
from tests.cluster.servers import BUCKET, S3Proxy, S3Server
from tests.results import assert_same_result

DELAY_SECONDS = 0.03


def main(folder: Path, shapes: int = 20_000) -> None:
    job = (sets.distorted_set(folder, shapes, 10), "--groups", "origin")
    heading(
        f"The default job on {shapes:,} shapes with two workers; the results are the same",
        *("store", "time", "against the folder", "requests"),
    )
    with cluster.running(folder, 2) as running:
        on_a_folder = cluster.through(running, folder / "from-folder", *job).seconds
    row("folder", duration(on_a_folder), "1.00", "")

    with tempfile.TemporaryDirectory(dir=folder) as data, closing(S3Server(Path(data))) as server:
        server.start()
        with closing(S3Proxy(server)) as proxy, patch.dict(os.environ, proxy.variables):
            proxy.delay = DELAY_SECONDS
            with cluster.running(folder, 2, f"s3://{BUCKET}/store") as running:
                seconds = cluster.through(running, folder / "from-bucket", *job).seconds
    assert_same_result(folder / "from-bucket", folder / "from-folder")
    counts = Counter(method for method, _ in proxy.requests)
    requests = ", ".join(f"{count:,} {method}" for method, count in counts.most_common())
    row("bucket", duration(seconds), f"{seconds / on_a_folder:.2f}", requests)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shapes", type=int, default=argparse.SUPPRESS)
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(temporary), **vars(parser.parse_args()))
