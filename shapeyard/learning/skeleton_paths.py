"""The Bayesian classifier on skeleton paths (Yang, Bai, Yu and Latecki, eqs. 4-9)."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Annotated, Self

import numpy as np

from shapeyard import texts
from shapeyard.distance.path_index import PathIndex, neighbourly_order
from shapeyard.geometry.paths import both_directions
from shapeyard.learning.answers import Predictions, Trial
from shapeyard.learning.classifier import Classifier
from shapeyard.learning.confidence import Calibration, Evidence
from shapeyard.learning.descriptors import Descriptor, Descriptors
from shapeyard.learning.sampling import balanced_sample, plain_sample
from shapeyard.learning.training import Fit, Training
from shapeyard.ragged import Array

#: Paths that a model keeps, counted in one direction. A larger set keeps a seeded sample.
MAX_REFERENCES = 65_536
# Shapes that are read to draw that sample, and that are classified at a time.
_MAX_SHAPES_READ = 8192
_BATCH = 128
_USUAL_SHARPNESS = 6.0
_CALIBRATION_SHAPES = 100


@dataclass(frozen=True, eq=False)
class SkeletonPathModel(Classifier):
    """Eq. 9's sums, raised to a fitted power, make the probabilities."""

    description = "radii along the skeleton, after Yang et al."
    version = 2
    needs = frozenset({Descriptor.PATHS})
    tested_a_unit = 150

    #: The reference paths, in one direction.
    radii: Annotated[Array, "float32[paths, samples]"]
    lengths: Annotated[Array, "float32[paths]"]
    labels: Annotated[Array, "int32[paths]"]
    #: The training row that each path came from.
    owners: Annotated[Array, "int32[paths]"]
    #: The search order of the paths and their reverses.
    order: Annotated[Array, "int32[paths both ways]"]
    classes: int
    alpha: float
    length_weight: float
    #: How many paths the training shapes had in all.
    available: int

    @classmethod
    def assemble(cls, fit: Fit) -> Self:
        training = fit.training
        table, learning = training.descriptors, training.learning
        labels = training.labels[training.rows]
        rows = training.rows[balanced_sample(labels, _MAX_SHAPES_READ, learning.seed)]
        paths = table.paths.take(rows)
        owners = rows[paths.owners]
        kept = balanced_sample(training.labels[owners], MAX_REFERENCES, learning.seed)
        radii, lengths = paths.values[kept], table.path_lengths.take(rows).values[kept]
        order = neighbourly_order(_references(radii, lengths, learning.length_weight))
        model = cls(
            calibration=Calibration.usual(_USUAL_SHARPNESS),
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
        evidence = model._without_own_group(training, sample)
        calibration = model.calibration.fitted(evidence, training.labels[sample])
        calibrated = replace(model, calibration=calibration)
        vars(calibrated)["_index"] = model._index  # It would be built again otherwise.
        return calibrated

    def evidence(self, shapes: Descriptors) -> Evidence:
        return _as_evidence(*self.votes(shapes))

    @classmethod
    def leave_one_out(cls, training: Training, rows: Array) -> Trial:
        """Pass over each shape's own group among the references, which needs no second fit."""
        model = cls.fit(training)
        answers = model.answers_from(model._without_own_group(training, rows))
        return Trial(Predictions(rows, answers), texts.encode(model.notes))

    @classmethod
    def warm_up(cls, training: Training) -> None:
        cls.fit(training)

    def _without_own_group(self, training: Training, rows: Array) -> Evidence:
        by_group = replace(self._index, owners=training.groups[self._index.owners].astype(np.int64))
        return _as_evidence(
            *self._votes(by_group, training.descriptors.take(rows), training.groups[rows])
        )

    @property
    def notes(self) -> list[str]:
        if self.available == len(self.radii):
            return []
        return [f"The references are a seeded sample of {len(self.radii):,} training paths."]

    def votes(self, shapes: Descriptors, without: Array | None = None) -> tuple[Array, Array]:
        """Return eq. 9's sum for each shape and class, divided by the shape's number of paths.

        Also return the mean distance from each shape's paths to their nearest references.
        Shape i is compared with no path whose owner is ``without[i]``.
        """
        nobody = np.full(len(shapes), -1)
        return self._votes(self._index, shapes, nobody if without is None else without)

    def _votes(self, index: PathIndex, shapes: Descriptors, without: Array) -> tuple[Array, Array]:
        means = np.empty((len(shapes), self.classes + 1))
        for start in range(0, len(shapes), _BATCH):
            rows = np.arange(start, min(start + _BATCH, len(shapes)))
            paths = shapes.paths.take(rows)
            lengths = shapes.path_lengths.take(rows).values
            posteriors = self._posteriors(index, paths.values, lengths, without[rows], paths.owners)
            means[rows] = np.add.reduceat(posteriors, paths.offsets[:-1]) / paths.lengths[:, None]
        return means[:, :-1], means[:, -1]

    def _posteriors(
        self, index: PathIndex, radii: Array, lengths: Array, without: Array, shape: Array
    ) -> Array:
        """Return eq. 7 for each path, and in one more column its distance to the nearest.

        The references hold both directions, so a path's reverse has the same posterior and
        need not be scored. Eq. 4's constant and the equal priors cancel.
        """
        queries = _with_length(radii, lengths, self.length_weight)
        sums, nearest = index.likelihoods(queries, self.classes, self.alpha, without[shape])
        # The index holds each path in both directions.
        everyone = np.bincount(index.labels, minlength=self.classes) // 2
        left_out = [
            np.bincount(index.labels[index.owners == row], minlength=self.classes) // 2
            for row in without
        ]
        class_likelihoods = sums / np.maximum(everyone - left_out, 1)[shape]  # eqs. 5 and 6
        evidence = class_likelihoods.sum(axis=1, keepdims=True)  # eq. 8
        return np.column_stack([class_likelihoods / np.where(evidence > 0, evidence, 1), nearest])

    @cached_property
    def _index(self) -> PathIndex:
        references = _references(self.radii, self.lengths, self.length_weight)[self.order]
        forward = self.order % len(self.radii)
        return PathIndex.of(references, self.labels[forward], self.owners[forward])


def _as_evidence(votes: Array, distances: Array) -> Evidence:
    return Evidence(np.log(np.maximum(votes, 1e-300)), -np.log(distances + 1e-3))


def _references(radii: Array, lengths: Array, weight: float) -> Array:
    return _with_length(both_directions(radii), np.tile(lengths, 2), weight)


def _with_length(radii: Array, lengths: Array, weight: float) -> Array:
    """Eq. 3 scales with its arguments, so weighting the length weights its term."""
    return np.column_stack([radii, weight * lengths]) if weight else radii
