"""Questions to a model that are answered in this process, with no job."""

import os
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

from shapeyard import texts
from shapeyard.datasets.dataset import open_dataset
from shapeyard.datasets.options import Reading
from shapeyard.errors import ShapeyardError
from shapeyard.inference.describing import describe_dataset
from shapeyard.learning.descriptors import Descriptors
from shapeyard.learning.methods import answer
from shapeyard.parameters import Method
from shapeyard.progress import Progress, silent
from shapeyard.storage.model import Model, load_model, open_model, read_examples
from shapeyard.storage.predictions import rounded
from shapeyard.storage.records import read_record

#: Has ``source`` and ``item``, and then either the answer or ``error``.
Row = dict[str, Any]


def classify(
    model_path: Path,
    inputs: Sequence[str],
    reading: Reading,
    method: Method | None = None,
    top: int = 1,
    progress: Progress = silent,
) -> list[Row]:
    model = load_model(model_path)
    chosen, classes = model.classifiers.choose(method), texts.decode(model.classes)

    def label(shapes: Descriptors) -> Iterable[Row]:
        answers = answer(model.classifiers[chosen], shapes, top)
        for shape, familiarity in enumerate(rounded(answers.familiarity)):
            pairs = zip(answers.labels[shape], rounded(answers.confidence[shape]), strict=True)
            ranked = [{"label": classes[number], "confidence": share} for number, share in pairs]
            row: Row = dict(ranked[0])
            if familiarity is not None:
                row |= {"familiarity": familiarity, "unfamiliar": bool(answers.unfamiliar[shape])}
            yield row | ({"top": ranked} if top > 1 else {})

    return _ask(model, inputs, reading, chosen, label, progress)


def similar(
    model_path: Path,
    inputs: Sequence[str],
    reading: Reading,
    top: int,
    progress: Progress = silent,
) -> list[Row]:
    with open_model(model_path) as file:
        model, examples = read_record(file, Model), read_examples(file)
        if (gallery := examples.gallery) is None:
            raise ShapeyardError("`similar` needs a model whose --methods included combined")

        def search(shapes: Descriptors) -> Iterable[Row]:
            for rows, similarities in zip(*gallery.nearest(shapes.features, top), strict=True):
                names = examples.names.take(rows)
                columns = (*map(texts.decode, (names.source, names.item, names.label)),)
                found = zip(*columns, rounded(similarities), strict=True)
                keys = ("source", "item", "label", "similarity")
                yield {"similar": [dict(zip(keys, each, strict=True)) for each in found]}

        return _ask(model, inputs, reading, Method.COMBINED, search, progress)


def _ask(
    model: Model,
    inputs: Sequence[str],
    reading: Reading,
    method: Method,
    question: Callable[[Descriptors], Iterable[Row]],
    progress: Progress,
) -> list[Row]:
    rows: list[Row] = []
    with open_dataset(inputs, reading, labelled=False, trained_on=model.decoding) as dataset:
        for entries, causes, shapes in describe_dataset(dataset, model.extraction, method):
            answers = iter(question(shapes))
            for entry, cause in zip(entries, causes, strict=True):
                reply = next(answers) if cause is None else {"error": cause}
                rows.append({"source": entry.source, "item": entry.item} | reply)
            progress("describe", len(rows), len(dataset.entries))
    rows += [{"source": s.source, "item": s.item, "error": s.cause} for s in dataset.skipped]
    return _in_given_order(rows, inputs)


def _in_given_order(rows: list[Row], inputs: Sequence[str]) -> list[Row]:
    places = {name.rstrip("/"): place for place, name in reversed(list(enumerate(inputs)))}

    def place(row: Row) -> int:
        source = row["source"].rstrip("/")
        while source and source not in places:
            source = source.rpartition(os.sep)[0]
        return places.get(source, len(inputs))

    return sorted(rows, key=place)
