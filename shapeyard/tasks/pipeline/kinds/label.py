"""The job that labels a set with a given model, and tests the model on the labels that it has."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from shapeyard import texts
from shapeyard.errors import ShapeyardError
from shapeyard.learning.descriptors import Descriptor
from shapeyard.learning.gallery import Embedding
from shapeyard.learning.methods import needs_of
from shapeyard.ragged import Array
from shapeyard.storage.model import model_file, open_model
from shapeyard.storage.model_records import Model, read_model
from shapeyard.storage.records import read_record, write_record
from shapeyard.tasks.delivery import sha256_of
from shapeyard.tasks.draft import Draft
from shapeyard.tasks.job import Job
from shapeyard.tasks.pipeline import copies, extraction, gathering, labelling, mapping
from shapeyard.tasks.pipeline.files import MODEL, read_job_model
from shapeyard.tasks.pipeline.kinds.kind import JobKind, Settled
from shapeyard.tasks.pipeline.publishing import Publication
from shapeyard.tasks.pipeline.work import Phases, Watch, Work, beside
from shapeyard.tasks.plan import Request, SetSize, Unit

#: The settings of learning that also bear on testing a model.
_FREE = {"split_copies"}
_ANSWERS = Unit("answers")


class Label(JobKind):
    name = "label"

    def settle(self, request: Request, draft: Draft) -> Settled:
        """Pack the model, and take its settings: new shapes must be described as the old were."""
        assert request.model
        with open_model(request.model) as file:
            model = read_model(file)
            draft.copy_in(MODEL, Path(file.filename))
        _refuse_training_options(request, model)
        held, asked = model.classifiers, request.methods
        methods = tuple(method for method in held if method in asked)
        settings = {
            "methods": methods or (held.choose(asked[0] if asked else None),),
            "extraction": model.extraction,
            "learning": model.learning.model_copy(
                update=request.learning.model_dump(include=_FREE)
            ),
        }
        checksum = sha256_of(model_file(request.model))
        notes = (model.migration_note,) if model.migration_note else ()
        classes = frozenset(texts.decode(model.classes))
        return Settled(
            request.model_copy(update=settings), model.decoding, checksum, notes, classes
        )

    def stored(self, request: Request) -> frozenset[Descriptor]:
        """Skeletons take most of the time and the room, and can be found from the outlines."""
        has_skeletons = Descriptor.PATHS in needs_of(request.methods)
        return extraction.IN_FULL if has_skeletons else frozenset({Descriptor.SIGNATURES})

    def phases(self, request: Request, size: SetSize) -> Phases:
        answers = Work.of(_ANSWERS.stage, "collecting the answers", [_collect])
        collecting, *finding_copies = gathering.phases(size, answers)
        return [
            [extraction.stage(size, self.stored(request), _extract_and_label)],
            collecting,
            *beside(finding_copies, gathering.WRITE_SHAPES),
            *mapping.phases(size, _vectors, _ANSWERS.stage),
            [Work.of("publish", "writing the results", [_publish])],
        ]


def _refuse_training_options(request: Request, model: Model) -> None:
    for asked, own in ((request.extraction, model.extraction), (request.learning, model.learning)):
        for name, value in asked.model_dump(exclude_defaults=True, exclude=_FREE).items():
            if value != getattr(own, name):
                option = name.replace("_", "-")
                raise ShapeyardError(f"--{option} applies to training; leave it out with --model")


def _extract_and_label(stored: frozenset[Descriptor], job: Job, unit: Unit, watch: Watch) -> None:
    shard = extraction.described(job, unit, watch, stored)
    shapes = shard.descriptors
    with job.writing(unit) as file:
        labelling.write_answers(job, file, shapes, np.arange(len(shapes)), len(shapes))
        if shapes.features.shape[1] and (embedding := _embedding(job)):
            file["vectors"] = embedding.apply(shapes.features).astype(np.float16)
        write_record(file, replace(shard, descriptors=shapes.keeping(stored)))


def _embedding(job: Job) -> Embedding | None:
    with job.reading(MODEL) as file:
        group = file.get("examples/gallery/embedding")
        return None if group is None else read_record(group, Embedding)


def _collect(job: Job, unit: Unit) -> None:
    vectors = []
    for shard in job.plan.units("extract"):
        with job.reading(shard) as file:
            vectors += [file["vectors"][()]] if "vectors" in file else []
    with job.writing(unit) as file:
        labelling.join_answers(job, file, "extract")
        if vectors:
            file["vectors"] = np.concatenate(vectors)


def _vectors(job: Job) -> Array | None:
    """Return where the shapes lie in the model's gallery, if their features were computed."""
    with job.reading(_ANSWERS) as file:
        return file["vectors"][()] if "vectors" in file else None


def _publish(job: Job, unit: Unit) -> None:
    found, publication = copies.found(job), Publication(job)
    classes, answers = read_job_model(job).classes, labelling.read_answers(job, _ANSWERS.stage)
    findings = publication.findings(classes, found.originals, answers)
    findings, assessment = publication.tested(findings, found.of_known)
    summary = publication.summary(findings, assessment)
    summary.classes, summary.labelled_by_model = len(classes), summary.shapes
    summary.unfamiliar = int(findings.unfamiliar.sum())
    publication.publish_all(summary, findings, _vectors(job) if assessment.scores else None)
    publication.finish(unit)
