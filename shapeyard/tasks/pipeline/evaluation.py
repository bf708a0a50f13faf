"""The stage that classifies held-out shapes, to measure accuracy."""

from dataclasses import dataclass

import numpy as np

from shapeyard import texts
from shapeyard.learning.combined import leave_one_out
from shapeyard.learning.descriptors import Training
from shapeyard.learning.methods import Answers, Classifier, Predictions, answer
from shapeyard.learning.prototypes import training as prototypes
from shapeyard.learning.prototypes.model import PrototypeModel
from shapeyard.learning.skeleton_paths import SkeletonPathModel
from shapeyard.parameters import Method
from shapeyard.ragged import Array
from shapeyard.tasks.job import Job
from shapeyard.tasks.pipeline.files import load, save
from shapeyard.tasks.pipeline.rounds import ROUNDS, Rounds, training_of
from shapeyard.tasks.pipeline.training import trained
from shapeyard.tasks.plan import Plan, Unit


@dataclass(frozen=True, eq=False)
class Trial:
    """One method's answers for a block of one round's test shapes."""

    predictions: Predictions | None = None
    notes: Array | None = None
    #: For prototypes: their compression, and the nearest unmerged contour's class for each shape.
    compression: float | None = None
    uncompressed: Array | None = None


def place(plan: Plan, unit: Unit) -> tuple[int, Method, int, int]:
    """An evaluation unit's round, method and block, and the number of blocks."""
    methods = plan.request.methods
    blocks = len(plan.units("evaluate")) // (plan.rounds * len(methods))
    fit, block = divmod(unit.number, blocks)
    return fit // len(methods), methods[fit % len(methods)], block, blocks


def evaluate(job: Job, unit: Unit) -> None:
    request = job.plan.request
    round_, method, block, blocks = place(job.plan, unit)
    rows = np.array_split(load(job, ROUNDS, Rounds).tested(round_), blocks)[block]
    if not len(rows):
        trial = Trial()
    elif request.leaves_out_single_shapes:
        with training_of(job, job.plan.rounds) as training:
            trial = _each_left_out(method, training, rows)
    else:
        with training_of(job, round_) as training:
            classifier = trained(job, round_, method)
            trial = _held_out(classifier, training, rows, baseline=request.kind == "evaluate")
    save(job, unit, trial)


def _held_out(classifier: Classifier, training: Training, rows: Array, baseline: bool) -> Trial:
    shapes = training.descriptors.take(rows)
    predictions, notes = Predictions(rows, answer(classifier, shapes)), classifier.notes
    if not isinstance(classifier, PrototypeModel):
        return Trial(predictions, texts.encode(notes))
    uncompressed = None
    if baseline:
        unmerged = prototypes.unmerged(training)
        uncompressed, notes = answer(unmerged, shapes).labels[:, 0], notes + unmerged.notes
    return Trial(predictions, texts.encode(notes), classifier.compression, uncompressed)


def _each_left_out(method: Method, training: Training, rows: Array) -> Trial:
    if method is Method.COMBINED:
        probabilities, notes = leave_one_out.probabilities(training, rows)
        return Trial(Predictions(rows, Answers.of(probabilities)), texts.encode(notes))
    if method is Method.SKELETON_PATHS:
        model = SkeletonPathModel.fit(training)
        probabilities = model.probabilities(training.descriptors.take(rows), without=rows)
        return Trial(Predictions(rows, Answers.of(probabilities)), texts.encode(model.notes))
    models = prototypes.each_left_out(training, rows)
    trials = [
        vars(_held_out(model, rest, row, baseline=True))
        for row, (rest, model) in zip(rows[:, None], models, strict=True)
    ]
    return Trial(
        Predictions.concatenate([trial["predictions"] for trial in trials]),
        np.concatenate([trial["notes"] for trial in trials]),
        float(np.mean([trial["compression"] for trial in trials])),
        np.concatenate([trial["uncompressed"] for trial in trials]),
    )
