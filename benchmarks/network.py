"""`ShapeClassifier` beside a pretrained network, from files: fit one half, predict the other."""

import json
import sys
import time
from pathlib import Path

import numpy as np

from benchmarks import sets
from benchmarks.measuring import duration, heading, row, run
from shapeyard import ShapeClassifier
from shapeyard.datasets.dataset import open_dataset
from shapeyard.learning.sampling import rank_in_class

PEER_PYTHON = Path(__file__).parents[1] / ".tools/dinov2/bin/python"


def main(folder: Path) -> None:
    if not PEER_PYTHON.exists():
        sys.exit("the network's environment is missing; `make benchmark` installs it")
    heading(
        "Fit on one half and predict the other, from files, on two cores",
        *("set", "classifier", "time", "peak memory", "accuracy", "ratio", "labelling", "ratio"),
    )
    for dataset in (sets.unpacked_mpeg7(folder), sets.KIMIA):
        with open_dataset([dataset]) as opened:
            paths = np.array([str(dataset / entry.source) for entry in opened.entries])
            labels = np.array([entry.label for entry in opened.entries])
        even = rank_in_class(labels) % 2 == 0
        halves = {"train": paths[even], "test": paths[~even], "labels": labels[even]}
        task = folder / "halves.json"
        task.write_text(json.dumps({name: half.tolist() for name, half in halves.items()}))
        peer = run(PEER_PYTHON, "-m", "benchmarks.dinov2", task)
        # A noisy spell can cover the whole of so short a run, so the median of three counts.
        runs = (run(sys.executable, "-m", __name__, task) for _ in range(3))
        ours = sorted(runs, key=lambda each: each.document["seconds"])[1]
        for name, each in (("DINOv2-small + kernel ridge", peer), ("`ShapeClassifier`", ours)):
            seconds, right = each.document["seconds"], each.document["predicted"] == labels[~even]
            cells = duration(seconds), f"{each.peak_mb:,.0f} MB", f"{right.mean():.1%}"
            labelling = each.document["labelling"]
            cells += f"{peer.document['seconds'] / seconds:.1f}", duration(labelling)
            row(dataset.name, name, *cells, f"{peer.document['labelling'] / labelling:.1f}")


def _fit_and_predict(train: list[str], test: list[str], labels: list[str]) -> None:
    ShapeClassifier().fit(train[:8], labels[:8])  # Like the peer, start with everything loaded.
    start = time.perf_counter()
    classifier = ShapeClassifier().fit(train, labels)
    fitted = time.perf_counter()
    predicted = classifier.predict(test)
    end = time.perf_counter()
    seconds = {"seconds": end - start, "labelling": end - fitted}
    print(json.dumps(seconds | {"predicted": predicted.tolist()}))


if __name__ == "__main__":
    _fit_and_predict(**json.loads(Path(sys.argv[1]).read_bytes()))
