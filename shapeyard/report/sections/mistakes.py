"""The default method's mistakes, each beside the nearest shapes of both classes."""

from dataclasses import dataclass

import numpy as np

from shapeyard.learning.sampling import rank_in_class
from shapeyard.ragged import Array
from shapeyard.report.nearness import Nearness
from shapeyard.report.results import Results

_LISTED = 48
_NEIGHBOURS = 2


@dataclass(frozen=True)
class Mistake:
    """Shapes are given by their rows."""

    row: int
    like_given: Array
    like_chosen: Array


def mistakes(results: Results) -> list[Mistake]:
    """The surest first. Where they are too many, each confusion's surest are kept."""
    findings, tested = results.findings, results.tested
    given, predicted = findings.given, findings.predicted
    wrong = tested[given[tested] != predicted[tested]]
    wrong = wrong[np.argsort(-findings.best.confidence[wrong, 0], kind="stable")]
    turns = rank_in_class(given[wrong] * len(findings.classes) + predicted[wrong])
    listed = wrong[np.sort(np.argsort(turns, kind="stable")[:_LISTED])]
    nearness = Nearness(results.examples, results.summary.learning)

    def nearest(row: int, label: int) -> Array:
        others = np.flatnonzero((given == label) & (findings.originals != findings.originals[row]))
        return nearness.to_example(row, others)[:_NEIGHBOURS].copy()

    return [Mistake(row, nearest(row, given[row]), nearest(row, predicted[row])) for row in listed]
