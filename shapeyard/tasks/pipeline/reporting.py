"""Gathering from a job's files what its report shows."""

from shapeyard.learning.prototypes.model import PrototypeModel
from shapeyard.parameters import Method
from shapeyard.report.page import write_report
from shapeyard.report.results import Results, Sweep
from shapeyard.storage.model import read_examples
from shapeyard.storage.predictions import Findings
from shapeyard.storage.records import read_record
from shapeyard.storage.summary import Summary
from shapeyard.tasks.job import Job
from shapeyard.tasks.pipeline.files import MODEL, gathered, load
from shapeyard.tasks.pipeline.prepare import Skips


def publish_report(job: Job, summary: Summary, findings: Findings, skipped: Skips) -> None:
    with gathered(job) as shapes, job.reading(MODEL) as model:
        prototypes = None
        if Method.PROTOTYPES in job.plan.request.methods and summary.classes:
            prototypes = read_record(model["classifiers/prototypes"], PrototypeModel)
        results = Results(
            summary=summary,
            reading=job.plan.request.reading,
            findings=findings,
            drawings=shapes.descriptors.drawings,
            skipped=(skipped.source, skipped.item, skipped.cause),
            examples=read_examples(model),
            prototypes=prototypes,
            sweeps=[load(job, unit, Sweep) for unit in job.plan.units("compress")],
            stage_seconds=job.stage_seconds(),
        )
        with job.publishing("report.html") as path:
            write_report(path, results)
