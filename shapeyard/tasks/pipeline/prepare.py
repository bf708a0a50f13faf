"""From a request to a plan and packed inputs, so that workers never need the user's folders."""

import hashlib
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from shapeyard import texts
from shapeyard.columns import Table
from shapeyard.datasets.dataset import Dataset, Entry, open_dataset
from shapeyard.datasets.options import Decoding
from shapeyard.errors import DatasetError, ShapeyardError
from shapeyard.learning.features.vector import LENGTH
from shapeyard.parameters import Method
from shapeyard.ragged import Array, Ragged
from shapeyard.storage.model import Model, open_model
from shapeyard.storage.records import read_record
from shapeyard.storage.shapes import Names
from shapeyard.tasks.delivery import sha256_of
from shapeyard.tasks.job import Draft
from shapeyard.tasks.pipeline.files import CATALOGUE, MODEL, save
from shapeyard.tasks.pipeline.schedule import batch_size, schedule
from shapeyard.tasks.plan import Plan, Request, Unit

_MAX_BATCH_BYTES = 16 << 20
# Of a typical shape, once in its shard and once in the result.
_DESCRIPTOR_BYTES, _FEATURE_BYTES = 20_000, 4 * LENGTH


@dataclass(frozen=True, eq=False)
class Skips(Table):
    source: Array
    item: Array
    cause: Array


@dataclass(frozen=True, eq=False)
class Catalogue:
    """Every packed shape, by its position in the dataset, and the files that were not packed."""

    names: Names
    #: The picture, for a shape that is one of several in it.
    images: Array
    skipped: Skips


@dataclass(frozen=True, eq=False)
class Batch:
    first: int
    payloads: Ragged


def prepare(request: Request, draft: Draft, progress: Callable[[int, int], None]) -> Plan:
    digest = hashlib.sha256()
    trained_on = checksum = None
    if request.model:
        request, trained_on, checksum = _with_model(request, request.model, draft)
        digest.update(checksum.encode())

    with open_dataset(
        request.dataset, request.reading, labelled=not request.model, trained_on=trained_on
    ) as dataset:
        entries = _chosen(dataset, request)
        keeps_features = Method.COMBINED in request.methods and not request.model
        draft.require_space(len(entries) * (_DESCRIPTOR_BYTES + keeps_features * _FEATURE_BYTES))
        catalogue = _catalogue(dataset, entries)
        save(draft, CATALOGUE, catalogue)
        for table in (catalogue.names, catalogue.skipped):
            for column in vars(table).values():
                digest.update(column.tobytes())
        batches = 0
        for batch in _batches(dataset.payloads(entries), batch_size(len(entries))):
            save(draft, Unit("input", batches), batch)
            digest.update(batch.payloads.offsets.tobytes() + batch.payloads.values.tobytes())
            batches += 1
            progress(batch.first + len(batch.payloads), len(entries))

    digest.update(request.model_dump_json(exclude={"dataset", "model"}).encode())
    digest.update(dataset.decoding.model_dump_json().encode())
    rounds, stages = schedule(request, catalogue.names, batches)
    return Plan(
        name=_name(request.dataset),
        fingerprint=digest.hexdigest(),
        request=request,
        model_sha256=checksum,
        decoding=dataset.decoding,
        shapes=len(entries),
        skipped=len(dataset.skipped),
        notes=tuple(dataset.notes),
        rounds=rounds,
        stages=stages,
    )


def _with_model(request: Request, path: Path, draft: Draft) -> tuple[Request, Decoding, str]:
    """Pack the model, and take its settings: new shapes must be described as the old ones were."""
    with open_model(path) as file:
        model = read_record(file, Model)
        draft.copy_in(MODEL, Path(file.filename))
        checksum = sha256_of(Path(file.filename))
    for asked, own in ((request.extraction, model.extraction), (request.learning, model.learning)):
        for name, value in asked.model_dump(exclude_defaults=True).items():
            if value != getattr(own, name):
                option = name.replace("_", "-")
                raise ShapeyardError(f"--{option} applies to training; leave it out with --model")
    held = model.classifiers.methods
    methods = tuple(method for method in request.methods if method in held)
    settings = {
        "methods": methods or (model.classifiers.choose(request.methods[0]),),
        "extraction": model.extraction,
        "learning": model.learning,
    }
    return request.model_copy(update=settings), model.decoding, checksum


def _chosen(dataset: Dataset, request: Request) -> list[Entry]:
    entries = dataset.entries
    if not entries:
        causes = [f"; {each.source}: {each.cause}" for each in dataset.skipped[:1]]
        raise DatasetError("no usable shapes" + "".join(causes))
    if request.kind == "evaluate":
        entries = [entry for entry in entries if entry.label is not None]
        if not entries:
            raise DatasetError("no shape has a label to evaluate against; pass --labels")
    if request.per_class is None:
        return entries
    seen: Counter[str | None] = Counter()
    first = []
    for entry in entries:
        seen[entry.label] += 1
        if entry.label is None or seen[entry.label] <= request.per_class:
            first.append(entry)
    return first


def _catalogue(dataset: Dataset, entries: Sequence[Entry]) -> Catalogue:
    def columns(rows: Sequence[object], *names: str) -> Iterator[Array]:
        return (texts.encode(getattr(row, name) or "" for row in rows) for name in names)

    return Catalogue(
        Names(*columns(entries, "source", "item", "label", "group")),
        next(columns(entries, "image")),
        Skips(*columns(dataset.skipped, "source", "item", "cause")),
    )


def _batches(payloads: Iterator[bytes], size: int) -> Iterator[Batch]:
    first, rows, held = 0, [], 0
    for payload in payloads:
        rows.append(np.frombuffer(payload, np.uint8))
        held += len(payload)
        if len(rows) == size or held >= _MAX_BATCH_BYTES:
            yield Batch(first, Ragged.from_rows(rows, np.uint8))
            first, rows, held = first + len(rows), [], 0
    if rows:
        yield Batch(first, Ragged.from_rows(rows, np.uint8))


def _name(dataset: Sequence[str]) -> str:
    first = texts.encode([Path(dataset[0]).resolve().name])[0].decode()
    return str(first) if len(dataset) == 1 else f"{first} and {len(dataset) - 1} more"
