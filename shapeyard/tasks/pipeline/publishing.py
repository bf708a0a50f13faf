"""The last stage: the tables, the summary and the report."""

from collections import defaultdict

import numpy as np

from shapeyard.learning.descriptors import UNLABELLED
from shapeyard.learning.methods import Answers, Predictions
from shapeyard.learning.protocols import first_equal
from shapeyard.parameters import Method
from shapeyard.ragged import Array
from shapeyard.storage.predictions import Findings, write_predictions
from shapeyard.storage.summary import Score, Summary
from shapeyard.storage.tables import write_table
from shapeyard.tasks.job import Job
from shapeyard.tasks.pipeline import scoring
from shapeyard.tasks.pipeline.extraction import Outcomes, all_outcomes
from shapeyard.tasks.pipeline.files import CATALOGUE, MODEL, SHAPES, gathered, load
from shapeyard.tasks.pipeline.labelling import read_answers
from shapeyard.tasks.pipeline.prepare import Catalogue, Skips
from shapeyard.tasks.pipeline.reporting import publish_report
from shapeyard.tasks.pipeline.rounds import ROUNDS, Rounds
from shapeyard.tasks.plan import Unit


def publish(job: Job, unit: Unit) -> None:
    plan, request = job.plan, job.plan.request
    catalogue, outcomes = load(job, CATALOGUE, Catalogue), all_outcomes(job)
    names = catalogue.names.take(outcomes.described)
    skipped = _skipped(catalogue, outcomes)
    with gathered(job) as shapes:
        originals = first_equal(shapes.descriptors.digests[:])

    scores: dict[Method, Score] = {}
    tested: dict[Method, Predictions] = {}
    protocol, notes = None, list(plan.notes)
    if request.kind == "label":
        given = np.full(len(names), UNLABELLED)
        with job.reading(MODEL) as file:
            classes = file["classes"][:]
    else:
        rounds = load(job, ROUNDS, Rounds)
        classes, given = rounds.classes, rounds.labels
        scores, tested = scoring.scores(job, given)
        protocol = scoring.protocol_in_words(plan, rounds)
        notes += scoring.caveats(rounds)

    findings = Findings(names, classes, given, originals, _answers(job, tested, outcomes.described))
    summary = Summary(
        name=plan.name,
        kind=request.kind,
        shapes=len(names),
        skipped=len(skipped),
        classes=len(classes),
        labelled_by_model=np.count_nonzero(findings.labelled_by_model),
        unfamiliar=np.count_nonzero(findings.unfamiliar & findings.labelled_by_model),
        duplicates=np.count_nonzero(findings.duplicate),
        doubtful_labels=np.count_nonzero(findings.doubtful),
        protocol=protocol,
        scores=scores,
        notes=notes,
        model_sha256=plan.model_sha256,
        extraction=request.extraction,
        learning=request.learning,
    )
    with job.publishing("summary.json") as path:
        path.write_text(summary.model_dump_json(indent=1) + "\n", encoding="utf-8")
    with job.publishing("skipped.csv") as path:
        write_table(path, list(vars(skipped)), zip(*vars(skipped).values(), strict=True))
    if request.kind != "evaluate":
        with job.publishing("predictions.csv") as path:
            write_predictions(path, findings)
        publish_report(job, summary, findings, skipped)
        job.publish_unit(SHAPES, "shapes.h5")
    if request.kind == "train":
        job.publish_unit(MODEL, "model.h5")
    with job.writing(unit):
        pass


def _skipped(catalogue: Catalogue, outcomes: Outcomes) -> Skips:
    failed = catalogue.names.take(outcomes.failed)
    return Skips.concatenate(
        [catalogue.skipped, Skips(failed.source, failed.item, outcomes.causes)]
    )


def _answers(
    job: Job, tested: dict[Method, Predictions], positions: Array
) -> dict[Method, Answers]:
    """One answer for each row: from the round that held it out, or from the final model."""
    parts = defaultdict(list, {method: [predictions] for method, predictions in tested.items()})
    for method, found in read_answers(job):
        parts[method].append(Predictions(np.searchsorted(positions, found.rows), found.answers))

    answers = {}
    for method in filter(parts.__contains__, Method):
        found = Predictions.concatenate(parts[method])
        blank = Answers(np.array([[UNLABELLED]]), np.array([[np.nan]]), np.array([np.nan]))
        chosen = np.full(len(positions), len(found))
        chosen[found.rows] = np.arange(len(found))
        answers[method] = Answers.concatenate([found.answers, blank]).take(chosen)
    return answers
