"""The stage that measures, for the report, what merging prototypes further costs in errors."""

import math
from dataclasses import replace
from functools import partial

import numpy as np

from shapeyard.learning.methods import classifier_type
from shapeyard.learning.prototypes.classifier import PrototypeModel
from shapeyard.learning.prototypes.merging import MATCH, at_compressions
from shapeyard.learning.sampling import balanced_sample
from shapeyard.report.results import Sweep
from shapeyard.tasks.job import Job
from shapeyard.tasks.pipeline.files import save
from shapeyard.tasks.pipeline.fitting import fit_of
from shapeyard.tasks.pipeline.rounds import rounds_of
from shapeyard.tasks.pipeline.work import Work
from shapeyard.tasks.plan import Request, Unit

_COMPRESSIONS = (0, 0.5, 0.75, 0.9, 0.95, 0.98)
_MAX_CLASSES = 100
_MAX_TRAINED = 1500
_MAX_TESTED = 600
_TESTED_IN_ALL = 500


def stage(request: Request, rounds: int, tested: int) -> Work:
    """Use as few of the rounds, which test about ``tested`` shapes each, as give a steady curve."""
    merging = [each for each in request.methods if classifier_type(each) is PrototypeModel]
    count = min(rounds, math.ceil(_TESTED_IN_ALL / tested))
    units = [partial(_compress, method) for method in merging] * count
    return Work.of("compress", "error against compression", units)


def _compress(method: str, job: Job, unit: Unit) -> None:
    """Merge one round's training shapes ever further, and label its held-out shapes each time."""
    held = rounds_of(job).tested(unit.number)
    with fit_of(job, method, unit.number) as fit:
        training = fit.training
        labels, seed = training.labels, training.learning.seed
        classes = np.random.default_rng(seed).permutation(training.classes)[:_MAX_CLASSES]
        rows, tested = (each[np.isin(labels[each], classes)] for each in (training.rows, held))
        rows = rows[balanced_sample(labels[rows], _MAX_TRAINED, seed)]
        tested = tested[balanced_sample(np.zeros_like(tested), _MAX_TESTED, seed)]
        kept, wrong = [], []
        if len(rows) and len(tested):
            codes, matching = training.descriptors.chain_codes.take(tested), fit.result(MATCH)
            for model in at_compressions(replace(training, rows=rows), matching, _COMPRESSIONS):
                kept.append(len(model.prototypes))
                wrong.append(np.sum(model.nearest_class(codes) != labels[tested]))
        sampled = len(rows) < len(training.rows) or len(tested) < len(held)
    sweep = Sweep(np.array(kept), np.array(wrong), len(rows), len(tested), len(classes), sampled)
    save(job, unit, sweep)
