"""The job that trains a model, measures its accuracy, and labels the shapes that have no label."""

import math
from functools import partial

from shapeyard.learning import protocols
from shapeyard.ragged import Array
from shapeyard.tasks.job import Job
from shapeyard.tasks.pipeline import (
    compression,
    evaluation,
    extraction,
    fitting,
    labelling,
    rounds,
    scoring,
)
from shapeyard.tasks.pipeline.files import MODEL, load, read_job_model
from shapeyard.tasks.pipeline.kinds.kind import JobKind
from shapeyard.tasks.pipeline.publishing import Publication
from shapeyard.tasks.pipeline.work import Phases, Work
from shapeyard.tasks.plan import Request, SetSize, Unit


class Train(JobKind):
    name = "train"

    def phases(self, request: Request, size: SetSize) -> Phases:
        count = protocols.job_rounds(size.labelled) if size.labelled else 0
        tested = math.ceil(size.labelled / count) if count > 1 else protocols.HELD_OUT_SAMPLE
        seed = request.learning.seed

        def held_out(labels: Array, groups: Array) -> list[Array]:
            return protocols.for_a_job(count, labels, groups, seed)

        # The last fit holds nothing out, and becomes the model.
        *steps, train = fitting.phases(request, size, fits=count + bool(count))
        model = Work.of("model", "writing model.h5", [partial(fitting.build_model, fit=count)])
        return [
            [extraction.stage(size)],
            [extraction.GATHER],
            [rounds.stage(held_out)],
            *steps,
            [compression.stage(request, count, tested), *train],
            [model, evaluation.stage(request, count, tested, with_baseline=False)],
            [labelling.stage(size.batches if 0 < size.labelled < size.shapes else 0)],
            [Work.of("publish", "writing the results", [_publish])],
        ]


def _publish(job: Job, unit: Unit) -> None:
    split = load(job, rounds.ROUNDS, rounds.Rounds)
    assessment = scoring.assess(job, split)
    classifiers = read_job_model(job).classifiers
    for method, score in assessment.scores.items():
        score.notes = classifiers[method].notes
    publication = Publication(job)
    answers = [*assessment.predictions.items(), *labelling.read_answers(job, "label")]
    findings = publication.findings(split.classes, split.originals, answers, split)
    publication.publish_all(publication.summary(findings, assessment), findings)
    job.publish_unit(MODEL, "model.h5")
    publication.finish(unit)
