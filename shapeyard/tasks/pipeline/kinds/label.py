"""The job that labels a set with a given model."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from shapeyard.errors import ShapeyardError
from shapeyard.learning.copies.finding import originals
from shapeyard.storage.model import model_file, open_model
from shapeyard.storage.model_records import Model, read_model
from shapeyard.storage.records import write_record
from shapeyard.tasks.delivery import sha256_of
from shapeyard.tasks.job import Draft, Job
from shapeyard.tasks.pipeline import extraction, labelling
from shapeyard.tasks.pipeline.files import MODEL, gathered, read_job_model
from shapeyard.tasks.pipeline.kinds.kind import JobKind, Settled
from shapeyard.tasks.pipeline.publishing import Publication
from shapeyard.tasks.pipeline.work import Phases, Watch, Work
from shapeyard.tasks.plan import Request, SetSize, Unit


class Label(JobKind):
    name = "label"
    reads_labels = False
    stores_features = False

    def settle(self, request: Request, draft: Draft) -> Settled:
        """Pack the model, and take its settings: new shapes must be described as the old were."""
        assert request.model
        with open_model(request.model) as file:
            model = read_model(file)
            draft.copy_in(MODEL, Path(file.filename))
        _refuse_training_options(request, model)
        held, asked = model.classifiers, request.methods
        methods = tuple(method for method in held if method in asked or not asked)
        settings = {
            "methods": methods or (held.choose(asked[0] if asked else None),),
            "extraction": model.extraction,
            "learning": model.learning,
        }
        checksum = sha256_of(model_file(request.model))
        notes = (model.migration_note,) if model.migration_note else ()
        return Settled(request.model_copy(update=settings), model.decoding, checksum, notes)

    def phases(self, request: Request, size: SetSize) -> Phases:
        return [
            [extraction.stage(size, _extract_and_label)],
            [extraction.GATHER],
            [Work.of("publish", "writing the results", [_publish])],
        ]


def _refuse_training_options(request: Request, model: Model) -> None:
    for asked, own in ((request.extraction, model.extraction), (request.learning, model.learning)):
        for name, value in asked.model_dump(exclude_defaults=True).items():
            if value != getattr(own, name):
                option = name.replace("_", "-")
                raise ShapeyardError(f"--{option} applies to training; leave it out with --model")


def _extract_and_label(job: Job, unit: Unit, watch: Watch) -> None:
    shard = extraction.described(job, unit, watch)
    shapes = shard.descriptors
    with job.writing(unit) as file:
        labelling.write_answers(job, file, shapes, np.arange(len(shapes)))
        without_features = replace(shapes, features=shapes.features[:, :0])
        write_record(file, replace(shard, descriptors=without_features))


def _publish(job: Job, unit: Unit) -> None:
    with gathered(job) as shapes:
        firsts = originals(shapes.descriptors)
    publication, classes = Publication(job), read_job_model(job).classes
    findings = publication.findings(classes, firsts, labelling.read_answers(job, "extract"))
    publication.publish_all(publication.summary(findings), findings)
    publication.finish(unit)
