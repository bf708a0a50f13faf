"""The stages that write `model.h5`: the final classifiers, and the gallery of the set's shapes."""

import math
from dataclasses import replace
from functools import partial

import numpy as np

from shapeyard.learning.descriptors import Descriptor, Descriptors
from shapeyard.learning.gallery import Embedding, Gallery
from shapeyard.learning.methods import needs_of
from shapeyard.ragged import Array
from shapeyard.storage.model_records import Classifiers, Examples, Model, write_model
from shapeyard.tasks.job import Job
from shapeyard.tasks.pipeline.files import MODEL, load, save
from shapeyard.tasks.pipeline.fitting import trained
from shapeyard.tasks.pipeline.gathering import roster_of
from shapeyard.tasks.pipeline.rounds import rounds_of
from shapeyard.tasks.pipeline.table import descriptors_of
from shapeyard.tasks.pipeline.work import Phases, Work
from shapeyard.tasks.plan import Request, SetSize, Unit

_EMBEDDING, _VECTORS = Unit("gallery-embedding"), "gallery-vectors"
#: A multiple of the embedding's own batch, so that no vector depends on the number of units.
_EMBEDDED_A_UNIT = 4096
_MOST_IN_ONE_UNIT = 20_000


def phases(request: Request, size: SetSize, fit: int) -> Phases:
    """List the stages that make the model of this fit."""
    model = [Work.of(MODEL.stage, "writing model.h5", [partial(_write_model, fit)])]
    if size.shapes <= _MOST_IN_ONE_UNIT or Descriptor.FEATURES not in needs_of(request.methods):
        return [model]
    units = math.ceil(size.shapes / _EMBEDDED_A_UNIT)
    return [
        [Work.of(_EMBEDDING.stage, "learning what similar means", [partial(_fit_embedding, fit)])],
        [Work.of(_VECTORS, "placing each shape in the gallery", [_embed] * units)],
        model,
    ]


def _model(job: Job, fit: int) -> Model:
    request, classes = job.plan.request, rounds_of(job).classes
    fitted = request.methods if len(classes) else ()
    classifiers = Classifiers({method: trained(job, method, fit) for method in fitted})
    settings = request.extraction, request.learning, job.plan.decoding
    return Model(classes, *settings, classifiers=classifiers)


def _fit_embedding(fit: int, job: Job, unit: Unit) -> None:
    model = _model(job, fit)
    with descriptors_of(job) as shapes:
        save(job, unit, Embedding.of(shapes, model.gallery_view, model.learning))


def _embed(job: Job, unit: Unit) -> None:
    embedding = load(job, _EMBEDDING, Embedding)
    with descriptors_of(job) as shapes, job.writing(unit) as file:
        # The plan knows only about how many shapes there are.
        starts = range(0, len(shapes), _EMBEDDED_A_UNIT)
        for start in starts[unit.number :: len(job.plan.units(_VECTORS))]:
            file[str(start)] = embedding.apply(shapes.features[start : start + _EMBEDDED_A_UNIT])


def _gallery(job: Job, model: Model, shapes: Descriptors) -> Gallery | None:
    if not job.plan.units(_VECTORS):
        return Gallery.of(shapes, model.gallery_view, model.learning)
    parts: dict[int, Array] = {}
    for unit in job.plan.units(_VECTORS):
        with job.reading(unit) as file:
            parts |= {int(start): vectors[()] for start, vectors in file.items()}
    vectors = np.concatenate([parts[start] for start in sorted(parts)])
    return Gallery.among(load(job, _EMBEDDING, Embedding), vectors, shapes, model.learning.seed)


def _write_model(fit: int, job: Job, unit: Unit) -> None:
    model = _model(job, fit)
    # An example with a label is one that the model has learned from.
    labels = np.append(model.classes, b"")[rounds_of(job).labels]
    names = replace(roster_of(job).names, label=labels)
    with descriptors_of(job) as shapes, job.writing(unit) as file:
        write_model(file, model, Examples(names, shapes.drawings, _gallery(job, model, shapes)))
