"""The default method's mistakes, each beside the nearest shapes of both classes."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from shapeyard.learning.sampling import balanced_sample, rank_in_class
from shapeyard.ragged import Array
from shapeyard.report.nearness import Nearness
from shapeyard.report.results import Results

#: A larger class is searched for neighbours among a seeded sample of this many.
MAX_SEARCHED = 1000
_LISTED = 48
_NEIGHBOURS = 2


@dataclass(frozen=True)
class DrawnMistake:
    """A row of the job's shapes, and the nearest rows of the model's examples."""

    row: int
    like_given: Array
    like_chosen: Array


def mistakes(results: Results) -> list[DrawnMistake]:
    """The surest first. Where they are too many, each confusion's surest are kept."""
    findings, tested = results.findings, results.tested
    given, predicted = findings.given, findings.predicted
    wrong = tested[given[tested] != predicted[tested]]
    wrong = wrong[np.argsort(-findings.best.confidence[wrong, 0], kind="stable")]
    turns = rank_in_class(given[wrong] * len(findings.classes) + predicted[wrong])
    listed = wrong[np.sort(np.argsort(turns, kind="stable")[:_LISTED])]
    learning = results.summary.learning
    nearness = Nearness(results.examples, learning)
    labels = results.examples.names.label[:]

    @cache
    def searched(label: int) -> Array:
        rows = np.flatnonzero(labels == findings.classes[label])
        return np.asarray(rows[balanced_sample(np.zeros_like(rows), MAX_SEARCHED, learning.seed)])

    def nearest(row: int, label: int) -> Array:
        rows = searched(label)
        if results.summary.model_sha256:
            vector = None if results.vectors is None else results.vectors[row]
            return nearness.to_outlines(results.drawings.outlines(row), vector, rows)[:_NEIGHBOURS]
        others = rows[findings.originals[rows] != findings.originals[row]]
        return nearness.to_example(row, others)[:_NEIGHBOURS]

    return [
        DrawnMistake(row, nearest(row, given[row]), nearest(row, predicted[row])) for row in listed
    ]
