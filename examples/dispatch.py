"""Submit several datasets to the cluster, follow them, and fetch each result as it is ready.

python examples/dispatch.py leaves/ digits.zip --out results
"""

import argparse
import sys
import time
from pathlib import Path

from shapeyard import Client
from shapeyard.errors import ShapeyardError


def dispatch(datasets: list[Path], out: Path) -> bool:
    """Whether every job succeeded."""
    client = Client()
    pending = {client.submit(dataset): dataset for dataset in datasets}
    succeeded = True
    while pending:
        time.sleep(1)
        for job, dataset in list(pending.items()):
            status = client.status(job)
            print(f"{dataset}: {status.state}, {status.done}/{status.total}", *status.warnings)
            if status.state == "done":
                print(f"{dataset}: result in {client.fetch(job, out / f'{dataset.stem}-{job}')}")
            elif status.ended:
                print(f"{dataset}: {status.error or status.state}", file=sys.stderr)
                succeeded = False
            if status.ended:
                del pending[job]
    return succeeded


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("datasets", nargs="+", type=Path)
    parser.add_argument("--out", type=Path, default=Path("results"))
    arguments = parser.parse_args()
    try:
        sys.exit(0 if dispatch(arguments.datasets, arguments.out) else 1)
    except ShapeyardError as error:
        sys.exit(f"error: {error}")
