"""From a request to a plan and packed inputs, so that workers never need the user's folders."""

import hashlib
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from shapeyard import texts
from shapeyard.datasets.dataset import Dataset, Entry, open_dataset
from shapeyard.errors import DatasetError
from shapeyard.learning.descriptors import Descriptor
from shapeyard.learning.features.vector import LENGTH
from shapeyard.learning.methods import needs_of
from shapeyard.tasks.draft import Draft
from shapeyard.tasks.pipeline.files import UNPACKED, save
from shapeyard.tasks.pipeline.inputs import Batch, Skips
from shapeyard.tasks.pipeline.kinds.choice import fitted_to_set, kind_for
from shapeyard.tasks.pipeline.kinds.kind import JobKind
from shapeyard.tasks.plan import Plan, Request, SetSize, Stage, Unit

_MAX_BATCH_BYTES = 16 << 20
#: A guess, which only decides how finely the later stages are cut into units.
_OBJECTS_PER_SHEET = 20
# Of a typical shape, once in its shard and once in the result.
_DESCRIPTOR_BYTES, _FEATURE_BYTES = 20_000, 4 * LENGTH


def prepare(request: Request, draft: Draft, progress: Callable[[int, int], None]) -> Plan:
    kind = kind_for(request)
    settled = kind.settle(request, draft)
    request, digest = settled.request, hashlib.sha256((settled.model_sha256 or "").encode())

    with open_dataset(
        request.dataset, request.reading, labelled=kind.reads_labels, trained_on=settled.trained_on
    ) as dataset:
        entries = _chosen(dataset, kind, request.per_class)
        with_features = kind.stores_features and Descriptor.FEATURES in needs_of(request.methods)
        draft.require_space(len(entries) * (_DESCRIPTOR_BYTES + with_features * _FEATURE_BYTES))
        skipped = Skips.of(dataset.skipped)
        save(draft, UNPACKED, skipped)
        for column in vars(skipped).values():
            digest.update(column.tobytes())
        batches = 0
        for batch in _batches(dataset, entries):
            save(draft, Unit("input", batches), batch)
            for table in (batch.names, batch.payloads, batch.objects):
                for column in vars(table).values():
                    digest.update(column.tobytes())
            batches += 1
            progress(batch.first + len(batch.payloads), len(entries))

    digest.update(request.model_dump_json(exclude={"dataset", "model"}).encode())
    digest.update(dataset.decoding.model_dump_json().encode())
    size = _size(entries, dataset.decoding.splits_images, batches)
    kind, request = fitted_to_set(request, size)
    return Plan(
        kind=kind.name,
        name=_name(request.dataset),
        fingerprint=digest.hexdigest(),
        request=request,
        model_sha256=settled.model_sha256,
        decoding=dataset.decoding,
        size=size,
        skipped=len(dataset.skipped),
        notes=(*dataset.notes, *settled.notes),
        stages=tuple(
            Stage(name=work.name, purpose=work.purpose, units=len(work.units), phase=phase)
            for phase, stages in enumerate(kind.phases(request, size))
            for work in stages
            if work.units
        ),
    )


def _chosen(dataset: Dataset, kind: JobKind, per_class: int | None) -> list[Entry]:
    if not dataset.entries:
        causes = [f"; {each.source}: {each.cause}" for each in dataset.skipped[:1]]
        raise DatasetError("no usable shapes" + "".join(causes))
    entries = kind.select(dataset.entries)
    if per_class is None:
        return entries
    seen: Counter[str | None] = Counter()
    first = []
    for entry in entries:
        seen[entry.label] += 1
        if entry.label is None or seen[entry.label] <= per_class:
            first.append(entry)
    return first


def _size(entries: list[Entry], are_sheets: bool, batches: int) -> SetSize:
    """Estimate the set's size. Only the workers learn how many objects its images hold."""
    labels: Counter[str | None] = Counter()
    for entry in entries:
        labels[entry.label] += _OBJECTS_PER_SHEET if are_sheets else 1
        for _, label, _ in entry.objects:
            labels[label or entry.label] += 1
    shapes, unlabelled = labels.total(), labels.pop(None, 0)
    return SetSize(
        shapes=shapes, labelled=shapes - unlabelled, classes=len(labels), batches=batches
    )


def _batches(dataset: Dataset, entries: list[Entry]) -> Iterator[Batch]:
    """Cut the set into units that take about a second each, with work for every worker."""
    size = min(max(len(entries) // 24, 8), 128)
    if dataset.decoding.splits_images:
        size = min(max(len(entries) // 200, 1), 8)
    first, payloads, held = 0, [], 0
    for stop, payload in enumerate(dataset.payloads(entries), start=1):
        payloads.append(payload)
        held += len(payload)
        if len(payloads) == size or held >= _MAX_BATCH_BYTES or stop == len(entries):
            yield Batch.of(first, entries[first:stop], payloads)
            first, payloads, held = stop, [], 0


def _name(dataset: Sequence[str]) -> str:
    first = texts.encode([Path(dataset[0]).resolve().name])[0].decode()
    return str(first) if len(dataset) == 1 else f"{first} and {len(dataset) - 1} more"
