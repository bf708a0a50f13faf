"""The exact regression on a bounded sample, which settles the view, the weights and the mixing."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from shapeyard import texts
from shapeyard.learning import orientation
from shapeyard.learning.combined import mixing, pose, ridge, views, weighting
from shapeyard.learning.combined.columns import ColumnEncoding
from shapeyard.learning.combined.contributions import with_useful_columns
from shapeyard.learning.combined.mixing import Regression
from shapeyard.learning.combined.pose import PoseHint
from shapeyard.learning.combined.regression import KernelRegression, as_evidence
from shapeyard.learning.combined.ridge import GAMMA, RIDGE, Solution
from shapeyard.learning.combined.turned import TurnedShapes
from shapeyard.learning.combined.views import Scaling
from shapeyard.learning.combined.weighting import Objective, Weighting
from shapeyard.learning.confidence import Calibration
from shapeyard.learning.features.vector import BLOCKS, RESOLUTION_COLUMN, Aspect
from shapeyard.learning.grouping import testable
from shapeyard.learning.neighbours import squared_distances
from shapeyard.learning.training import Training
from shapeyard.parameters import Learning, Orientation
from shapeyard.ragged import Array, take_rows

_USUAL_SHARPNESS = 10.0
_NEARNESS_WEIGHT = 3.0
#: Where no shape can be held out.
_ASSUMED_ACCURACY = 0.7
#: The blocks that can see the pixel staircase, and so tell one resolution from another.
_FINE_BLOCKS = ("margin", "margin_place", "rhythm")
#: Sizes in pixels follow the classes where their logarithms' means spread by more than this.
_SIZE_SPREAD = 0.2
_COLUMN_WEIGHT, _COLUMN_FIRMNESS = 0.1, 0.2
_EITHER_WAY = (
    "Orientation cannot be cross-validated with one example a class: each shape is compared as it "
    "stands, unless it looks turned."
)
_FALLS_BACK = "A shape that lies as no training shape does is compared without orientation."
_UNCALIBRATED = (
    "No class has two unrelated shapes, so the confidence is not calibrated, and no shape is "
    "flagged as unfamiliar."
)


@dataclass(frozen=True)
class _Sample:
    inputs: Array
    labels: Array
    groups: Array
    targets: Array
    scaling: Scaling

    def take(self, rows: Array) -> _Sample:
        columns = self.inputs, self.labels, self.groups, self.targets
        inputs, labels, groups, targets = (each[rows] for each in columns)
        return _Sample(inputs, labels, groups, targets, self.scaling)

    def distances(self, weights: Array, rows: Array | slice = slice(None)) -> Array:
        points = self.scaling.apply(self.inputs[rows], weights)
        return squared_distances(points, points)

    def regression(self, kernel: Array, stiffness: float) -> Regression:
        solution = Solution.of(kernel, self.targets, stiffness)
        return Regression(solution.coefficients, solution.held_out(self.groups))

    def nearest_other(self, distances: Array) -> Array:
        apart = self.groups[:, None] != self.groups
        return np.asarray(distances.min(axis=1, where=apart, initial=distances.max()))


def anchored(training: Training, rows: Array) -> KernelRegression:
    """Fit exactly on these rows of the training set."""
    table, learning, labels = training.descriptors, training.learning, training.labels[rows]
    cells, groups = take_rows(table.cells, rows), training.groups[rows]
    columns = ColumnEncoding.fit(learning.columns, cells)
    inputs = columns.beside(take_rows(table.features, rows), cells)
    scaling = Scaling.fit(inputs, [block.length for block in BLOCKS] + columns.lengths)
    sample = _Sample(inputs, labels, groups, ridge.targets(labels, training.classes), scaling)
    tested = np.flatnonzero(testable(labels, groups))

    trial = weighting.sample(labels, groups, learning.seed)
    view, is_open = _view(sample, trial, learning), learning.orientation is Orientation.AUTO
    notes = [_EITHER_WAY if is_open and not len(tested) else orientation.note(view, is_open)]
    (weights, stiffness), shares = _weighting(sample, trial, view, learning)
    blind, posed = map(sample.distances, views.blind_and_posed(weights))
    kernel = ridge.gaussian(blind + posed)
    plain = sample.regression(kernel, stiffness)
    mixed = mixing.improved(kernel, plain, labels, groups)
    coefficients, scores = mixed or plain
    hint = None
    # A large set's regression is fitted on far more shapes than a hint could be.
    is_whole_set = len(rows) == len(training.rows)
    if is_open and view is Orientation.INVARIANT and is_whole_set and len(tested) and not mixed:
        posed_weights = pose.weights_beside(weights)
        seeing = sample.regression(
            kernel * ridge.gaussian(sample.distances(posed_weights)), stiffness
        )
        blended = pose.blend(scores, seeing.scores)
        if pose.helps(scores[tested], blended[tested], labels[tested]):
            hint, scores, notes = PoseHint(posed_weights, seeing.coefficients), blended, [pose.NOTE]
    known = np.isin(np.arange(training.classes), training.labels[training.rows])
    nearest = ridge.gaussian(sample.nearest_other(blind + posed))
    evidence = as_evidence(scores, nearest, known, _NEARNESS_WEIGHT).take(tested)

    right = evidence.scores.argmax(axis=1) == labels[tested]

    turned = None
    if is_open and view is not Orientation.INVARIANT and not mixed:
        fallback, apart = (
            sample.regression(ridge.gaussian(blind), stiffness),
            sample.nearest_other(posed),
        )
        turned = TurnedShapes(fallback.coefficients, float(np.median(apart)))
        if len(tested):
            held_out = evidence.scores, fallback.scores[tested], apart[tested]
            turned = turned.at_no_cost(*held_out, labels[tested])
            notes += [_FALLS_BACK] * (turned is not None)
    notes += [*shares, *[mixing.NOTE] * bool(mixed), *[_UNCALIBRATED] * (not len(tested))]
    return KernelRegression(
        calibration=Calibration.usual(_USUAL_SHARPNESS).fitted(evidence, labels[tested]),
        view=view,
        mixed=mixed is not None,
        columns=columns,
        scaling=scaling,
        gamma=GAMMA,
        weights=weights,
        ridge=mixing.RIDGE if mixed else stiffness,
        references=inputs,
        coefficients=coefficients,
        known=known,
        accuracy=float(right.mean()) if len(tested) else _ASSUMED_ACCURACY,
        nearness_weight=_NEARNESS_WEIGHT,
        turned=turned,
        hint=hint,
        subspaces=None,
        findings=texts.encode(notes),
    )


def _view(sample: _Sample, rows: Array, learning: Learning) -> Orientation:
    """Choose by the held-out answers among these rows."""
    candidates = orientation.candidates(learning)
    if len(candidates) == 1 or not len(rows):
        return candidates[-1]
    sample = sample.take(rows)
    # Within an aspect, all views weigh the blocks alike, so they share its distances.
    padding, parts = (0, len(learning.columns)), []
    for aspect in Aspect:
        own = views.weights(Orientation.UPRIGHT, learning.use_size) * views.of_aspect(aspect)
        if own.any():
            parts.append((own > 0, sample.distances(np.pad(own / own.sum(), padding))))
    answers = {}
    for view in candidates:
        weights = views.weights(view, learning.use_size)
        squares = sum(np.float32(weights[own].sum()) * part for own, part in parts)
        kernel = np.exp(-GAMMA * squares)
        answers[view] = sample.regression(kernel, RIDGE).scores.argmax(axis=1)
    return orientation.choose(answers, sample.labels, can_fall_back=True)


def _weighting(
    sample: _Sample, rows: Array, view: Orientation, learning: Learning
) -> tuple[Weighting, list[str]]:
    """Learn the blocks' weights, and say what the shape and each column contribute."""
    names = learning.columns
    usual = np.r_[views.weights(view, learning.use_size), [_COLUMN_WEIGHT] * len(names)]
    if len(np.unique(sample.labels[rows])) < 2:
        return Weighting(usual, RIDGE), []

    counted, most = np.flatnonzero(usual), np.full(len(usual), np.inf)
    if _resolution_follows_the_classes(sample):
        fine = [number for number, block in enumerate(BLOCKS) if block.name in _FINE_BLOCKS]
        most[fine] = usual[fine]
    distances = np.stack([sample.distances(np.eye(len(usual))[block], rows) for block in counted])
    objective = Objective(distances, sample.labels[rows], sample.groups[rows])
    firmness = np.where(counted < len(BLOCKS), 1, _COLUMN_FIRMNESS)

    def learned(left_out: Collection[int], near: Weighting | None = None) -> Weighting:
        """Learn the weights without the columns of these numbers."""
        unused = np.isin(counted - len(BLOCKS), list(left_out))
        return objective.learned(usual[counted] * ~unused, most[counted], firmness, near)

    found, notes = with_useful_columns(objective, learned, names) if names else (learned(()), [])
    weights = np.zeros(len(usual))
    weights[counted] = found.weights
    return Weighting(weights, found.ridge), notes


def _resolution_follows_the_classes(sample: _Sample) -> bool:
    sizes, members = sample.inputs[:, RESOLUTION_COLUMN].astype(float), np.bincount(sample.labels)
    means = (np.bincount(sample.labels, sizes) / np.maximum(members, 1))[sample.labels]
    chance = (sizes - means).var() * np.count_nonzero(members) / len(sizes)
    return bool(means.var() - chance > _SIZE_SPREAD**2)
