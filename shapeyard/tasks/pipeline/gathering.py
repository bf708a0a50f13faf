"""The stages that read all the shards, so that later ones need only a few files."""

from itertools import batched

from shapeyard.datasets.objects.record import CutRecord
from shapeyard.errors import DatasetError
from shapeyard.learning.descriptors import Descriptors
from shapeyard.storage.names import Names
from shapeyard.storage.properties import PropertyTable
from shapeyard.storage.shapes import write_shapes
from shapeyard.tasks.job import Job
from shapeyard.tasks.pipeline import copies
from shapeyard.tasks.pipeline.extraction import Roster
from shapeyard.tasks.pipeline.files import SHAPES, UNPACKED, load, save
from shapeyard.tasks.pipeline.inputs import Skips
from shapeyard.tasks.pipeline.table import SHARDS_A_WRITE
from shapeyard.tasks.pipeline.work import Phases, Work
from shapeyard.tasks.plan import SetSize, Unit

_ROSTER = Unit("roster")


def phases(size: SetSize, *also: Work) -> Phases:
    """List the phases that follow `extract`. The stages ``also`` need nothing but the shards."""
    first, *later = copies.stages(size)
    roster = Work.of(_ROSTER.stage, "listing the shapes", [_list_shapes])
    return [[first, *also, roster], *([stage] for stage in later)]


def roster_of(job: Job) -> Roster:
    """Return the whole set's. Of the skipped, the files that were never packed come first."""
    return load(job, _ROSTER, Roster)


def _list_shapes(job: Job, unit: Unit) -> None:
    parts = [load(job, shard, Roster) for shard in job.plan.units("extract")]
    names = Names.concatenate([part.names for part in parts])
    skipped = Skips.concatenate([part.skipped for part in parts])
    if not len(names):
        raise DatasetError(
            f"none of the {len(skipped):,} shapes can be used; "
            f"{skipped.source[0].decode()}: {skipped.cause[0].decode()}"
        )
    roster = Roster(
        names,
        PropertyTable.concatenate([part.properties for part in parts]),
        Skips.concatenate([load(job, UNPACKED, Skips), skipped]),
        CutRecord.joined([part.cuts for part in parts]),
    )
    save(job, unit, roster)


def _write_shapes(job: Job, unit: Unit) -> None:
    plan, roster = job.plan, roster_of(job)
    loaded = (load(job, shard, Descriptors, "descriptors") for shard in plan.units("extract"))
    parts = map(Descriptors.concatenate, batched(loaded, SHARDS_A_WRITE, strict=False))
    with job.writing(unit) as file:
        write_shapes(
            file, plan.request.extraction, plan.decoding, roster.names, roster.properties, parts
        )


#: It needs the roster. Only the last stages need it, so it can run beside a long phase.
WRITE_SHAPES = Work.of(SHAPES.stage, "writing shapes.h5", [_write_shapes])
