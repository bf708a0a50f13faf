"""Telling a model's guesses from a person's labels, in the tables that Shapeyard itself writes."""

import re
from dataclasses import dataclass
from typing import Self

from shapeyard.datasets.files.rows import Row, cell, plain_heading
from shapeyard.formulas import unescaped

_OWN_HEADINGS = {"givenlabel", "familiarity", "unfamiliar", "doubtfullabel"}
_ANSWER = re.compile(r"label(by\w+|\d+)?")


ADVICE = "type your labels in the column given_label, or empty the confidence beside each"


@dataclass(frozen=True)
class PredictionColumns:
    """The columns of `predictions.csv`, or of what `classify` prints."""

    given: int | None
    label: int | None
    confidence: int | None
    #: Every column in which a model names a class.
    answers: frozenset[int]

    @classmethod
    def among(cls, headings: Row) -> Self | None:
        """Return None for any other table."""
        plain = [plain_heading(heading) for heading in headings]
        if _OWN_HEADINGS.isdisjoint(plain) and not {"source", "label", "confidence"} <= set(plain):
            return None
        given, label, confidence = (
            plain.index(each) if each in plain else None
            for each in ("givenlabel", "label", "confidence")
        )
        answers = (column for column, heading in enumerate(plain) if _ANSWER.fullmatch(heading))
        return cls(given, label, confidence, frozenset(answers))

    def label_by_a_person(self, row: Row) -> str:
        """Return the row's label if it stands with an empty confidence, and else the given one."""
        is_typed = self.confidence is not None and not cell(row, self.confidence)
        return unescaped((cell(row, self.label) if is_typed else "") or cell(row, self.given))

    def has_guess(self, row: Row) -> bool:
        """Tell whether the row's label is a model's, and differs from any given one."""
        return unescaped(cell(row, self.label)) not in ("", self.label_by_a_person(row))


def guesses_note(table: str, count: int) -> str:
    return (
        f"Labels of {table} that are a model's guesses, and are not used: {count:,}. "
        f"To correct them, {ADVICE}."
    )
