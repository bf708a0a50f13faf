"""What the bounds on large training sets cost, against the exact procedure on the same split."""

import time
from contextlib import ExitStack
from pathlib import Path
from unittest.mock import patch

import numpy as np

from benchmarks import sets
from benchmarks.measuring import duration, heading, row
from shapeyard.inference.describing import describe_all
from shapeyard.learning.descriptors import Descriptor
from shapeyard.learning.methods import classifier_type
from shapeyard.learning.sampling import rank_in_class
from shapeyard.learning.training import Training
from shapeyard.parameters import Extraction, Learning
from shapeyard.ragged import Array

#: The constants that bound each method, where the code that applies them looks them up.
BOUNDS = {
    "combined": ["combined.model.MAX_REFERENCES"],
    "skeleton-paths": ["skeleton_paths.MAX_REFERENCES", "skeleton_paths._MAX_SHAPES_READ"],
    "prototypes": [
        "prototypes.merging.MERGE_PART",
        "prototypes.sizes.MOST_IN_A_CLASS",
        "prototypes.sizes.MOST_IN_ALL",
    ],
}


def main(folder: Path) -> None:
    heading(
        "Accuracy, and the time to fit and predict; a fifth of each class is held out",
        *("set", "training shapes", "method", "bounded", "exact"),
    )
    masks, names = sets.masks(sets.LETTERS)
    _compare("letters", masks, names, rank_in_class(names) % 5 == 0)
    known, known_names = sets.masks(sets.distorted_set(folder, 8000, 1000, range(240)))
    new, new_names = sets.masks(sets.distorted_set(folder, 2000, 1000, range(240, 300)))
    held = np.arange(len(known) + len(new)) >= len(known)
    _compare("1,000 classes", known + new, np.concatenate([known_names, new_names]), held)


def _compare(title: str, masks: list[Array], names: Array, held: Array) -> None:
    table, _ = describe_all(masks, Extraction(), set(Descriptor))
    classes, labels = np.unique(names, return_inverse=True)
    rows = np.arange(len(labels))
    training = Training(table, labels, rows, rows[~held], len(classes), Learning())
    for method, constants in BOUNDS.items():
        cells = []
        for lifted in ([], constants):
            with ExitStack() as stack:
                for name in lifted:
                    stack.enter_context(patch(f"shapeyard.learning.{name}", 10**9))
                start = time.perf_counter()
                answers = classifier_type(method).fit(training).answer(table.take(rows[held]))
            right = np.mean(answers.labels[:, 0] == labels[held])
            cells.append(f"{right:.2%} in {duration(time.perf_counter() - start)}")
        row(title, f"{len(training.rows):,}", method, *cells)
