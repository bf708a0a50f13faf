"""`predictions.csv`: one row for each usable shape."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from shapeyard.learning.answers import Answers
from shapeyard.learning.descriptors import UNLABELLED
from shapeyard.learning.exploring.overview import Overview
from shapeyard.learning.methods import identifier
from shapeyard.ragged import Array
from shapeyard.storage.long_tables import write_columns
from shapeyard.storage.names import Names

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
    count = len(findings.names)
    blocks = np.array_split(np.arange(count), count // _ROWS_AT_A_TIME + 1)
    write_columns(path, (_columns(findings, rows) for rows in blocks))


def rounded(fractions: Array) -> Array:
    """Return the figures to as many places as the tables show."""
    return fractions.astype(np.float64).round(4)


def _columns(findings: Findings, rows: Array) -> dict[str, Array]:
    # `UNLABELLED` is -1, which picks the last name.
    classes = np.append(findings.classes, b"")
    names, best = findings.names.take(rows), findings.best.take(rows)
    firsts = findings.names.take(findings.originals[rows])
    originals = firsts.source + np.where(firsts.item != b"", b"#", b"") + firsts.item
    columns = {
        "source": names.source,
        "item": names.item,
        "given_label": names.label,
        "label": classes[best.labels[:, 0]],
        "confidence": rounded(best.confidence[:, 0]),
        "familiarity": rounded(best.familiarity),
        "unfamiliar": np.ma.masked_where(np.isnan(best.familiarity), best.unfamiliar),
        "doubtful_label": findings.doubtful[rows],
        "duplicate_of": np.where(findings.duplicate[rows], originals, b""),
    }
    for method, answers in list(findings.answers.items())[1:]:
        columns[f"label_by_{identifier(method)}"] = classes[answers.labels[rows, 0]]
    return columns | (_overview_columns(findings.overview, rows) if findings.overview else {})


def _overview_columns(overview: Overview, rows: Array) -> dict[str, Array]:
    columns: dict[str, Array] = {"ask": np.ma.masked_equal(overview.ask[rows], 0)}
    if structure := overview.structure:
        columns["morphotype"] = structure.morphotypes[rows] + 1
        columns["oddness"] = rounded(structure.oddness[rows])
    x, y = rounded(overview.coordinates[rows]).T
    return columns | {"map_x": x, "map_y": y}
