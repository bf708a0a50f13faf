"""The job that only measures accuracy, under a published protocol."""

import math

from shapeyard.datasets.entry import Entry
from shapeyard.errors import DatasetError
from shapeyard.learning import grouping, protocols
from shapeyard.learning.descriptors import Descriptor
from shapeyard.learning.methods import needs_of
from shapeyard.ragged import Array
from shapeyard.tasks.job import Job
from shapeyard.tasks.pipeline import (
    evaluation,
    extraction,
    fitting,
    gathering,
    rounds,
    scoring,
    table,
)
from shapeyard.tasks.pipeline.kinds.kind import JobKind
from shapeyard.tasks.pipeline.publishing import Publication
from shapeyard.tasks.pipeline.work import Phases, Work
from shapeyard.tasks.plan import Request, SetSize, Unit


class Evaluate(JobKind):
    name = "evaluate"

    def select(self, entries: list[Entry]) -> list[Entry]:
        if labelled := [entry for entry in entries if entry.label is not None or entry.objects]:
            return labelled
        raise DatasetError("no shape has a label to evaluate against; pass --labels")

    def stored(self, request: Request) -> frozenset[Descriptor]:
        """No shapes are published, so only what the methods read is computed."""
        return needs_of(request.methods) | {Descriptor.SIGNATURES}

    def phases(self, request: Request, size: SetSize) -> Phases:
        protocol, seed = str(request.protocol), request.learning.seed
        count = protocols.protocol_rounds(protocol)
        scored = min(size.labelled, protocols.MAX_CROSS_VALIDATED)

        def held_out(labels: Array, groups: Array) -> list[Array]:
            if not grouping.testable(labels, groups).any():
                raise DatasetError(
                    "accuracy cannot be measured: each class has a single shape, or a single group"
                )
            return protocols.published(protocol, labels, groups, seed)

        if protocol == "loo":
            measuring = [[evaluation.leave_one_out_stage(request, scored)]]
        else:
            tested = scored if protocol.startswith("split") else math.ceil(scored / count)
            measuring = fitting.phases(request, size, fits=count)
            measuring.append([evaluation.stage(request, count, tested, with_baseline=True)])
        return [
            [extraction.stage(size, self.stored(request))],
            *gathering.phases(size, table.GATHER),
            [rounds.stage(held_out, most_scored=protocols.MAX_CROSS_VALIDATED)],
            *measuring,
            [Work.of("publish", "writing the results", [_publish])],
        ]


def _publish(job: Job, unit: Unit) -> None:
    split = rounds.rounds_of(job)
    assessment, publication = scoring.assess(job, split), Publication(job)
    answers = assessment.predictions.items()
    findings = publication.findings(split.classes, split.originals, answers, split)
    publication.publish_summary(publication.summary(findings, assessment))
    publication.finish(unit)
