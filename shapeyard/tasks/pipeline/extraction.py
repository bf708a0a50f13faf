"""The stages that work on each batch of shapes, and gather the batches into `shapes.h5`."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace

import numpy as np

from shapeyard import texts
from shapeyard.errors import DatasetError, UnusableShapeError
from shapeyard.inference.describing import extract_payload
from shapeyard.learning.descriptors import Descriptors
from shapeyard.ragged import Array, take_rows
from shapeyard.storage.records import write_record
from shapeyard.storage.shapes import write_shapes
from shapeyard.tasks.job import Job
from shapeyard.tasks.pipeline.files import CATALOGUE, load
from shapeyard.tasks.pipeline.labelling import write_answers
from shapeyard.tasks.pipeline.prepare import Batch, Catalogue
from shapeyard.tasks.plan import Unit

#: Entered with a shape's position while that shape is in hand.
Watch = Callable[[int], AbstractContextManager[None]]


@dataclass(frozen=True, eq=False)
class Outcomes:
    """The positions, in the catalogue, of the shapes that were described and of the others."""

    described: Array
    failed: Array
    causes: Array


@dataclass(frozen=True, eq=False)
class Shard:
    outcomes: Outcomes
    descriptors: Descriptors


def extract_batch(job: Job, unit: Unit, watch: Watch) -> None:
    extraction, methods = job.plan.request.extraction, job.plan.request.methods
    batch = load(job, Unit("input", unit.number), Batch)
    shapes, causes = {}, {}
    for position, payload in enumerate(batch.payloads, start=batch.first):
        try:
            with watch(position):
                shape = extract_payload(payload.tobytes(), job.plan.decoding, extraction, methods)
            shapes[position] = shape
        except UnusableShapeError as error:
            causes[position] = str(error)
    job.report_skipped(unit, len(causes))
    outcomes = Outcomes(
        np.array(list(shapes), np.int64),
        np.array(list(causes), np.int64),
        texts.encode(causes.values()),
    )
    table = Descriptors.of(list(shapes.values()), extraction, methods)
    with job.writing(unit) as file:
        if job.plan.request.model:
            # Labelled at once, so that the features, most of a shard's size, never reach the disk.
            write_answers(job, file, outcomes.described, table)
            table = replace(table, features=table.features[:, :0])
        write_record(file, Shard(outcomes, table))


def label_batch(job: Job, unit: Unit) -> None:
    """Label a shard's unlabelled shapes with the model that the job has trained."""
    shard = load(job, Unit("extract", unit.number), Shard)
    positions = shard.outcomes.described
    with job.reading(CATALOGUE) as file:
        wanted = np.flatnonzero(take_rows(file["names/label"], positions) == b"")
    with job.writing(unit) as file:
        write_answers(job, file, positions[wanted], shard.descriptors.take(wanted))


def all_outcomes(job: Job) -> Outcomes:
    parts = [vars(load(job, unit, Outcomes, "outcomes")) for unit in job.plan.units("extract")]
    return Outcomes(**{name: np.concatenate([part[name] for part in parts]) for name in parts[0]})


def gather(job: Job, unit: Unit) -> None:
    names, outcomes = load(job, CATALOGUE, Catalogue).names, all_outcomes(job)
    if not len(outcomes.described):
        raise DatasetError(
            f"none of the {len(names):,} shapes can be used; "
            f"{names.source[0].decode()}: {outcomes.causes[0].decode()}"
        )
    parts = (load(job, shard, Descriptors, "descriptors") for shard in job.plan.units("extract"))
    with job.writing(unit) as file:
        write_shapes(file, job.plan.request.extraction, names.take(outcomes.described), parts)
