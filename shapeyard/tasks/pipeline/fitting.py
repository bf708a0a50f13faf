"""The stages that spread each classifier's training steps over units."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cache, partial
from itertools import count, zip_longest
from typing import Any

from shapeyard.learning.classifier import Classifier
from shapeyard.learning.methods import classifier_type
from shapeyard.learning.training import Fit, TrainingStep, Workload
from shapeyard.storage.records import read_record, write_record
from shapeyard.tasks.job import Job
from shapeyard.tasks.pipeline.files import load, save
from shapeyard.tasks.pipeline.rounds import training_of
from shapeyard.tasks.pipeline.work import Phases, Work
from shapeyard.tasks.plan import Request, SetSize, Unit

#: A round past every other holds nothing out.
_ALL_SHAPES = sys.maxsize


def phases(request: Request, size: SetSize, fits: int) -> Phases:
    """List the stages that train each method ``fits`` times. The last one assembles them."""
    workload = Workload(size.labelled, size.classes, max(fits, 1))
    by_method = [
        [_step_stage(method, step, fits, workload) for step in classifier_type(method).steps]
        for method in request.methods
    ]
    trains = [partial(_train, method, fit) for fit in range(fits) for method in request.methods]
    return [
        *([stage for stage in phase if stage] for phase in zip_longest(*by_method)),
        [Work.of("train", "fitting each method in each round", trains)],
    ]


def trained(job: Job, method: str, fit: int) -> Classifier:
    methods = job.plan.request.methods
    unit = Unit("train", fit * len(methods) + methods.index(method))
    return load(job, unit, classifier_type(method))


@contextmanager
def fit_of(job: Job, method: str, fit: int) -> Iterator[Fit]:
    """Give one fit of a method, which finds in the store what earlier units have computed."""

    def stored(step: TrainingStep[Any], places: Iterable[int] | None) -> Iterator[Any] | None:
        units = job.plan.units(_stage_name(method, step))
        if not step.is_shared:
            each = len(units) * len(job.plan.request.methods) // len(job.plan.units("train"))
            units = units[fit * each : (fit + 1) * each]
        return _pieces(job, units, step.result, places or count()) if units else None

    with training_of(job, fit) as training:
        yield Fit(training, stored)


def _stage_name(method: str, step: TrainingStep[Any]) -> str:
    return f"{method}-{step.name}"


def _step_stage(method: str, step: TrainingStep[Any], fits: int, workload: Workload) -> Work:
    shares = step.units(workload)
    units = [
        partial(_compute_pieces, method, step, fit, slice(share, None, shares))
        for fit in ([_ALL_SHAPES] if step.is_shared and fits else range(fits))
        for share in range(shares)
    ]
    return Work.of(_stage_name(method, step), step.purpose, units)


def _compute_pieces(
    method: str, step: TrainingStep[Any], number: int, share: slice, job: Job, unit: Unit
) -> None:
    with fit_of(job, method, number) as fit, job.writing(unit) as file:
        for place, piece in list(enumerate(step.pieces(fit.training)))[share]:
            write_record(file.create_group(str(place)), step.compute(fit, piece))


def _pieces(job: Job, units: list[Unit], kind: type[Any], places: Iterable[int]) -> Iterator[Any]:
    """Read the pieces at these places, as far as there are any. They were dealt out in turn."""
    with ExitStack() as stack:
        opened = cache(lambda unit: stack.enter_context(job.reading(unit)))
        for place in places:
            if (group := opened(units[place % len(units)]).get(str(place))) is None:
                return
            yield read_record(group, kind)


def _train(method: str, number: int, job: Job, unit: Unit) -> None:
    with fit_of(job, method, number) as fit:
        save(job, unit, classifier_type(method).assemble(fit))
