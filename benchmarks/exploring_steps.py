"""How the steps that see a whole set at once grow, without the linear work of describing shapes."""

import resource
import time
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks import exploring
from benchmarks.measuring import heading, row
from shapeyard.learning.exploring.overview import Overview
from shapeyard.learning.exploring.space import ShapeSpace
from shapeyard.learning.gallery import Gallery
from shapeyard.parameters import Learning, Orientation
from shapeyard.ragged import Array, Ragged


class Blends:
    """Stands for a file of features. Each row is two digits of one class, column by column."""

    def __init__(self, features: Array, labels: Array, count: int) -> None:
        random, self.shape = np.random.default_rng(0), (count, features.shape[1])
        by_class = np.argsort(labels, kind="stable").reshape(labels.max() + 1, -1)
        classes = np.arange(count) % len(by_class)
        self._pairs = by_class[classes, random.integers(by_class.shape[1], size=(2, count))]
        self._features, self._cuts = features, random.integers(features.shape[1], size=count)

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, rows: slice) -> Array:
        first, second = self._features[self._pairs[:, rows]]
        return np.where(np.arange(self.shape[1]) < self._cuts[rows, None], first, second)


def main(folder: Path | None = None) -> None:
    table, labels = exploring._table(exploring.DIGITS)
    heading("Steps on a whole set", "shapes", "CPU seconds", "peak memory, MB", "morphotypes")
    for count in (200, 10_000, 100_000):  # The first loads the kernels and the libraries.
        rows, start = np.arange(count), time.process_time()
        # A table's length is that of its first column.
        paths = Ragged.from_lengths(np.empty(0), np.zeros(count, int))
        features = Blends(table.features, labels, count)
        shapes = replace(table, paths=paths, features=features, digests=rows)
        gallery = Gallery.of(shapes, Orientation.INVARIANT, Learning())
        found = Overview.without_labels(ShapeSpace(gallery.vectors, rows, 0), shapes, gallery, None)
        seconds = time.process_time() - start
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
        row(f"{count:,}", f"{seconds:.1f}", f"{peak:,.0f}", found.structure.morphotypes.max() + 1)
