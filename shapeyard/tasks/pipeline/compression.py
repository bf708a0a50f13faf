"""The stage that measures, for the report, what merging prototypes further costs in errors."""

from dataclasses import replace

import numpy as np

from shapeyard.learning.methods import answer
from shapeyard.learning.prototypes.records import Matching
from shapeyard.learning.prototypes.training import at_compressions
from shapeyard.learning.sampling import balanced_sample
from shapeyard.report.results import Sweep
from shapeyard.tasks.job import Job
from shapeyard.tasks.pipeline.files import load, save
from shapeyard.tasks.pipeline.rounds import ROUNDS, Rounds, training_of
from shapeyard.tasks.plan import Unit

_COMPRESSIONS = (0, 0.5, 0.75, 0.9, 0.95, 0.98)
_MAX_CLASSES = 100
_MAX_TRAINED = 1500
_MAX_TESTED = 600


def compress(job: Job, unit: Unit) -> None:
    """Merge one round's training shapes ever further, and label its held-out shapes each time."""
    held = load(job, ROUNDS, Rounds).tested(unit.number)
    with training_of(job, unit.number) as training:
        labels, seed = training.labels, training.learning.seed
        classes = np.random.default_rng(seed).permutation(training.classes)[:_MAX_CLASSES]
        rows, tested = (each[np.isin(labels[each], classes)] for each in (training.rows, held))
        rows = rows[balanced_sample(labels[rows], _MAX_TRAINED, seed)]
        tested = tested[balanced_sample(np.zeros_like(tested), _MAX_TESTED, seed)]
        kept, wrong = [], []
        if len(rows) and len(tested):
            shapes = training.descriptors.take(tested)
            matching = load(job, Unit("match", unit.number), Matching)
            for model in at_compressions(replace(training, rows=rows), matching, _COMPRESSIONS):
                kept.append(len(model.prototypes))
                wrong.append(np.sum(answer(model, shapes).labels[:, 0] != labels[tested]))
        sampled = len(rows) < len(training.rows) or len(tested) < len(held)
    sweep = Sweep(np.array(kept), np.array(wrong), len(rows), len(tested), len(classes), sampled)
    save(job, unit, sweep)
