"""Labelling the shapes that a model did not learn from, and reading those answers back."""

from collections import defaultdict
from collections.abc import Iterator

import h5py
import numpy as np

from shapeyard.learning.answers import Predictions
from shapeyard.learning.descriptors import UNLABELLED, Descriptors
from shapeyard.ragged import Array
from shapeyard.storage.predictions import SUGGESTIONS
from shapeyard.storage.records import read_record, write_record
from shapeyard.tasks.job import Job
from shapeyard.tasks.pipeline.files import read_job_model
from shapeyard.tasks.pipeline.rounds import rounds_of
from shapeyard.tasks.pipeline.table import descriptors_of
from shapeyard.tasks.pipeline.work import Work
from shapeyard.tasks.plan import SetSize, Unit

STAGE = "label"
_LEAST_UNITS = 8
_SHAPES_A_UNIT = 2000


def stage(size: SetSize) -> Work:
    """Return the stage that labels those shapes of a training job that it did not learn from."""
    others = max(size.shapes - size.labelled, 0)
    units = min(size.batches, _LEAST_UNITS + others // _SHAPES_A_UNIT, others)
    return Work.of(STAGE, "labelling new shapes", [_label_share] * units)


def write_answers(job: Job, file: h5py.File, shapes: Descriptors, rows: Array, span: int) -> None:
    """Write each method's answers for ``shapes``.

    They are these ``rows`` of the next ``span`` rows of `shapes.h5`, after the previous unit's.
    """
    group = file.create_group("answers")
    group.attrs["span"] = span
    for method in job.plan.request.methods if len(rows) else ():
        answers = read_job_model(job).classifiers[method].answer(shapes, SUGGESTIONS)
        write_record(group.create_group(method), Predictions(rows, answers))


def read_answers(job: Job, stage: str) -> Iterator[tuple[str, Predictions]]:
    """Yield what the units of a stage wrote with `write_answers`, by the rows of `shapes.h5`."""
    first = 0
    for unit in job.plan.units(stage):
        with job.reading(unit) as file:
            for method, group in file["answers"].items():
                found = read_record(group, Predictions)
                yield method, Predictions(first + found.rows, found.answers)
            first += int(file["answers"].attrs["span"])


def join_answers(job: Job, file: h5py.File, stage: str) -> None:
    """Write all that the units of a stage answered, as one unit would have."""
    by_method, group = defaultdict(list), file.create_group("answers")
    group.attrs["span"] = 0  # No unit follows.
    for method, found in read_answers(job, stage):
        by_method[method].append(found)
    for method, parts in by_method.items():
        write_record(group.create_group(method), Predictions.concatenate(parts))


def _label_share(job: Job, unit: Unit) -> None:
    others = np.flatnonzero(rounds_of(job).labels == UNLABELLED)
    shares = np.array_split(others, len(job.plan.units(STAGE)))
    rows = shares[unit.number]
    first = max((share[-1] + 1 for share in shares[: unit.number] if len(share)), default=0)
    span = rows[-1] + 1 - first if len(rows) else 0
    with descriptors_of(job) as shapes, job.writing(unit) as file:
        write_answers(job, file, shapes.take(rows), rows - first, span)
