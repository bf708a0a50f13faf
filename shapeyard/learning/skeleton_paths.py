"""The Bayesian classifier on skeleton paths (Yang, Bai, Yu and Latecki, eqs. 4-9)."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from shapeyard.distance.path import PathIndex, neighbourly_order
from shapeyard.geometry.paths import both_directions
from shapeyard.learning.confidence import fit_sharpness, shares
from shapeyard.learning.descriptors import Descriptors, Training
from shapeyard.learning.sampling import balanced_sample, plain_sample
from shapeyard.ragged import Array

#: Paths that a model keeps, counted in one direction. A larger set keeps a seeded sample.
MAX_REFERENCES = 65_536
# Shapes that are read to draw that sample, and that are classified at a time.
_MAX_SHAPES_READ = 8192
_BATCH = 128
_CALIBRATION_SHAPES = 100


@dataclass(frozen=True, eq=False)
class SkeletonPathModel:
    #: (r, M) reference paths, in one direction.
    radii: Array
    lengths: Array
    labels: Array
    #: The training row that each path came from.
    owners: Array
    #: The search order of the paths and their reverses.
    order: Array
    classes: int
    alpha: float
    length_weight: float
    #: How many paths the training shapes had in all.
    available: int
    #: Eq. 9's sums to this power make calibrated probabilities, in the same order.
    sharpness: float = 1.0

    @classmethod
    def fit(cls, training: Training) -> Self:
        table, learning = training.descriptors, training.learning
        labels = training.labels[training.rows]
        rows = training.rows[balanced_sample(labels, _MAX_SHAPES_READ, learning.seed)]
        paths = table.paths.take(rows)
        owners = rows[paths.owners]
        kept = balanced_sample(training.labels[owners], MAX_REFERENCES, learning.seed)
        radii, lengths = paths.values[kept], table.path_lengths.take(rows).values[kept]
        order = neighbourly_order(_references(radii, lengths, learning.length_weight))
        model = cls(
            radii=radii,
            lengths=lengths,
            labels=training.labels[owners[kept]].astype(np.int32),
            owners=owners[kept].astype(np.int32),
            order=order.astype(np.int32),
            classes=training.classes,
            alpha=learning.alpha,
            length_weight=learning.length_weight,
            available=int(table.paths.lengths[training.rows].sum()),
        )
        sample = plain_sample(training.rows, _CALIBRATION_SHAPES, learning.seed)
        distances = _as_distances(model.votes(table.take(sample), without=sample))
        return replace(model, sharpness=fit_sharpness(distances, training.labels[sample]))

    @property
    def notes(self) -> list[str]:
        if self.available == len(self.radii):
            return []
        return [f"The references are a seeded sample of {len(self.radii):,} training paths."]

    def probabilities(self, shapes: Descriptors, without: Array | None = None) -> Array:
        return shares(_as_distances(self.votes(shapes, without)), self.sharpness)

    def votes(self, shapes: Descriptors, without: Array | None = None) -> Array:
        """Eq. 9's sum for each shape and class, divided by the shape's number of paths.

        Shape i is compared with no path of training row ``without[i]``.
        """
        without = np.full(len(shapes), -1) if without is None else without
        means = np.empty((len(shapes), self.classes))
        for start in range(0, len(shapes), _BATCH):
            rows = np.arange(start, min(start + _BATCH, len(shapes)))
            paths = shapes.paths.take(rows)
            lengths = shapes.path_lengths.take(rows).values
            posteriors = self._posteriors(paths.values, lengths, without[rows], paths.owners)
            means[rows] = np.add.reduceat(posteriors, paths.offsets[:-1]) / paths.lengths[:, None]
        return means

    def _posteriors(self, radii: Array, lengths: Array, without: Array, shape: Array) -> Array:
        """Eq. 7 for each path.

        The references hold both directions, so a path's reverse has the same posterior and
        need not be scored. Eq. 4's constant and the equal priors cancel.
        """
        queries = _with_length(radii, lengths, self.length_weight)
        sums = self._index.likelihoods(queries, self.classes, self.alpha, without[shape])
        everyone = np.bincount(self.labels, minlength=self.classes)
        left_out = [
            np.bincount(self.labels[self.owners == row], minlength=self.classes) for row in without
        ]
        class_likelihoods = sums / np.maximum(everyone - left_out, 1)[shape]  # eqs. 5 and 6
        evidence = class_likelihoods.sum(axis=1, keepdims=True)  # eq. 8
        return np.asarray(class_likelihoods / np.where(evidence > 0, evidence, 1))

    @cached_property
    def _index(self) -> PathIndex:
        references = _references(self.radii, self.lengths, self.length_weight)[self.order]
        forward = self.order % len(self.radii)
        return PathIndex.of(references, self.labels[forward], self.owners[forward])


def _as_distances(votes: Array) -> Array:
    return np.asarray(1 / np.maximum(votes, 1e-300))


def _references(radii: Array, lengths: Array, weight: float) -> Array:
    return _with_length(both_directions(radii), np.tile(lengths, 2), weight)


def _with_length(radii: Array, lengths: Array, weight: float) -> Array:
    """Eq. 3 scales with its arguments, so weighting the length weights its term."""
    return np.column_stack([radii, weight * lengths]) if weight else radii
