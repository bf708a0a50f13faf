"""`predictions.csv`: one row for each usable shape."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from shapeyard.learning.answers import Answers
from shapeyard.learning.descriptors import UNLABELLED
from shapeyard.learning.exploring.overview import Overview
from shapeyard.learning.methods import identifier
from shapeyard.ragged import Array
from shapeyard.storage.names import Names
from shapeyard.storage.tables import write_table

#: A label is doubtful where a model that never saw the shape is this sure of another.
DOUBT_ABOVE = 0.8
#: How many of its likeliest classes are kept for a shape that a finished model labels.
SUGGESTIONS = 3
_ROWS_AT_A_TIME = 10_000


@dataclass(frozen=True, eq=False)
class Findings:
    """What a job found for each row of `shapes.h5`."""

    names: Names
    classes: Array
    #: The class number that the user gave, or `UNLABELLED`.
    given: Array
    #: The first row that holds the same shape; a row's own number unless it is a duplicate.
    originals: Array
    #: The default method first. A shape that no round tested has the label `UNLABELLED`.
    answers: dict[str, Answers]
    #: Whether each row's class was left to train on when the row was held out.
    testable: Array
    #: Whether each row's answer, if it has one and a given label, counts towards the accuracy.
    scored: Array
    overview: Overview | None = None

    @cached_property
    def best(self) -> Answers:
        none = np.full((len(self.given), 1), np.nan)
        blank = Answers(np.full(none.shape, UNLABELLED), none, none[:, 0])
        return next(iter(self.answers.values()), blank)

    @property
    def predicted(self) -> Array:
        return self.best.labels[:, 0]

    @property
    def labelled_by_model(self) -> Array:
        return np.asarray((self.given == UNLABELLED) & (self.predicted != UNLABELLED))

    @cached_property
    def tested(self) -> Array:
        """The labelled rows that a model labelled without having seen them."""
        answered = (self.given != UNLABELLED) & (self.predicted != UNLABELLED)
        return np.flatnonzero(answered & self.scored)

    @property
    def knows_familiarity(self) -> bool:
        return not np.isnan(self.best.familiarity).all()

    @cached_property
    def unfamiliar(self) -> Array:
        return self.best.unfamiliar

    @cached_property
    def duplicate(self) -> Array:
        return np.asarray(self.originals != np.arange(len(self.originals)))

    @cached_property
    def doubtful(self) -> Array:
        sure = self.testable & (self.best.confidence[:, 0] >= DOUBT_ABOVE)
        return np.asarray(sure & (self.given != UNLABELLED) & (self.given != self.predicted))


def write_predictions(path: Path, findings: Findings) -> None:
    others = list(findings.answers)[1:]
    header = ["source", "item", "given_label", "label", "confidence", "familiarity", "unfamiliar"]
    header += ["doubtful_label", "duplicate_of", *(f"label_by_{identifier(m)}" for m in others)]
    header += _overview_columns(findings.overview, np.arange(0))
    write_table(path, header, _rows(findings, others))


def rounded(fractions: Array) -> list[float | None]:
    values = fractions.astype(np.float64).round(4)
    return list(np.where(np.isnan(values), np.array(None), values).tolist())


def _rows(findings: Findings, others: list[str]) -> Iterator[tuple[object, ...]]:
    # `UNLABELLED` is -1, which picks the last name.
    classes = np.append(findings.classes, b"")
    for start in range(0, len(findings.names), _ROWS_AT_A_TIME):
        rows = np.arange(start, min(start + _ROWS_AT_A_TIME, len(findings.names)))
        names, best = findings.names.take(rows), findings.best.take(rows)
        firsts = findings.names.take(findings.originals[rows])
        originals = firsts.source + np.where(firsts.item != b"", b"#", b"") + firsts.item
        yield from zip(
            names.source.tolist(),
            names.item.tolist(),
            names.label.tolist(),
            classes[best.labels[:, 0]].tolist(),
            rounded(best.confidence[:, 0]),
            rounded(best.familiarity),
            np.where(np.isnan(best.familiarity), np.array(None), best.unfamiliar).tolist(),
            findings.doubtful[rows].tolist(),
            np.where(findings.duplicate[rows], originals, b"").tolist(),
            *(classes[findings.answers[method].labels[rows, 0]] for method in others),
            *_overview_columns(findings.overview, rows).values(),
            strict=True,
        )


def _overview_columns(overview: Overview | None, rows: Array) -> dict[str, Sequence[object]]:
    if overview is None:
        return {}
    columns: dict[str, Sequence[object]] = {"ask": [n or None for n in overview.ask[rows].tolist()]}
    if structure := overview.structure:
        columns["morphotype"] = (structure.morphotypes[rows] + 1).tolist()
        columns["oddness"] = rounded(structure.oddness[rows])
    x, y = overview.coordinates[rows].T
    return columns | {"map_x": rounded(x), "map_y": rounded(y)}
