"""The shapes that came without a label, and what the model called them."""

from dataclasses import dataclass

import numpy as np

from shapeyard.ragged import Array
from shapeyard.report.results import Results
from shapeyard.report.sections.classes import MAX_TABLE_ROWS

_SHAPES_LISTED = 36


@dataclass(frozen=True)
class Tally:
    name: str
    shapes: int
    confidence: float
    unfamiliar: int


@dataclass(frozen=True)
class Labelled:
    shapes: int
    #: How many of them are unfamiliar.
    strange: int
    #: The commonest label first.
    tallies: list[Tally]
    labels_used: int
    #: Rows, the worst first.
    unfamiliar: Array
    least_sure: Array


def labelled(results: Results) -> Labelled:
    findings = results.findings
    rows = np.flatnonzero(findings.labelled_by_model)
    labels, confidence = findings.predicted[rows], findings.best.confidence[rows, 0]
    counts, sums = np.bincount(labels), np.bincount(labels, confidence)
    strange = rows[findings.unfamiliar[rows]]
    flagged = np.bincount(findings.predicted[strange], minlength=len(counts))
    used = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
    # Familiarity is a rank, so all shapes stranger than any in training tie.
    best = findings.best
    strangest = np.lexsort([best.confidence[strange, 0], best.familiarity[strange]])
    return Labelled(
        len(rows),
        len(strange),
        [
            Tally(
                results.classes[label], counts[label], sums[label] / counts[label], flagged[label]
            )
            for label in used[:MAX_TABLE_ROWS]
        ],
        len(used),
        strange[strangest[:_SHAPES_LISTED]],
        rows[np.argsort(confidence, kind="stable")[:_SHAPES_LISTED]],
    )
