"""The stage that classifies held-out shapes, to measure accuracy."""

import math
from dataclasses import dataclass
from functools import partial

import numpy as np

from shapeyard.learning.answers import Trial
from shapeyard.learning.methods import classifier_type
from shapeyard.tasks.job import Job
from shapeyard.tasks.pipeline.files import save
from shapeyard.tasks.pipeline.fitting import trained
from shapeyard.tasks.pipeline.rounds import rounds_of, training_of
from shapeyard.tasks.pipeline.work import Compute, Work
from shapeyard.tasks.plan import Request, Unit

_MOST_LEAVE_OUT_UNITS = 32
_PURPOSE = "labelling the held-out shapes"


@dataclass(frozen=True, eq=False)
class Evaluated:
    method: str
    #: None where the unit's share of the shapes was empty.
    trial: Trial | None


def stage(request: Request, rounds: int, tested: int, *, with_baseline: bool) -> Work:
    """Return the stage that tests each round's classifiers on about ``tested`` shapes."""
    blocks = {m: math.ceil(tested / classifier_type(m).tested_a_unit) for m in request.methods}
    units = [
        partial(_test, method, round_, block, blocks[method], with_baseline)
        for round_ in range(rounds)
        for method in request.methods
        for block in range(blocks[method])
    ]
    return Work.of("evaluate", _PURPOSE, units)


def leave_one_out_stage(request: Request, tested: int) -> Work:
    units: list[Compute] = []
    for method in request.methods:
        blocks = math.ceil(tested / classifier_type(method).left_out_a_unit)
        blocks = min(blocks, _MOST_LEAVE_OUT_UNITS)
        units += (partial(_leave_out, method, block, blocks) for block in range(blocks))
    return Work.of("evaluate", _PURPOSE, units)


def _test(
    method: str, round_: int, block: int, blocks: int, with_baseline: bool, job: Job, unit: Unit
) -> None:
    rows, trial = np.array_split(rounds_of(job).tested(round_), blocks)[block], None
    if len(rows):
        with training_of(job, round_) as training:
            trial = trained(job, method, round_).test(training, rows, with_baseline=with_baseline)
    save(job, unit, Evaluated(method, trial))


def _leave_out(method: str, block: int, blocks: int, job: Job, unit: Unit) -> None:
    rounds, trial = rounds_of(job), None
    rows = rounds.tested(0)
    own_groups = np.array_split(np.unique(rounds.groups[rows]), blocks)[block]
    if len(own_groups):
        with training_of(job, len(rounds.held)) as everything:
            rows = rows[np.isin(rounds.groups[rows], own_groups)]
            trial = classifier_type(method).leave_one_out(everything, rows)
    save(job, unit, Evaluated(method, trial))
