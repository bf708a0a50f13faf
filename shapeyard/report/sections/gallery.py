"""Some shapes of each class, with their pruned skeletons."""

from dataclasses import dataclass

import numpy as np

from shapeyard.learning.descriptors import UNLABELLED
from shapeyard.learning.sampling import balanced_sample, rank_in_class
from shapeyard.report.results import Results
from shapeyard.report.sketches import Sketch

MAX_CLASSES = 100
# A skeleton takes time in proportion to its shape's pixels, and many holes make it long.
_MAX_PIXELS = 80e6
_MAX_SKELETON_BYTES = 1.5e6


@dataclass(frozen=True)
class Shelf:
    #: None for the shapes of a set without labels.
    name: str | None
    shapes: int
    sketches: list[Sketch]


def shelves(results: Results) -> tuple[list[Shelf], int]:
    """A seeded sample of each class, and the number of classes that were left out.

    The classes are the given ones, or the model's where no shape came with a label.
    """
    findings, seed = results.findings, results.summary.learning.seed
    labels = findings.given if (findings.given != UNLABELLED).any() else findings.predicted
    present, sizes = np.unique(labels, return_counts=True)
    if len(present) > 1 and present[0] == UNLABELLED:
        present, sizes = present[1:], sizes[1:]
    largest = np.sort(np.argsort(-sizes, kind="stable")[:MAX_CLASSES])
    rows = np.flatnonzero(np.isin(labels, present[largest]))
    each = 60 if len(present) == 1 else 12 if len(present) <= 12 else 4
    rows = rows[balanced_sample(labels[rows], each * len(largest), seed)]
    turns = rank_in_class(labels[rows])

    drawn: dict[int, list[Sketch]] = {label: [] for label in present[largest].tolist()}
    pixels = length = 0.0
    for row in rows[np.argsort(turns, kind="stable")][: np.count_nonzero(turns < each)]:
        sketch = results.book.with_skeleton(row, results.summary.extraction)
        drawn[labels[row]].append(sketch)
        pixels, length = pixels + sketch.frame.area, length + len(sketch.skeleton)
        if (pixels > _MAX_PIXELS and all(drawn.values())) or length > _MAX_SKELETON_BYTES:
            break
    filled = [
        Shelf(None if label == UNLABELLED else results.classes[label], size, sketches)
        for (label, sketches), size in zip(drawn.items(), sizes[largest], strict=True)
        if sketches
    ]
    return filled, len(present) - len(filled)
