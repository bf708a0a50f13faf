"""Submit several datasets to the cluster, fetch each result as it is ready, and compare them.

python examples/dispatch.py leaves/ digits.zip --out results

Run it again after an interruption, and it goes on with the same jobs.
"""

import argparse
import re
import sys
from pathlib import Path

from shapeyard import Client, ShapeyardError

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("datasets", nargs="+")
parser.add_argument("--out", default="results")
arguments = parser.parse_args()

datasets = {}
for path in arguments.datasets:
    name = re.sub(r"\W+", "_", Path(path).stem)[:60] or "dataset"
    while name.casefold() in map(str.casefold, datasets):
        name += "_"
    datasets[name] = {"path": path}  # Any option of `Client.submit` may stand beside the path.

try:
    outcomes = Client().dispatch(datasets, arguments.out)
except ShapeyardError as error:
    sys.exit(f"error: {error}")
for outcome in outcomes:
    print(f"{outcome.name}: {outcome.state}; {outcome.folder or outcome.error or 'no result'}")
sys.exit(0 if all(outcome.folder for outcome in outcomes) else 1)
