"""Fitting and applying the combined classifier."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from operator import add
from typing import Annotated

import numpy as np

from shapeyard import texts
from shapeyard.learning import orientation
from shapeyard.learning.answers import Predictions, Trial
from shapeyard.learning.classifier import Classifier
from shapeyard.learning.combined import mixing, ridge, views
from shapeyard.learning.combined.mixing import Regression
from shapeyard.learning.combined.ridge import MAX_REFERENCES, NormalEquations, Solution
from shapeyard.learning.combined.views import Scaling
from shapeyard.learning.confidence import Calibration, Evidence
from shapeyard.learning.descriptors import Descriptor, Descriptors
from shapeyard.learning.grouping import testable
from shapeyard.learning.neighbours import squared_distances
from shapeyard.learning.sampling import balanced_sample
from shapeyard.learning.training import Fit, Training, TrainingStep, Workload
from shapeyard.parameters import Learning, Orientation
from shapeyard.ragged import Array, take_rows

_BATCH = 2000
_CALIBRATION_SHAPES = 1000
_USUAL_SHARPNESS = 10.0
_NEARNESS_WEIGHT = 3
#: Each block's normal equations are a matrix of references by references.
BLOCK_SHAPES = 10_000
_LEAVE_OUT_FOLDS = 5
_LEFT_OUT = (
    "The features' scales, the orientation and the confidence were fitted without the fifth of "
    "the set that holds the tested shape."
)


@dataclass(frozen=True, eq=False)
class CombinedModel(Classifier):
    description = "contour, skeleton and region together"
    needs = frozenset({Descriptor.FEATURES})
    version = 2
    left_out_a_unit = 1_000_000

    view: Orientation
    #: Whether cross-validation chose the view, rather than the user.
    chosen: bool
    #: Whether the coefficients are mixed among related classes.
    mixed: bool
    use_size: bool
    gamma: float
    scaling: Scaling
    #: The features of the training shapes, or of a sample of them.
    references: Annotated[Array, "float16[references, features]"]
    coefficients: Annotated[Array, "float64[references, classes]"]
    #: Which classes had training shapes.
    known: Annotated[Array, "bool[classes]"]
    shapes: int

    @classmethod
    def assemble(cls, fit: Fit) -> "CombinedModel":
        """Fit on every training shape. In a large set, a few first calibrate the rest."""
        model, training = fit.result(ANCHOR), fit.training
        if len(training.rows) <= MAX_REFERENCES:
            return model
        sums, among = reduce(add, fit.results(ACCUMULATE)), model.kernel(model.references)
        calibration, late = model.calibration, _calibration_rows(training)

        def solved(sums: NormalEquations, rows: Array) -> Array:
            if model.mixed:
                return mixing.through_references(sums, among, training.labels[rows])
            return sums.solve(among, sums.responses)

        if len(late):
            early = replace(model, coefficients=solved(sums, np.setdiff1d(training.rows, late)))
            evidence = early._evidence(take_rows(training.descriptors.features, late))
            calibration = calibration.fitted(evidence, training.labels[late])
            sums += model.sums(training, late)
        return replace(model, coefficients=solved(sums, training.rows), calibration=calibration)

    def evidence(self, shapes: Descriptors) -> Evidence:
        return self._evidence(shapes.features)

    def _evidence(self, features: Array) -> Evidence:
        scores, nearest = np.empty((len(features), len(self.known))), np.empty(len(features))
        for start in range(0, len(features), _BATCH):
            batch = slice(start, start + _BATCH)
            kernel = self.kernel(features[batch])
            scores[batch], nearest[batch] = kernel @ self.coefficients, kernel.max(axis=1)
        return _as_evidence(scores, nearest, self.known)

    @classmethod
    def leave_one_out(cls, training: Training, rows: Array) -> Trial:
        trials = []
        for fold in mixing.folds(training.labels[rows], training.groups[rows], _LEAVE_OUT_FOLDS):
            model = Fit(training.without(rows[fold])).result(ANCHOR)
            scores = model._left_out(training, rows[fold])
            answers = model.answers_from(Evidence(scores, np.full(len(fold), np.nan)))
            notes = texts.encode([*model.notes, _LEFT_OUT])
            trials.append(Trial(Predictions(rows[fold], answers), notes))
        return Trial.concatenate(trials)

    def _left_out(self, training: Training, rows: Array) -> Array:
        features, labels = training.descriptors.features, training.labels[rows]
        stiffness = mixing.RIDGE if self.mixed else ridge.RIDGE
        if len(training.rows) <= MAX_REFERENCES:
            self = replace(self, references=take_rows(features, training.rows))
        sums = self.sums(training, training.rows)
        inverse = sums.solve(self.kernel(self.references), np.eye(len(self.references)), stiffness)
        coefficients, kernel = inverse @ sums.responses, self.kernel(take_rows(features, rows))
        wanted = ridge.targets(labels, training.classes)
        residuals = wanted - kernel @ coefficients
        slack = np.eye(len(rows)) - kernel @ inverse @ kernel.T
        scores = Solution(slack, residuals, wanted).held_out(training.groups[rows])
        if self.mixed:
            errors = mixing.Errors.of_sums(sums, coefficients, training.labels[training.rows])
            scores @= errors.without(labels, residuals, slack).mixing()
        return scores

    @classmethod
    def warm_up(cls, training: Training) -> None:
        Scaling.fit(training.descriptors.features)

    def kernel(self, features: Array) -> Array:
        points = self.scaling.apply(features, views.weights(self.view, self.use_size))
        return ridge.gaussian(squared_distances(points, self._points), self.gamma)

    @property
    def orientation(self) -> Orientation:
        return self.view

    @property
    def notes(self) -> list[str]:
        notes = [orientation.note(self.view, self.chosen), *[mixing.NOTE] * self.mixed]
        if self.shapes > len(self.references):
            notes.append(f"Fitted on all shapes, through {len(self.references):,} references.")
        if not len(self.calibration.fits):
            notes.append(
                "No class has two unrelated shapes, so the confidence is not calibrated, "
                "and no shape is flagged as unfamiliar."
            )
        return notes

    @cached_property
    def _points(self) -> Array:
        return self.scaling.apply(self.references, views.weights(self.view, self.use_size))

    def sums(self, training: Training, rows: Array) -> NormalEquations:
        return reduce(
            add,
            (
                NormalEquations.of(
                    self.kernel(take_rows(training.descriptors.features, batch)),
                    ridge.targets(training.labels[batch], training.classes),
                )
                for batch in np.array_split(rows, len(rows) // _BATCH + 1)
            ),
        )


def _anchor(fit: Fit, _: None) -> CombinedModel:
    """Fit exactly on at most `MAX_REFERENCES` shapes, which settles the view."""
    training = fit.training
    learning, rows = training.learning, training.rows
    if len(rows) > MAX_REFERENCES:
        rows = np.setdiff1d(rows, _calibration_rows(training))
        rows = rows[balanced_sample(training.labels[rows], MAX_REFERENCES, learning.seed)]
    features = take_rows(training.descriptors.features, rows)
    labels, groups = training.labels[rows], training.groups[rows]
    scaling = Scaling.fit(features)
    wanted = ridge.targets(labels, training.classes)

    among, fits = dict(kernels(features, scaling, learning)), {}
    for view, kernel in among.items():
        solution = Solution.of(kernel, wanted)
        fits[view] = Regression(solution.coefficients, solution.held_out(groups))
    view = orientation.choose({v: each.scores.argmax(axis=1) for v, each in fits.items()}, labels)
    mixed = mixing.improved(among[view], fits[view], labels, groups)
    coefficients, scores = mixed or fits[view]
    nearest = among[view].max(axis=1, where=groups[:, None] != groups, initial=0)
    known = np.isin(np.arange(training.classes), training.labels[training.rows])
    tested = np.flatnonzero(testable(labels, groups))
    evidence = _as_evidence(scores, nearest, known).take(tested)
    return CombinedModel(
        calibration=Calibration.usual(_USUAL_SHARPNESS).fitted(evidence, labels[tested]),
        view=view,
        chosen=learning.orientation is Orientation.AUTO,
        mixed=mixed is not None,
        use_size=learning.use_size,
        gamma=ridge.GAMMA,
        scaling=scaling,
        references=features,
        coefficients=coefficients,
        known=known,
        shapes=len(training.rows),
    )


def _blocks(training: Training) -> list[Array]:
    if len(training.rows) <= MAX_REFERENCES:
        return []
    rows = np.setdiff1d(training.rows, _calibration_rows(training))
    return np.array_split(rows, math.ceil(len(rows) / BLOCK_SHAPES))


def _is_large(workload: Workload) -> bool:
    return workload.shapes > MAX_REFERENCES


ANCHOR = TrainingStep(
    "anchor", "fitting a sample of a large set", CombinedModel, _anchor, units=_is_large
)
ACCUMULATE = TrainingStep(
    "accumulate",
    "adding the rest of the set",
    NormalEquations,
    lambda fit, rows: fit.result(ANCHOR).sums(fit.training, rows),
    _blocks,
    lambda workload: _is_large(workload) * math.ceil(workload.shapes / BLOCK_SHAPES),
)
CombinedModel.steps = ANCHOR, ACCUMULATE


def _as_evidence(scores: Array, nearest: Array, known: Array) -> Evidence:
    """A shape is typical where one class claims it, and a known shape lies near it."""
    scores = np.where(known, scores, -np.inf)
    return Evidence(scores, scores.max(axis=1) + _NEARNESS_WEIGHT * nearest)


def kernels(
    features: Array, scaling: Scaling, learning: Learning
) -> Iterator[tuple[Orientation, Array]]:
    """The kernel among the shapes under each view. The views share their parts' distances."""
    parts = {}
    for view in orientation.candidates(learning):
        weights = views.weights(view, learning.use_size)
        for part in weights:
            if part not in parts:
                points = scaling.apply(features, {part: 1.0})
                parts[part] = squared_distances(points, points)
        yield view, ridge.gaussian(reduce(add, (w * parts[part] for part, w in weights.items())))


def _calibration_rows(training: Training) -> Array:
    """Whole groups, up to a tenth of the shapes, none of which holds its class's first shape."""
    groups, labels = training.groups[training.rows], training.labels[training.rows]
    names, sizes = np.unique(groups, return_counts=True)
    free = np.flatnonzero(~np.isin(names, groups[np.unique(labels, return_index=True)[1]]))
    free = np.random.default_rng(training.learning.seed).permutation(free)
    taken = free[np.cumsum(sizes[free]) <= min(_CALIBRATION_SHAPES, len(groups) // 10)]
    return np.asarray(training.rows[np.isin(groups, names[taken])])
