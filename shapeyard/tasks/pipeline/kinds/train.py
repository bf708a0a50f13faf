"""The job that trains a model, measures its accuracy, and labels the shapes that have no label."""

import math

import numpy as np

from shapeyard.learning import protocols
from shapeyard.learning.descriptors import UNLABELLED
from shapeyard.ragged import Array
from shapeyard.tasks.job import Job
from shapeyard.tasks.pipeline import (
    compression,
    evaluation,
    exploring,
    extraction,
    fitting,
    gathering,
    labelling,
    mapping,
    modelling,
    rounds,
    scoring,
    table,
)
from shapeyard.tasks.pipeline.files import MODEL, read_job_model
from shapeyard.tasks.pipeline.kinds.kind import JobKind
from shapeyard.tasks.pipeline.publishing import Publication
from shapeyard.tasks.pipeline.testing import warned_of_relatives
from shapeyard.tasks.pipeline.work import Phases, Work, beside
from shapeyard.tasks.plan import Request, SetSize, Unit


class Train(JobKind):
    name = "train"

    def phases(self, request: Request, size: SetSize) -> Phases:
        count = protocols.job_rounds(size.labelled) if not size.withheld else 0
        tested = math.ceil(size.labelled / count) if count > 1 else protocols.HELD_OUT_SAMPLE
        seed = request.learning.seed

        def held_out(labels: Array, groups: Array) -> list[Array]:
            return protocols.for_a_job(count, labels, groups, seed) if count else []

        # The last fit holds nothing out, and becomes the model.
        first_steps, *training = fitting.phases(request, size, fits=count + 1)
        *gallery, model = modelling.phases(request, size, fit=count)
        return [
            [extraction.stage(size, self.stored(request))],
            *gathering.phases(size, table.GATHER),
            [rounds.stage(held_out)],
            first_steps,
            *beside(training, gathering.WRITE_SHAPES, compression.stage(request, count, tested)),
            *gallery,
            [*model, evaluation.stage(request, count, tested, with_baseline=False)],
            [labelling.stage(size)],
            *mapping.phases(size, _vectors, labelling.STAGE),
            [Work.of("publish", "writing the results", [_publish])],
        ]


def _vectors(job: Job) -> Array | None:
    gallery = exploring.gallery_of(job)
    return gallery.vectors if gallery else None


def _publish(job: Job, unit: Unit) -> None:
    split, publication = rounds.rounds_of(job), Publication(job)
    answers = list(labelling.read_answers(job, labelling.STAGE))
    if job.plan.size.withheld:
        findings = publication.findings(split.classes, split.originals, answers)
        seen = np.isin(split.originals, split.originals[split.labels != UNLABELLED])
        findings, assessment = publication.tested(findings, seen)
        assessment = warned_of_relatives(assessment, findings, split.labels != UNLABELLED)
    else:
        assessment = scoring.assess(job, split)
        answers += assessment.predictions.items()
        findings = publication.findings(split.classes, split.originals, answers, split)
    classifiers = read_job_model(job).classifiers
    for method, score in assessment.scores.items():
        score.notes = classifiers[method].notes
    publication.publish_all(publication.summary(findings, assessment), findings)
    job.publish_unit(MODEL, "model.h5")
    publication.finish(unit)
