"""The parts from which each kind of job makes its last stage: the tables, summary and report."""

from collections import defaultdict
from collections.abc import Iterable

import numpy as np

from shapeyard import texts
from shapeyard.datasets.labels.corrections import unmatched_notes
from shapeyard.datasets.labels.parts import in_words
from shapeyard.learning import grouping
from shapeyard.learning.answers import Answers, Predictions
from shapeyard.learning.descriptors import UNLABELLED
from shapeyard.ragged import Array
from shapeyard.report.choosing import surest_first
from shapeyard.report.cleaning import cleaning_notes
from shapeyard.report.page import write_report
from shapeyard.report.results import Results, Sweep
from shapeyard.report.review.page import write_review
from shapeyard.report.shortcuts import shortcuts
from shapeyard.storage.model_records import read_examples
from shapeyard.storage.predictions import Findings, write_predictions
from shapeyard.storage.summary import Mistake, Summary
from shapeyard.storage.tables import write_table
from shapeyard.tasks.job import Job
from shapeyard.tasks.pipeline import exploring, mapping
from shapeyard.tasks.pipeline.files import MODEL, PENDING, SHAPES, load, read_job_model
from shapeyard.tasks.pipeline.gathering import roster_of
from shapeyard.tasks.pipeline.inputs import Skips
from shapeyard.tasks.pipeline.retraining import retraining_command
from shapeyard.tasks.pipeline.rounds import Rounds, in_part
from shapeyard.tasks.pipeline.scoring import Assessment
from shapeyard.tasks.pipeline.table import descriptors_of
from shapeyard.tasks.pipeline.testing import ModelTest
from shapeyard.tasks.plan import Unit

_MISTAKES_LISTED = 100


class Publication:
    def __init__(self, job: Job) -> None:
        self._job, self._plan = job, job.plan
        roster = roster_of(job)
        self._names, self._skipped, self._cuts = roster.names, roster.skipped, roster.cuts

    def findings(
        self,
        classes: Array,
        originals: Array,
        predictions: Iterable[tuple[str, Predictions]],
        rounds: Rounds | None = None,
    ) -> Findings:
        """Give each row one answer of each method. Without ``rounds``, no label was given."""
        by_method, count = defaultdict(list), len(self._names)
        for method, found in predictions:
            by_method[method].append(found)
        methods = [method for method in self._plan.request.methods if method in by_method]
        answers = {method: _by_row(by_method[method], count) for method in methods}
        given = rounds.labels if rounds else np.full(count, UNLABELLED)
        testable = grouping.testable(given, rounds.groups) if rounds else np.ones(count, bool)
        scored = np.ones(count, bool)
        overview = mapping.overview_of(self._job)
        return Findings(self._names, classes, given, originals, answers, testable, scored, overview)

    def tested(self, findings: Findings, copies: Array) -> tuple[Findings, Assessment]:
        """Score a finished model's findings, of which ``copies`` are copies of training shapes."""
        labels, counts_copies = self._names.label, self._plan.request.learning.split_copies
        meant, protocol = np.ones(len(labels), bool), "a given model on the set's labels"
        if split := self._plan.split:
            meant, protocol = in_part(self._job, split.tested), in_words(split)
        test = ModelTest.of(findings.classes, labels, meant, copies, scores_copies=counts_copies)
        return test.assess(findings, protocol)

    def summary(self, findings: Findings, assessment: Assessment | None = None) -> Summary:
        plan, assessment = self._plan, assessment or Assessment()
        overview = findings.overview
        structure = overview.structure if overview else None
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
            morphotypes=structure.morphotypes.max() + 1 if structure else 0,
            asked=np.count_nonzero(overview.ask) if overview else 0,
            of_unknown_classes=assessment.of_unknown_classes,
            copies_of_training=assessment.copies_of_training,
            protocol=assessment.protocol,
            optimistic=assessment.optimistic,
            scores=assessment.scores,
            mistakes=_surest_mistakes(findings),
            notes=[
                *plan.notes,
                *self._unmatched_corrections(),
                *self._cuts.notes,
                *self._notes_on_shapes(findings),
                *assessment.notes,
            ],
            model_sha256=plan.model_sha256,
            extraction=plan.request.extraction,
            learning=plan.request.learning,
        )

    def _notes_on_shapes(self, findings: Findings) -> list[str]:
        with descriptors_of(self._job) as table:
            return [*cleaning_notes(table), *shortcuts(table, findings.given, findings.classes)]

    def _unmatched_corrections(self) -> list[str]:
        """Name the corrections of objects that their pictures turned out not to hold."""
        if not len(pending := load(self._job, PENDING, Skips)):
            return []
        found = {
            (source, item or b"1")
            for table in (self._names, self._skipped)
            for source, item in zip(table.source.tolist(), table.item.tolist(), strict=True)
        }
        rows = zip(pending.source, pending.item, texts.decode(pending.cause), strict=True)
        return unmatched_notes(
            [words for source, item, words in rows if (source, item) not in found]
        )

    def publish_summary(self, summary: Summary) -> None:
        """Write `summary.json` and `skipped.csv`."""
        with self._job.publishing("summary.json") as path:
            path.write_text(summary.model_dump_json(indent=1) + "\n", encoding="utf-8")
        with self._job.publishing("skipped.csv") as path:
            columns = vars(self._skipped)
            write_table(path, list(columns), zip(*columns.values(), strict=True))

    def publish_all(
        self, summary: Summary, findings: Findings, vectors: Array | None = None
    ) -> None:
        """Write the summary, the predictions, the two pages and the shapes.

        ``vectors`` places the shapes in the gallery of a given model.
        """
        self.publish_summary(summary)
        with self._job.publishing("predictions.csv") as path:
            write_predictions(path, findings)
        self._publish_pages(summary, findings, vectors)
        self._job.publish_unit(SHAPES, "shapes.h5")

    def finish(self, unit: Unit) -> None:
        """Write the unit's own empty file, which says that the result is whole."""
        with self._job.writing(unit):
            pass

    def _publish_pages(self, summary: Summary, findings: Findings, vectors: Array | None) -> None:
        job, plan, skipped = self._job, self._plan, self._skipped
        with descriptors_of(job) as shapes, job.reading(MODEL) as model:
            results = Results(
                summary=summary,
                reading=plan.request.reading,
                findings=findings,
                drawings=shapes.drawings,
                skipped=(skipped.source, skipped.item, skipped.cause),
                examples=read_examples(model),
                prototypes=read_job_model(job).classifiers.prototypes,
                morphotype_prototypes=exploring.morphotype_prototypes(job),
                vectors=vectors,
                doubtful_cuts=self._cuts.doubtful,
                sweeps=[load(job, unit, Sweep) for unit in plan.units("compress")],
                stage_seconds=job.stage_seconds(),
                stage_purposes={stage.name: stage.purpose for stage in plan.stages},
            )
            with job.publishing("report.html") as path:
                write_report(path, results)
            with job.publishing("review.html") as path:
                write_review(path, results, plan.fingerprint, retraining_command(plan.request))


def _surest_mistakes(findings: Findings) -> list[Mistake]:
    rows, names, classes = findings.tested, findings.names, findings.classes
    rows = rows[findings.given[rows] != findings.predicted[rows]]
    confidence = findings.best.confidence[:, 0]
    return [
        Mistake(
            source=names.source[row].decode(),
            item=names.item[row].decode(),
            given_label=names.label[row].decode(),
            label=classes[findings.predicted[row]].decode(),
            confidence=round(float(confidence[row]), 4),
        )
        for row in surest_first(findings, rows)[:_MISTAKES_LISTED]
    ]


def _by_row(parts: list[Predictions], count: int) -> Answers:
    """Put the answers in the order of the rows. Where there is none, the label is `UNLABELLED`."""
    top = max(part.answers.labels.shape[1] for part in parts)
    labels = np.full((count, top), UNLABELLED, np.int32)
    confidence, familiarity = np.full((count, top), np.nan), np.full(count, np.nan)
    for part in parts:
        ranks = slice(part.answers.labels.shape[1])
        labels[part.rows, ranks] = part.answers.labels
        confidence[part.rows, ranks] = part.answers.confidence
        familiarity[part.rows] = part.answers.familiarity
    return Answers(labels, confidence, familiarity)
