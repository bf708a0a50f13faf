"""Questions to a model that are answered in this process, with no job."""

import math
from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any

from shapeyard import texts
from shapeyard.datasets.dataset import open_dataset
from shapeyard.datasets.files.listing import input_name
from shapeyard.datasets.labels.evidence import cells_of, find_evidence
from shapeyard.datasets.labels.from_tables import TableUse
from shapeyard.datasets.options import Reading
from shapeyard.errors import ShapeyardError
from shapeyard.inference.describing import Needs, describe_dataset
from shapeyard.inference.stored_sets import open_stored_sets
from shapeyard.learning.descriptors import Descriptor, Descriptors
from shapeyard.progress import Progress, silent
from shapeyard.storage.model import load_model, open_model
from shapeyard.storage.model_records import Model, read_examples, read_model
from shapeyard.storage.predictions import rounded

#: Has ``source`` and ``item``, and then either the answer or ``error``.
Row = dict[str, Any]


def classify(
    model_path: Path,
    inputs: Sequence[str],
    reading: Reading,
    method: str | None = None,
    top: int = 1,
    progress: Progress = silent,
) -> list[Row]:
    model = load_model(model_path)
    classifier = model.classifiers[model.classifiers.choose(method)]
    classes = texts.decode(model.classes)

    def label(shapes: Descriptors) -> Iterable[Row]:
        answers = classifier.answer(shapes, top)
        for shape, familiarity in enumerate(rounded(answers.familiarity).tolist()):
            shares = rounded(answers.confidence[shape]).tolist()
            pairs = zip(answers.labels[shape], shares, strict=True)
            ranked = [{"label": classes[number], "confidence": share} for number, share in pairs]
            row: Row = dict(ranked[0])
            if not math.isnan(familiarity):
                row |= {"familiarity": familiarity, "unfamiliar": bool(answers.unfamiliar[shape])}
            yield row | ({"top": ranked} if top > 1 else {})

    columns = model.learning.columns if classifier.reads_columns else ()
    return _ask(model, inputs, reading, classifier.needs, label, progress, columns)


def similar(
    model_path: Path,
    inputs: Sequence[str],
    reading: Reading,
    top: int,
    progress: Progress = silent,
) -> list[Row]:
    with open_model(model_path) as file:
        model, examples = read_model(file), read_examples(file)
        if (gallery := examples.gallery) is None:
            raise ShapeyardError("`similar` needs a model whose --methods included combined")

        def search(shapes: Descriptors) -> Iterable[Row]:
            for rows, similarities in zip(*gallery.nearest(shapes.features, top), strict=True):
                names = examples.names.take(rows)
                columns = (*map(texts.decode, (names.source, names.item, names.label)),)
                found = zip(*columns, rounded(similarities).tolist(), strict=True)
                keys = ("source", "item", "label", "similarity")
                yield {"similar": [dict(zip(keys, each, strict=True)) for each in found]}

        return _ask(model, inputs, reading, {Descriptor.FEATURES}, search, progress)


def _ask(
    model: Model,
    inputs: Sequence[str],
    reading: Reading,
    needs: Needs,
    question: Callable[[Descriptors], Iterable[Row]],
    progress: Progress,
    columns: tuple[str, ...] = (),
) -> list[Row]:
    rows: list[Row] = []
    with ExitStack() as stack:
        stored = open_stored_sets(inputs, stack)
        listed, skipped = stored.entries, []
        batches = stored.described(model.extraction, needs)
        if stored.other_paths:
            dataset = open_dataset(
                stored.other_paths,
                reading,
                labelled=False,
                trained_on=model.decoding,
                tables=TableUse(columns),
            )
            listed, skipped = listed + stack.enter_context(dataset).entries, dataset.skipped
            batches = chain(batches, describe_dataset(dataset, model.extraction, needs))
        evidence = find_evidence(listed, columns, for_model=True)
        for entries, causes, shapes in batches:
            usable = [e.properties for e, cause in zip(entries, causes, strict=True) if not cause]
            answers = iter(question(replace(shapes, cells=cells_of(usable, evidence))))
            for entry, cause in zip(entries, causes, strict=True):
                reply = next(answers) if cause is None else {"error": cause}
                rows.append({"source": entry.source, "item": entry.item} | reply)
            progress("describe", min(len(rows), len(listed)), len(listed))
    rows += [{"source": s.source, "item": s.item, "error": s.cause} for s in skipped]
    return _in_given_order(rows, inputs)


def _in_given_order(rows: list[Row], inputs: Sequence[str]) -> list[Row]:
    names = [input_name(given).rstrip("/") for given in inputs]
    places = {name: place for place, name in reversed(list(enumerate(names)))}

    def place(row: Row) -> int:
        source = row["source"].rstrip("/")
        while source and source not in places:
            source = source.rpartition("/")[0]
        return places.get(source, len(inputs))

    return sorted(rows, key=place)
