"""The job that finds the morphotypes and odd shapes of a set without labels, and what to label."""

from shapeyard.tasks.job import Job
from shapeyard.tasks.pipeline import exploring, extraction, gathering, modelling, rounds, table
from shapeyard.tasks.pipeline.files import MODEL
from shapeyard.tasks.pipeline.kinds.kind import JobKind
from shapeyard.tasks.pipeline.publishing import Publication
from shapeyard.tasks.pipeline.work import Phases, Work
from shapeyard.tasks.plan import Request, SetSize, Unit

#: No classifier is trained, but the shapes are described as this one needs them.
DESCRIBED_FOR = ("combined",)


class Explore(JobKind):
    name = "explore"

    def phases(self, request: Request, size: SetSize) -> Phases:
        return [
            [extraction.stage(size, self.stored(request))],
            *gathering.phases(size, table.GATHER),
            [rounds.stage(lambda labels, groups: [])],
            *modelling.phases(request, size, fit=0),
            [exploring.EXPLORE, gathering.WRITE_SHAPES],
            [exploring.MORPHOTYPES],
            [Work.of("publish", "writing the results", [_publish])],
        ]


def _publish(job: Job, unit: Unit) -> None:
    split, publication = rounds.rounds_of(job), Publication(job)
    findings = publication.findings(split.classes, split.originals, ())
    publication.publish_all(publication.summary(findings), findings)
    job.publish_unit(MODEL, "model.h5")
    publication.finish(unit)
