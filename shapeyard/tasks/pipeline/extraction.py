"""The stage that describes each batch of shapes."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice

from shapeyard.datasets.decode import decode_all
from shapeyard.datasets.entry import Entry, Skipped
from shapeyard.datasets.labels.corrections import EXCLUDED
from shapeyard.datasets.labels.evidence import cells_of
from shapeyard.datasets.objects.naming import entries_of, is_excluded
from shapeyard.datasets.objects.record import CutLog, CutRecord
from shapeyard.errors import UnusableShapeError
from shapeyard.geometry.silhouette import Silhouette
from shapeyard.learning.descriptors import Descriptor, Descriptors, Extracted, extract
from shapeyard.learning.methods import needs_of
from shapeyard.ragged import Array
from shapeyard.storage.names import Names
from shapeyard.storage.properties import PropertyTable
from shapeyard.tasks.job import Job
from shapeyard.tasks.pipeline.files import load, save
from shapeyard.tasks.pipeline.inputs import Batch, Skips, names_of
from shapeyard.tasks.pipeline.work import Watch, Work
from shapeyard.tasks.plan import SetSize, Unit

#: So many shapes at a time wait for their features.
_IN_HAND = 256
#: What a job stores of every shape, whichever methods it trains.
IN_FULL = frozenset({Descriptor.PATHS, Descriptor.MEASURES, Descriptor.SIGNATURES})


@dataclass(frozen=True, eq=False)
class Roster:
    """Which shapes some inputs gave, how they were cut, and what could not be used."""

    names: Names
    properties: PropertyTable
    skipped: Skips
    cuts: CutRecord


@dataclass(frozen=True, eq=False)
class Shard(Roster):
    """What one batch gave."""

    descriptors: Descriptors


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
    return Shard(names_of(entries), PropertyTable.of(rows), Skips.of(skipped), log.record(), shapes)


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
