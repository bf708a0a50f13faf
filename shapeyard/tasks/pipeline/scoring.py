"""From a job's trials to each method's score, with what a reader should know about it."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field

import numpy as np

from shapeyard import texts
from shapeyard.learning import grouping, metrics, protocols
from shapeyard.learning.answers import Predictions, Trial
from shapeyard.ragged import Array
from shapeyard.storage.summary import Confusion, Score
from shapeyard.tasks.job import Job
from shapeyard.tasks.pipeline.evaluation import Evaluated
from shapeyard.tasks.pipeline.files import load
from shapeyard.tasks.pipeline.rounds import Rounds
from shapeyard.tasks.plan import Request

_CLASSES_NAMED = 3
_CONFUSIONS_LISTED = 100


@dataclass(frozen=True)
class Assessment:
    scores: dict[str, Score] = field(default_factory=dict)
    predictions: dict[str, Predictions] = field(default_factory=dict)
    #: In words. None where no accuracy could be measured.
    protocol: str | None = None
    #: Whether shapes were tested by a model that had seen their copy or their image.
    optimistic: bool = False
    notes: list[str] = field(default_factory=list)
    #: How many test shapes were left out of the scores, for each of two reasons.
    of_unknown_classes: int = 0
    copies_of_training: int = 0


def assess(job: Job, rounds: Rounds) -> Assessment:
    if not len(rounds.held):
        note = "No accuracy can be measured: each class has a single shape, or a single group."
        return Assessment(notes=[note])
    request, parts = job.plan.request, defaultdict(list)
    for unit in job.plan.units("evaluate"):
        if (found := load(job, unit, Evaluated)).trial:
            parts[found.method].append(found.trial)
    trials = {method: Trial.concatenate(some) for method, some in parts.items()}
    # Copies are no further evidence, unless a published protocol counts them.
    specimens = np.arange(len(rounds.labels)) if request.learning.split_copies else rounds.originals
    warnings = _reasons_for_optimism(request, rounds)
    return Assessment(
        {
            method: score(t, rounds.labels, rounds.classes, specimens)
            for method, t in trials.items()
        },
        {method: trial.predictions for method, trial in trials.items()},
        _protocol_in_words(request, rounds) + "; optimistic" * bool(warnings),
        bool(warnings),
        warnings + _untestable_classes(rounds),
    )


def score(trial: Trial, labels: Array, classes: Array, specimens: Array) -> Score:
    """Score a trial against each row's label. Rows that share a specimen are one observation."""
    rows, answers = trial.predictions.rows, trial.predictions.answers
    given = labels[rows]
    right = answers.labels[:, 0] == given
    # Rounds may choose differently, so each note that the rounds made is kept, the commonest first.
    notes = Counter(texts.decode(trial.notes))
    confusions = Counter(zip(given[~right], answers.labels[~right, 0], strict=True))
    return Score(
        accuracy=right.mean(),
        correct=right.sum(),
        total=len(right),
        balanced_accuracy=metrics.balanced_accuracy(given, right),
        interval=metrics.wilson_interval(right.mean(), len(np.unique(specimens[rows]))),
        calibration_error=metrics.calibration_error(right, answers.confidence[:, 0]),
        compression=trial.compression,
        uncompressed_accuracy=(
            None if trial.uncompressed is None else np.mean(trial.uncompressed == given)
        ),
        notes=[note for note, _ in notes.most_common(4)],
        confusions=[
            Confusion(given_label=classes[a].decode(), label=classes[b].decode(), shapes=count)
            for (a, b), count in confusions.most_common(_CONFUSIONS_LISTED)
        ],
    )


def _protocol_in_words(request: Request, rounds: Rounds) -> str:
    kind, _, size = (request.protocol or "").partition(":")
    count, grouped = len(rounds.held), len(np.unique(rounds.groups)) < len(rounds.groups)
    if kind == "loo":
        words = "leave one out"
    elif kind == "split":
        words = f"{count} seeded rounds of {size} training shapes a class"
    elif count > 1:
        words = f"{count}-fold cross-validation"
    else:
        words = f"a seeded sample of {len(rounds.held[0]):,} shapes held out"
    if not rounds.scored.all():
        words += f", scored on a seeded sample of {protocols.MAX_CROSS_VALIDATED:,} shapes"
    return words + ", related shapes kept on one side" * grouped


def _reasons_for_optimism(request: Request, rounds: Rounds) -> list[str]:
    reasons = []
    if request.learning.split_copies and len(np.unique(rounds.originals)) < len(rounds.originals):
        reasons.append(
            "The accuracy is optimistic for new specimens: --split-copies let copies of a shape "
            "fall on both sides of a split."
        )
    if len(classes := rounds.grouping.of_one_shape):
        reasons.append(
            f"Classes that are one shape many times: {named(rounds.classes[classes])}. "
            "Their copies were held out singly. "
            "That suits machined parts, and is optimistic where specimens vary."
        )
    if len(classes := rounds.grouping.of_one_image):
        reasons.append(
            f"Classes whose shapes come from one image: {named(rounds.classes[classes])}. "
            "Their shapes were held out singly, so the accuracy is optimistic for a new image."
        )
    return reasons


def _untestable_classes(rounds: Rounds) -> list[str]:
    if not len(classes := grouping.lone_classes(rounds.labels, rounds.groups)):
        return []
    return [
        f"Classes with a single shape or group: {named(rounds.classes[classes])}. "
        "They have nothing to train on when held out, and count as wrong."
    ]


def named(classes: Array) -> str:
    """Return the number of these class names, and the first few."""
    names = ", ".join(map(repr, texts.decode(classes[:_CLASSES_NAMED])))
    return f"{len(classes):,} ({names}{', …' * (len(classes) > _CLASSES_NAMED)})"
