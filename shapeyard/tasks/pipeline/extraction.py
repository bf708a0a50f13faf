"""The stages that describe each batch of shapes, and gather the batches into `shapes.h5`."""

from dataclasses import dataclass

import numpy as np

from shapeyard import texts
from shapeyard.errors import DatasetError, UnusableShapeError
from shapeyard.inference.describing import extract_payload
from shapeyard.learning.descriptors import Descriptor, Descriptors
from shapeyard.learning.methods import needs_of
from shapeyard.storage.names import Names
from shapeyard.storage.shapes import write_shapes
from shapeyard.tasks.job import Job
from shapeyard.tasks.pipeline.files import UNPACKED, load, save
from shapeyard.tasks.pipeline.inputs import Batch, Skips
from shapeyard.tasks.pipeline.work import Watch, WatchedCompute, Work
from shapeyard.tasks.plan import SetSize, Unit

#: What `shapes.h5` holds of every shape, whichever methods are trained.
_ALWAYS = frozenset({Descriptor.MEASURES, Descriptor.SIGNATURES})


@dataclass(frozen=True, eq=False)
class Shard:
    """The shapes that one batch gave, and those of it that could not be used."""

    names: Names
    descriptors: Descriptors
    skipped: Skips


def described(job: Job, unit: Unit, watch: Watch) -> Shard:
    request = job.plan.request
    needs = needs_of(request.methods) | _ALWAYS
    batch = load(job, Unit("input", unit.number), Batch)
    shapes, causes = {}, {}
    for position, payload in enumerate(batch.payloads, start=batch.first):
        try:
            with watch(position):
                content = payload.tobytes()
                shape = extract_payload(content, job.plan.decoding, request.extraction, needs)
            shapes[position] = shape
        except UnusableShapeError as error:
            causes[position] = str(error)
    job.report_skipped(unit, len(causes))
    failed = batch.names.take(np.array(list(causes), int) - batch.first)
    return Shard(
        batch.names.take(np.array(list(shapes), int) - batch.first),
        Descriptors.of(list(shapes.values()), request.extraction, needs),
        Skips(failed.source, failed.item, texts.encode(causes.values())),
    )


def _extract(job: Job, unit: Unit, watch: Watch) -> None:
    save(job, unit, described(job, unit, watch))


def stage(size: SetSize, compute: WatchedCompute = _extract) -> Work:
    return Work("extract", "contours, skeletons and features", [compute] * size.batches)


def all_skips(job: Job) -> Skips:
    """Return what could not be used: first the files that were never packed."""
    return Skips.concatenate([load(job, UNPACKED, Skips), _skipped_by_units(job)])


def _skipped_by_units(job: Job) -> Skips:
    return Skips.concatenate([load(job, u, Skips, "skipped") for u in job.plan.units("extract")])


def _gather(job: Job, unit: Unit) -> None:
    shards = job.plan.units("extract")
    names = Names.concatenate([load(job, shard, Names, "names") for shard in shards])
    if not len(names):
        skipped = _skipped_by_units(job)
        raise DatasetError(
            f"none of the {len(skipped):,} shapes can be used; "
            f"{skipped.source[0].decode()}: {skipped.cause[0].decode()}"
        )
    parts = (load(job, shard, Descriptors, "descriptors") for shard in shards)
    with job.writing(unit) as file:
        write_shapes(file, job.plan.request.extraction, names, parts)


GATHER = Work.of("gather", "writing shapes.h5", [_gather])
