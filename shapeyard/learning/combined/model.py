"""The combined classifier: its training steps, and how its regressions answer together."""

import math
from dataclasses import dataclass, fields, replace
from functools import reduce
from operator import add
from typing import Self

import numpy as np

from shapeyard import texts
from shapeyard.learning.answers import Predictions, Trial
from shapeyard.learning.classifier import Classifier
from shapeyard.learning.combined import damage, mixing, ridge
from shapeyard.learning.combined.anchoring import anchored
from shapeyard.learning.combined.damage import DamagedCopies
from shapeyard.learning.combined.experts import DamageExperts
from shapeyard.learning.combined.narrowing import narrowed
from shapeyard.learning.combined.regression import BATCH, KernelRegression
from shapeyard.learning.combined.ridge import MAX_REFERENCES, NormalEquations, Solution
from shapeyard.learning.combined.views import Scaling
from shapeyard.learning.confidence import Evidence, surprises
from shapeyard.learning.descriptors import Descriptor, Descriptors
from shapeyard.learning.sampling import balanced_sample
from shapeyard.learning.training import Fit, Training, TrainingStep, Workload, stored_in
from shapeyard.parameters import Orientation
from shapeyard.ragged import Array

_CALIBRATION_SHAPES = 1000
_WEAKER_RIDGE = 8
#: Each block's normal equations are a matrix of references by references.
BLOCK_SHAPES = 10_000
_LEAVE_OUT_FOLDS = 5
_LEFT_OUT = (
    "All but the regression on whole shapes was fitted without the fifth of the set that holds "
    "the tested shape."
)


def _anchor(fit: Fit, _: None) -> KernelRegression:
    training, rows = fit.training, fit.training.rows
    if len(rows) <= MAX_REFERENCES:
        return anchored(training, rows)
    rows = np.setdiff1d(rows, _calibration_rows(training))
    rows = rows[balanced_sample(training.labels[rows], MAX_REFERENCES, training.learning.seed)]
    return narrowed(anchored(training, rows), training, np.setdiff1d(training.rows, rows))


def _blocks(training: Training) -> list[Array]:
    if len(training.rows) <= MAX_REFERENCES:
        return []
    rows = np.setdiff1d(training.rows, _calibration_rows(training))
    return np.array_split(rows, math.ceil(len(rows) / BLOCK_SHAPES))


def _is_large(workload: Workload) -> bool:
    return workload.shapes > MAX_REFERENCES


DAMAGE = TrainingStep(
    "damage",
    "describing damaged copies of the shapes",
    DamagedCopies,
    lambda fit, order: damage.damaged_copies(fit.training, order),
    damage.orders,
    lambda workload: min(math.ceil(workload.shapes / 64), 24),
    is_shared=True,
)
ANCHOR = TrainingStep(
    "anchor", "fitting a sample of a large set", KernelRegression, _anchor, units=_is_large
)
ACCUMULATE = TrainingStep(
    "accumulate",
    "adding the rest of the set",
    NormalEquations,
    lambda fit, rows: fit.result(ANCHOR).sums(fit.training, rows),
    _blocks,
    lambda workload: _is_large(workload) * math.ceil(workload.shapes / BLOCK_SHAPES),
)


@dataclass(frozen=True, eq=False)
class CombinedModel(KernelRegression, Classifier):
    description = "margin, thickness and layout together"
    needs = frozenset({Descriptor.FEATURES})
    reads_columns = True
    version = 3
    steps = DAMAGE, ANCHOR, ACCUMULATE
    tested_a_unit, left_out_a_unit = BATCH, 1_000_000

    experts: DamageExperts | None

    @classmethod
    def assemble(cls, fit: Fit) -> Self:
        training = fit.training
        # A pool may make the copies meanwhile, and BLAS's own threads would only be in its way.
        with ridge.one_thread():
            damaged, whole = fit.results(DAMAGE), fit.result(ANCHOR)
            copies = DamagedCopies.concatenate([some.of_rows(training.rows) for some in damaged])
        if len(training.rows) > MAX_REFERENCES:
            whole = _on_all_shapes(whole, training, reduce(add, fit.results(ACCUMULATE)))
        state = {field.name: getattr(whole, field.name) for field in fields(KernelRegression)}
        return cls(**state, experts=DamageExperts.fit(training, whole, copies))

    def evidence(self, shapes: Descriptors) -> Evidence:
        count = len(shapes.features)
        if not count:
            return Evidence(np.empty((0, len(self.known))), np.empty(0))
        batches = np.array_split(np.arange(count), math.ceil(count / BATCH))
        return Evidence.concatenate([self._blended(self.inputs(shapes, each)) for each in batches])

    def looks_broken(self, shapes: Descriptors) -> Array:
        if self.experts is None:
            return super().looks_broken(shapes)
        inputs = self.inputs(shapes, np.arange(len(shapes)))
        return self.experts.looks_broken(self.evidence_of(inputs), inputs, self.calibration)

    @classmethod
    def leave_one_out(cls, training: Training, rows: Array) -> Trial:
        """Leave each group out of the regression on whole shapes, in closed form."""
        copies, trials = list(Fit(training).results(DAMAGE)), []
        for fold in mixing.folds(training.labels[rows], training.groups[rows], _LEAVE_OUT_FOLDS):
            tested = rows[fold]
            model = cls.assemble(Fit(training.without(tested), stored_in({DAMAGE: copies})))
            model = replace(model, known=np.ones_like(model.known))
            inputs = model.inputs(training.descriptors, tested)
            evidence = model._blended(inputs, _left_out(model, training, tested))
            notes = texts.encode([*model.notes, _LEFT_OUT])
            trials.append(Trial(Predictions(tested, model.answers_from(evidence)), notes))
        return Trial.concatenate(trials)

    @classmethod
    def warm_up(cls, training: Training) -> None:
        Scaling.fit(training.descriptors.features)
        damage.damaged_copies(training, *damage.orders(training))

    @property
    def orientation(self) -> Orientation:
        return self.view

    @property
    def notes(self) -> list[str]:
        return texts.decode(self.findings)

    def _blended(self, inputs: Array, held_out: Array | None = None) -> Evidence:
        evidence = self.evidence_of(inputs, held_out)
        return (
            self.experts.blended(evidence, inputs, self.calibration) if self.experts else evidence
        )


def _on_all_shapes(
    anchor: KernelRegression, training: Training, sums: NormalEquations
) -> KernelRegression:
    """Fit a large set through the references. A few shapes join once they have calibrated it."""
    among, late = anchor.kernel(anchor.references), _calibration_rows(training)

    def solved(sums: NormalEquations, rows: Array, stiffness: float) -> KernelRegression:
        if anchor.mixed:
            coefficients = mixing.through_references(sums, among, training.labels[rows])
        else:
            coefficients = sums.solve(among, sums.responses, stiffness)
        return replace(anchor, coefficients=coefficients, ridge=stiffness)

    calibration, stiffness = anchor.calibration, anchor.ridge
    if len(late):
        early, inputs = np.setdiff1d(training.rows, late), anchor.inputs(training.descriptors, late)
        # The references smooth the fit by themselves, so a weaker ridge may do better.
        choices = [stiffness] if anchor.mixed else [stiffness, stiffness / _WEAKER_RIDGE]
        distances = anchor.distances(inputs)
        tried = {each: solved(sums, early, each).evidence_at(inputs, distances) for each in choices}
        labels = training.labels[late]
        stiffness = min(tried, key=lambda each: surprises(tried[each].scores, labels).sum())
        calibration = calibration.fitted(tried[stiffness], labels)
        sums += anchor.sums(training, late)
    note = f"Fitted on all shapes, through {len(anchor.references):,} references."
    return replace(solved(sums, training.rows, stiffness), calibration=calibration).noting(note)


def _left_out(model: KernelRegression, training: Training, rows: Array) -> Array:
    """Return the scores of ``rows`` under a regression on all shapes but their own group."""
    labels, groups = training.labels[rows], training.groups[rows]
    if len(training.rows) <= MAX_REFERENCES:
        model = replace(model, references=model.inputs(training.descriptors, training.rows))
    sums, among = model.sums(training, training.rows), model.kernel(model.references)
    inverse = sums.solve(among, np.eye(len(among)), model.ridge)
    coefficients = inverse @ sums.responses
    kernel = model.kernel(model.inputs(training.descriptors, rows))
    wanted = ridge.targets(labels, training.classes)
    residuals = wanted - kernel @ coefficients
    slack = np.eye(len(rows)) - kernel @ inverse @ kernel.T
    scores = Solution(slack, residuals, wanted).held_out(groups)
    if model.mixed:
        errors = mixing.Errors.of_sums(sums, coefficients, training.labels[training.rows])
        scores @= errors.without(labels, residuals, slack).mixing()
    return scores


def _calibration_rows(training: Training) -> Array:
    """Pick whole groups, up to a tenth of the shapes, but none with its class's first shape."""
    groups, labels = training.groups[training.rows], training.labels[training.rows]
    names, sizes = np.unique(groups, return_counts=True)
    free = np.flatnonzero(~np.isin(names, groups[np.unique(labels, return_index=True)[1]]))
    free = np.random.default_rng(training.learning.seed).permutation(free)
    taken = free[np.cumsum(sizes[free]) <= min(_CALIBRATION_SHAPES, len(groups) // 10)]
    return np.asarray(training.rows[np.isin(groups, names[taken])])
