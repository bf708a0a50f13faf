"""From a request to a plan and packed inputs, so that workers never need the user's folders."""

import hashlib
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import is_dataclass
from pathlib import Path

import numpy as np

from shapeyard import texts
from shapeyard.datasets.dataset import Dataset
from shapeyard.datasets.entry import Content, Entry, Skipped
from shapeyard.datasets.labels.parts import part_of
from shapeyard.datasets.labels.properties import shape_rows
from shapeyard.datasets.limits import QUIET
from shapeyard.datasets.options import SetPart
from shapeyard.errors import DatasetError
from shapeyard.learning.descriptors import Descriptor
from shapeyard.learning.features.vector import LENGTH
from shapeyard.tasks.draft import Draft
from shapeyard.tasks.pipeline.files import PENDING, UNPACKED, save
from shapeyard.tasks.pipeline.inputs import Batch, Skips
from shapeyard.tasks.pipeline.intake import Intake, take_in
from shapeyard.tasks.pipeline.kinds.choice import fitted_to_set, kind_for
from shapeyard.tasks.pipeline.kinds.kind import JobKind
from shapeyard.tasks.plan import Plan, Request, SetSize, Stage, Unit

_MAX_BATCH_BYTES = 16 << 20
#: Batches grow to each size, as long as there are that many of them. Each costs every later stage
#: that reads them all some milliseconds.
_BATCH_SIZES = ((24, 128), (64, 512), (512, 2048))
_LEAST_BATCH = 8
#: A guess, which only decides how finely the later stages are cut into units.
_OBJECTS_PER_SHEET = 20
#: What is stored of a typical shape, once in its shard and once in the result.
_OUTLINE_BYTES, _BYTES = 4_000, {Descriptor.PATHS: 16_000, Descriptor.FEATURES: 4 * LENGTH}


def prepare(request: Request, draft: Draft, progress: Callable[[int, int], None]) -> Plan:
    kind = kind_for(request)
    settled = kind.settle(request, draft)
    digest = hashlib.sha256((settled.model_sha256 or "").encode())

    with ExitStack() as stack:
        intake = take_in(settled, stack)
        request, entries = intake.request, _chosen(intake, kind)
        size = _size(entries, intake)
        kind, request = fitted_to_set(request, size)
        stored = _OUTLINE_BYTES + sum(_BYTES.get(each, 0) for each in kind.stored(request))
        draft.require_space(len(entries) * stored)
        pending = [Skipped(row.source, row.item, str(row)) for row in intake.pending]
        for unit, rows in ((UNPACKED, intake.skipped), (PENDING, pending)):
            _pack(draft, unit, Skips.of(rows), digest.update)
        batches = 0
        stack.enter_context(QUIET)
        for batch in _batches(intake, entries):
            _pack(draft, Unit("input", batches), batch, digest.update)
            batches += 1
            progress(batch.first + len(batch.names), len(entries))

    digest.update(request.model_dump_json(exclude={"dataset", "model"}).encode())
    digest.update(intake.decoding.model_dump_json().encode())
    size = size.model_copy(update={"batches": batches})
    return Plan(
        kind=kind.name,
        name=_name(request.dataset),
        fingerprint=digest.hexdigest(),
        request=request,
        model_sha256=settled.model_sha256,
        decoding=intake.decoding,
        split=intake.split,
        evidence=intake.evidence,
        size=size,
        skipped=len(intake.skipped),
        notes=tuple(intake.notes),
        stages=tuple(
            Stage(name=work.name, purpose=work.purpose, units=len(work.units), phase=phase)
            for phase, stages in enumerate(kind.phases(request, size))
            for work in stages
            if work.units
        ),
    )


def _pack(draft: Draft, unit: Unit, record: object, digest: Callable[[bytes], None]) -> None:
    save(draft, unit, record)
    parts = [record]
    while parts:
        if isinstance(part := parts.pop(), np.ndarray):
            digest(part.tobytes())
        elif is_dataclass(part):
            parts += vars(part).values()


def _chosen(intake: Intake, kind: JobKind) -> list[Entry]:
    if not intake.entries:
        causes = [f"; {each.source}: {each.cause}" for each in intake.skipped[:1]]
        raise DatasetError("no usable shapes" + "".join(causes))
    entries, per_class = kind.select(intake.entries), intake.request.per_class
    if per_class is None:
        return entries
    seen: Counter[str | None] = Counter()
    first = []
    for entry in entries:
        seen[entry.label] += 1
        if entry.label is None or seen[entry.label] <= per_class:
            first.append(entry)
    return first


def _size(entries: list[Entry], intake: Intake) -> SetSize:
    """Estimate the set's size. Only the workers learn how many objects its images hold."""
    labels: Counter[str | None] = Counter()
    withheld, split, has_sheets = 0, intake.split, intake.decoding.splits_images
    for entry in entries:
        is_sheet = has_sheets and entry.content is not Content.STORED
        for place, row in enumerate(shape_rows([entry])):
            count = _OBJECTS_PER_SHEET if is_sheet and not place else 1
            is_learned = not split or part_of(row.properties, split) is SetPart.TRAINING
            labels[row.label if is_learned else None] += count
            withheld += count * bool(row.label and not is_learned)
    shapes, others = labels.total(), labels.pop(None, 0)
    return SetSize(
        shapes=shapes, labelled=shapes - others, classes=len(labels), batches=0, withheld=withheld
    )


def _batches(intake: Intake, entries: list[Entry]) -> Iterator[Batch]:
    stored = [entry for entry in entries if entry.content is Content.STORED]
    first, size = 0, min(max(len(stored) // 8, 32), 512)
    for some, shapes in intake.stored.batches(stored, intake.request.extraction, size):
        yield Batch.of(first, some, stored=shapes)
        first += len(some)
    if intake.dataset:
        yield from _new_batches(intake.dataset, entries[first:], first)


def _new_batches(dataset: Dataset, entries: list[Entry], offset: int) -> Iterator[Batch]:
    """Cut the files into units that take a few seconds at most, with work for every worker."""
    size = max(min(len(entries) // units, most) for units, most in _BATCH_SIZES)
    size = max(size, _LEAST_BATCH)
    if dataset.decoding.splits_images:
        size = min(max(len(entries) // 200, 1), 8)
    first, payloads, held = 0, [], 0
    for stop, payload in enumerate(dataset.payloads(entries), start=1):
        payloads.append(payload)
        held += len(payload)
        if len(payloads) == size or held >= _MAX_BATCH_BYTES or stop == len(entries):
            yield Batch.of(offset + first, entries[first:stop], payloads)
            first, payloads, held = stop, [], 0


def _name(dataset: Sequence[str]) -> str:
    path = Path(dataset[0]).resolve()
    name = f"{path.parent.name}/{path.name}" if path.name == "shapes.h5" else path.name
    first = texts.encode([name])[0].decode()
    return str(first) if len(dataset) == 1 else f"{first} and {len(dataset) - 1} more"
