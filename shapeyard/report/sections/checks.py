"""What is worth a second look in the dataset: doubtful labels, duplicates and skipped files."""

from dataclasses import dataclass

import numpy as np

from shapeyard.ragged import Array
from shapeyard.report.choosing import in_turns, surest_first
from shapeyard.report.results import Results
from shapeyard.report.text import shape_name, shown

_SHAPES_LISTED = 50
_FILES_LISTED = 200
# Sorting copies the causes, which are long.
_FILES_SORTED = 50_000


@dataclass(frozen=True)
class Checks:
    #: Rows, the surest contradiction first.
    doubtful: Array
    #: Rows, first those whose label differs from their original's.
    duplicates: Array
    conflicts: int
    #: Names and causes. Every cause comes once before any comes twice.
    skipped: list[tuple[str, str]]


def checks(results: Results) -> Checks:
    findings = results.findings
    doubtful, duplicates = np.flatnonzero(findings.doubtful), np.flatnonzero(findings.duplicate)
    own, first = (
        findings.names.label[rows] for rows in (duplicates, findings.originals[duplicates])
    )
    conflicting = (own != first) & (own != b"") & (first != b"")
    sources, items, causes = results.skipped
    return Checks(
        surest_first(findings, doubtful)[:_SHAPES_LISTED],
        duplicates[np.argsort(~conflicting, kind="stable")[:_SHAPES_LISTED]],
        int(conflicting.sum()),
        [
            (shape_name(sources[row], items[row]), shown(causes[row], 200))
            for row in in_turns(causes[:_FILES_SORTED])[:_FILES_LISTED]
        ],
    )
