"""Labelling shapes that came without a label, and reading those answers back."""

from collections.abc import Iterator

import h5py
import numpy as np

from shapeyard.learning.answers import Predictions
from shapeyard.learning.descriptors import Descriptors
from shapeyard.ragged import Array
from shapeyard.storage.records import read_record, write_record
from shapeyard.tasks.job import Job
from shapeyard.tasks.pipeline.extraction import Shard
from shapeyard.tasks.pipeline.files import load, read_job_model
from shapeyard.tasks.pipeline.work import Work
from shapeyard.tasks.plan import Unit


def stage(batches: int) -> Work:
    return Work.of("label", "labelling new shapes", [_label_shard] * batches)


def write_answers(job: Job, file: h5py.File, shapes: Descriptors, rows: Array) -> None:
    """Write each method's answers for these rows of a shard's shapes."""
    group = file.create_group("answers")
    group.attrs["shapes"] = len(shapes)
    wanted = shapes.take(rows) if len(rows) < len(shapes) else shapes
    for method in job.plan.request.methods if len(rows) else ():
        answers = read_job_model(job).classifiers[method].answer(wanted)
        write_record(group.create_group(method), Predictions(rows, answers))


def read_answers(job: Job, stage: str) -> Iterator[tuple[str, Predictions]]:
    """Yield what the units of a stage wrote with `write_answers`, by the rows of `shapes.h5`."""
    first = 0
    for unit in job.plan.units(stage):
        with job.reading(unit) as file:
            for method, group in file["answers"].items():
                found = read_record(group, Predictions)
                yield method, Predictions(first + found.rows, found.answers)
            first += int(file["answers"].attrs["shapes"])


def _label_shard(job: Job, unit: Unit) -> None:
    shard = load(job, Unit("extract", unit.number), Shard)
    with job.writing(unit) as file:
        write_answers(job, file, shard.descriptors, np.flatnonzero(shard.names.label == b""))
