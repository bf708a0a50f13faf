"""From a job's trials to each method's score, and the protocol in words."""

from collections import Counter, defaultdict

import numpy as np

from shapeyard import texts
from shapeyard.learning import metrics, protocols
from shapeyard.learning.descriptors import UNLABELLED
from shapeyard.learning.methods import Classifiers, Predictions
from shapeyard.parameters import Method
from shapeyard.ragged import Array
from shapeyard.storage.summary import Score
from shapeyard.tasks.job import Job
from shapeyard.tasks.pipeline.evaluation import Trial, place
from shapeyard.tasks.pipeline.files import MODEL, load
from shapeyard.tasks.pipeline.rounds import Rounds
from shapeyard.tasks.plan import Plan


def scores(job: Job, labels: Array) -> tuple[dict[Method, Score], dict[Method, Predictions]]:
    trials = defaultdict(list)
    for unit in job.plan.units("evaluate"):
        if (trial := load(job, unit, Trial)).predictions is not None:
            trials[place(job.plan, unit)[1]].append(trial)
    predictions = {
        method: Predictions.concatenate([trial.predictions for trial in some if trial.predictions])
        for method, some in trials.items()
    }
    found = {method: _score(trials[method], predictions[method], labels) for method in trials}
    if job.plan.request.kind == "train":
        classifiers = load(job, MODEL, Classifiers, "classifiers")
        for method, score in found.items():
            score.notes = classifiers[method].notes
    return found, predictions


def _score(trials: list[Trial], predictions: Predictions, labels: Array) -> Score:
    given, answers = labels[predictions.rows], predictions.answers
    right = answers.labels[:, 0] == given
    compressions = [trial.compression for trial in trials if trial.compression is not None]
    baselines = [trial.uncompressed for trial in trials if trial.uncompressed is not None]
    # Rounds may choose differently, so each note that the rounds made is kept, the commonest first.
    notes = Counter(
        n for trial in trials if trial.notes is not None for n in texts.decode(trial.notes)
    )
    return Score(
        accuracy=right.mean(),
        correct=right.sum(),
        total=len(right),
        balanced_accuracy=metrics.balanced_accuracy(given, right),
        interval=metrics.wilson_interval(right.mean(), len(np.unique(predictions.rows))),
        calibration_error=metrics.calibration_error(right, answers.confidence[:, 0]),
        compression=float(np.mean(compressions)) if compressions else None,
        uncompressed_accuracy=np.mean(np.concatenate(baselines) == given) if baselines else None,
        notes=[note for note, _ in notes.most_common(4)],
    )


def protocol_in_words(plan: Plan, rounds: Rounds) -> str | None:
    request, count = plan.request, len(rounds.held)
    kind, _, size = (request.protocol or "").partition(":")
    if not count:
        return None
    if kind == "loo":
        words = "leave one out" if request.leaves_out_single_shapes else "leave one group out"
    elif kind == "split":
        words = f"{count} seeded rounds of {size} training shapes a class"
    elif count > 1:
        words = f"{count}-fold cross-validation"
    else:
        words = f"a seeded sample of {len(rounds.held[0]):,} shapes held out"
    if not rounds.scored.all():
        words += f", scored on a seeded sample of {protocols.MAX_CROSS_VALIDATED:,} shapes"
    if len(np.unique(rounds.groups)) < len(rounds.groups) and kind != "loo":
        words += ", related shapes kept on one side"
    return words


def caveats(rounds: Rounds) -> list[str]:
    labelled = rounds.labels != UNLABELLED
    if not labelled.any():
        return ["No shape has a label, so the model serves `similar` only."]
    if not len(rounds.held):
        return ["No accuracy was measured: no class has shapes that can be kept apart."]
    pairs = np.unique([rounds.labels[labelled], rounds.groups[labelled]], axis=1)
    if lone := np.count_nonzero(np.bincount(pairs[0]) == 1):
        return [
            f"Classes with a single shape, or a single image or group: {lone}. "
            "They have nothing to train on when held out, and count as wrong."
        ]
    return []
