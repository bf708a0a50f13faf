"""Store small files with a release, and its answers, for every later release to open.

Run it with that release's Python, and with `redis-server` on PATH:

    python tests/stored/record.py tests/stored/version-1.tar.xz
"""

import json
import os
import shutil
import subprocess
import sys
import tarfile
import tempfile
import time
from pathlib import Path

import numpy as np
from PIL import Image

from shapeyard import (
    PrototypeClassifier,
    ShapeClassifier,
    SkeletonPathClassifier,
    open_shapes,
)
from shapeyard.datasets.synthetic import figure_mask, write_sample

KINDS = ("person", "lizard", "starfish")
METHODS = ("combined", "skeleton-paths", "prototypes")
COMMAND = [sys.executable, "-m", "shapeyard"]


def shapeyard(*arguments):
    return subprocess.run([*COMMAND, *arguments], capture_output=True, text=True, check=True).stdout


def record_jobs():
    """A job on a cluster, which stays in its store, and two on the local pool."""
    os.environ["XDG_STATE_HOME"] = str(Path("state").absolute())
    with subprocess.Popen([*COMMAND, "up", "--workers", "1"]) as cluster:
        while not Path("state/shapeyard/up.json").exists():
            time.sleep(0.2)
        job = shapeyard("submit", "figures").strip()
        shapeyard("wait", job)
        shapeyard("fetch", job, "--out", "aligned")
        cluster.terminate()
    shutil.move("state/shapeyard/store", "store")
    shutil.rmtree("state")
    options = ["--methods", "prototypes", "--merge", "regularity", "--compression", "0.5"]
    shapeyard("run", "figures", "--out", "regularity", *options)
    shapeyard("run", "unseen", "--out", "labelled", "--model", "aligned/model.h5")
    return job


def record_estimators():
    """Fitted on arrays, with whole numbers for labels."""
    masks = [figure_mask(kind, seed) for kind in KINDS for seed in (1, 2, 3)]
    answers = {}
    for kind in (ShapeClassifier, SkeletonPathClassifier, PrototypeClassifier):
        estimator = kind().fit(masks, np.repeat([10, 2, 7], 3))
        estimator.save(f"estimators/{kind.__name__}.h5")
        answers[kind.__name__] = estimator.predict_proba(sorted(Path("unseen").iterdir())).tolist()
    return answers


def record_answers():
    def classified(result, method):
        arguments = (f"{result}/model.h5", "unseen", "--method", method, "--json")
        return json.loads(shapeyard("classify", *arguments))

    with open_shapes("aligned/shapes.h5") as shapes:
        described = [
            {
                "source": shape.source,
                "label": shape.label,
                "measures": shape.measures._asdict(),
                "chain_code": "".join(map(str, shape.chain_code)),
                "paths": [*shape.paths.shape, float(shape.paths.sum())],
            }
            for shape in shapes
        ]
    return {
        "aligned": {method: classified("aligned", method) for method in METHODS},
        "regularity": {"prototypes": classified("regularity", "prototypes")},
        "similar": json.loads(shapeyard("similar", "aligned", "unseen", "--top", "3", "--json")),
        "shapes": described,
    }


def main(archive):
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        write_sample(Path("figures"), per_class=4, classes=len(KINDS))
        Path("unseen").mkdir()
        for kind in KINDS:
            for seed in range(101, 105):
                Image.fromarray(figure_mask(kind, seed)).save(f"unseen/{kind}-{seed}.png")
        answers = {"job": record_jobs(), "estimators": record_estimators(), **record_answers()}
        Path("answers.json").write_text(json.dumps(answers, indent=1))
        shutil.rmtree("figures")  # No later release may need the training images.
        with tarfile.open(archive, "w:xz") as packed:
            packed.add(".")


if __name__ == "__main__":
    main(Path(sys.argv[1]).absolute())
