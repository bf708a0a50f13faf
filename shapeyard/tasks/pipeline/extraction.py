"""The stages that describe each batch of shapes, and gather the batches into `shapes.h5`."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import batched, islice

from shapeyard.datasets.decode import decode_all
from shapeyard.datasets.entry import Entry, Skipped
from shapeyard.datasets.labels.corrections import EXCLUDED
from shapeyard.datasets.labels.evidence import cells_of
from shapeyard.datasets.objects.naming import entries_of, is_excluded
from shapeyard.datasets.objects.record import CutLog, CutRecord
from shapeyard.errors import DatasetError, UnusableShapeError
from shapeyard.geometry.silhouette import Silhouette
from shapeyard.learning.descriptors import Descriptor, Descriptors, Extracted, extract
from shapeyard.learning.methods import needs_of
from shapeyard.ragged import Array
from shapeyard.storage.names import Names
from shapeyard.storage.properties import PropertyTable
from shapeyard.storage.shapes import write_shapes
from shapeyard.tasks.job import Job
from shapeyard.tasks.pipeline.files import UNPACKED, load, save
from shapeyard.tasks.pipeline.inputs import Batch, Skips, names_of
from shapeyard.tasks.pipeline.work import Watch, Work
from shapeyard.tasks.plan import SetSize, Unit

#: So many shapes at a time wait for their features.
_IN_HAND = 256
_SHARDS_A_WRITE = 4
#: What a job stores of every shape, whichever methods it trains.
IN_FULL = frozenset({Descriptor.PATHS, Descriptor.MEASURES, Descriptor.SIGNATURES})


@dataclass(frozen=True, eq=False)
class Shard:
    """The shapes that one batch gave, and those of it that could not be used."""

    names: Names
    properties: PropertyTable
    descriptors: Descriptors
    skipped: Skips
    cuts: CutRecord


def described(job: Job, unit: Unit, watch: Watch, also: frozenset[Descriptor]) -> Shard:
    """Cut a batch's inputs into shapes, and compute what the methods need and these ``also``."""
    request, decoding = job.plan.request, job.plan.decoding
    needs = needs_of(request.methods) | also
    batch, log = load(job, Unit("input", unit.number), Batch), CutLog()
    if batch.stored:
        stored = batch.stored.completed(request.extraction, needs)
        return _shard(job, list(batch.entries()), stored, [], log)
    entries: list[Entry] = []
    skipped: list[Skipped] = []

    def attempt[Result](position: int, entry: Entry, work: Callable[[], Result]) -> Result | None:
        try:
            with watch(position):
                return work()
        except UnusableShapeError as error:
            skipped.append(Skipped(entry.source, entry.item, str(error)))
            return None

    def cut(entry: Entry, payload: Array) -> list[tuple[Entry, Silhouette]]:
        found = decode_all(payload.tobytes(), decoding)
        named = list(entries_of(entry, found.shapes))
        log.add(found, named)
        return [(name, shape.silhouette) for name, shape in zip(named, found.shapes, strict=True)]

    def shapes() -> Iterator[Extracted]:
        inputs = zip(batch.entries(), batch.payloads, strict=True)
        for position, (listed, payload) in enumerate(inputs, start=batch.first):
            for entry, silhouette in attempt(position, listed, partial(cut, listed, payload)) or ():
                work = partial(extract, silhouette, request.extraction, needs)
                if is_excluded(listed, entry):
                    skipped.append(Skipped(entry.source, entry.item, EXCLUDED))
                elif shape := attempt(position, entry, work):
                    entries.append(entry)
                    yield shape

    pending = shapes()
    parts: list[Descriptors] = []
    while (some := list(islice(pending, _IN_HAND))) or not parts:
        parts.append(Descriptors.of(some, request.extraction, needs))
    job.report_skipped(unit, len(skipped))
    return _shard(job, entries, Descriptors.concatenate(parts), skipped, log)


def _shard(
    job: Job, entries: list[Entry], shapes: Descriptors, skipped: list[Skipped], log: CutLog
) -> Shard:
    rows = [entry.properties for entry in entries]
    shapes = replace(shapes, cells=cells_of(rows, job.plan.evidence))
    return Shard(names_of(entries), PropertyTable.of(rows), shapes, Skips.of(skipped), log.record())


def _extract(stored: frozenset[Descriptor], job: Job, unit: Unit, watch: Watch) -> None:
    save(job, unit, described(job, unit, watch, stored))


def stage(
    size: SetSize,
    stored: frozenset[Descriptor],
    compute: Callable[[frozenset[Descriptor], Job, Unit, Watch], None] = _extract,
) -> Work:
    """Return the stage that describes the shapes, and keeps these descriptors of each."""
    units = [partial(compute, stored)] * size.batches
    return Work("extract", "contours, skeletons and features", units)


def all_skips(job: Job) -> Skips:
    """Return what could not be used: first the files that were never packed."""
    return Skips.concatenate([load(job, UNPACKED, Skips), _skipped_by_units(job)])


def all_cuts(job: Job) -> CutRecord:
    """Return how the job's images were cut."""
    return CutRecord.joined([load(job, u, CutRecord, "cuts") for u in job.plan.units("extract")])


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
    properties = PropertyTable.concatenate(
        [load(job, shard, PropertyTable, "properties") for shard in shards]
    )
    loaded = (load(job, shard, Descriptors, "descriptors") for shard in shards)
    parts = map(Descriptors.concatenate, batched(loaded, _SHARDS_A_WRITE, strict=False))
    with job.writing(unit) as file:
        write_shapes(file, job.plan.request.extraction, job.plan.decoding, names, properties, parts)


GATHER = Work.of("gather", "writing shapes.h5", [_gather])
