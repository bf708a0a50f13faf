"""The parts from which each kind of job makes its last stage: the tables, summary and report."""

from collections import defaultdict
from collections.abc import Iterable

import numpy as np

from shapeyard.learning import grouping
from shapeyard.learning.answers import Answers, Predictions
from shapeyard.learning.descriptors import UNLABELLED
from shapeyard.ragged import Array
from shapeyard.report.page import write_report
from shapeyard.report.results import Results, Sweep
from shapeyard.storage.model_records import read_examples
from shapeyard.storage.predictions import Findings, write_predictions
from shapeyard.storage.summary import Summary
from shapeyard.storage.tables import write_table
from shapeyard.tasks.job import Job
from shapeyard.tasks.pipeline.extraction import all_skips
from shapeyard.tasks.pipeline.files import MODEL, SHAPES, gathered, load, read_job_model
from shapeyard.tasks.pipeline.rounds import Rounds
from shapeyard.tasks.pipeline.scoring import Assessment
from shapeyard.tasks.plan import Unit


class Publication:
    def __init__(self, job: Job) -> None:
        self._job, self._plan = job, job.plan
        self._skipped = all_skips(job)
        with gathered(job) as shapes:
            self._names = shapes.names.take(np.arange(len(shapes)))

    def findings(
        self,
        classes: Array,
        originals: Array,
        predictions: Iterable[tuple[str, Predictions]],
        rounds: Rounds | None = None,
    ) -> Findings:
        """Give each row one answer of each method. Without ``rounds``, no label was given."""
        parts, count = defaultdict(list), len(self._names)
        for method, found in predictions:
            parts[method].append(found)
        methods = [method for method in self._plan.request.methods if method in parts]
        answers = {method: _by_row(parts[method], count) for method in methods}
        given = rounds.labels if rounds else np.full(count, UNLABELLED)
        testable = grouping.testable(given, rounds.groups) if rounds else np.ones(count, bool)
        return Findings(self._names, classes, given, originals, answers, testable)

    def summary(self, findings: Findings, assessment: Assessment | None = None) -> Summary:
        plan, assessment = self._plan, assessment or Assessment()
        return Summary(
            name=plan.name,
            kind=plan.kind,
            shapes=len(self._names),
            skipped=len(self._skipped),
            classes=len(findings.classes),
            labelled_by_model=np.count_nonzero(findings.labelled_by_model),
            unfamiliar=np.count_nonzero(findings.unfamiliar & findings.labelled_by_model),
            duplicates=np.count_nonzero(findings.duplicate),
            doubtful_labels=np.count_nonzero(findings.doubtful),
            protocol=assessment.protocol,
            optimistic=assessment.optimistic,
            scores=assessment.scores,
            notes=[*plan.notes, *assessment.notes],
            model_sha256=plan.model_sha256,
            extraction=plan.request.extraction,
            learning=plan.request.learning,
        )

    def publish_summary(self, summary: Summary) -> None:
        """Write `summary.json` and `skipped.csv`."""
        with self._job.publishing("summary.json") as path:
            path.write_text(summary.model_dump_json(indent=1) + "\n", encoding="utf-8")
        with self._job.publishing("skipped.csv") as path:
            columns = vars(self._skipped)
            write_table(path, list(columns), zip(*columns.values(), strict=True))

    def publish_all(self, summary: Summary, findings: Findings) -> None:
        """Write the summary, the predictions, the report and the shapes."""
        self.publish_summary(summary)
        with self._job.publishing("predictions.csv") as path:
            write_predictions(path, findings)
        self._publish_report(summary, findings)
        self._job.publish_unit(SHAPES, "shapes.h5")

    def finish(self, unit: Unit) -> None:
        """Write the unit's own empty file, which says that the result is whole."""
        with self._job.writing(unit):
            pass

    def _publish_report(self, summary: Summary, findings: Findings) -> None:
        job, plan, skipped = self._job, self._plan, self._skipped
        with gathered(job) as shapes, job.reading(MODEL) as model:
            results = Results(
                summary=summary,
                reading=plan.request.reading,
                findings=findings,
                drawings=shapes.descriptors.drawings,
                skipped=(skipped.source, skipped.item, skipped.cause),
                examples=read_examples(model),
                prototypes=read_job_model(job).classifiers.prototypes,
                sweeps=[load(job, unit, Sweep) for unit in plan.units("compress")],
                stage_seconds=job.stage_seconds(),
                stage_purposes={stage.name: stage.purpose for stage in plan.stages},
            )
            with job.publishing("report.html") as path:
                write_report(path, results)


def _by_row(parts: list[Predictions], count: int) -> Answers:
    """Put the answers in the order of the rows. A row that has none gets `UNLABELLED`."""
    found = Predictions.concatenate(parts)
    blank = Answers(np.array([[UNLABELLED]]), np.array([[np.nan]]), np.array([np.nan]))
    chosen = np.full(count, len(found))
    chosen[found.rows] = np.arange(len(found))
    return Answers.concatenate([found.answers, blank]).take(chosen)
