"""The default method's mistakes, each beside the nearest shapes of both classes."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from shapeyard.learning.sampling import plain_sample
from shapeyard.ragged import Array
from shapeyard.report.choosing import in_turns, surest_first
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
    wrong = surest_first(findings, tested[given[tested] != predicted[tested]])
    confusions = given[wrong] * len(findings.classes) + predicted[wrong]
    listed = wrong[np.sort(in_turns(confusions)[:_LISTED])]
    learning = results.summary.learning
    nearness = Nearness(results.examples, learning)
    labels = results.examples.names.label[:]

    @cache
    def searched(label: int) -> Array:
        rows = np.flatnonzero(labels == findings.classes[label])
        return plain_sample(rows, MAX_SEARCHED, learning.seed)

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
