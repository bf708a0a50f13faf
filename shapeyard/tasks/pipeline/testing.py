"""Scoring a finished model on labelled shapes that it did not learn from."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from shapeyard import texts
from shapeyard.learning.answers import Answers, Predictions, Trial
from shapeyard.learning.descriptors import UNLABELLED
from shapeyard.ragged import Array
from shapeyard.storage.predictions import Findings
from shapeyard.tasks.pipeline.scoring import Assessment, named, score

_OPTIMISTIC = "; optimistic"


@dataclass(frozen=True, eq=False)
class ModelTest:
    """Each array but `classes` has a value for each row of `shapes.h5`."""

    #: The model's classes, and after them those that only the set has.
    classes: Array
    given: Array
    #: The labelled rows that are meant for testing.
    meant: Array
    #: The rows of a class that the model lacks.
    unknown: Array
    #: The rows that are copies of a shape that the model learned from.
    copies: Array
    #: Whether the copies are scored all the same, as published protocols do.
    scores_copies: bool

    @classmethod
    def of(
        cls, known: Array, labels: Array, meant: Array, copies: Array, *, scores_copies: bool
    ) -> Self:
        """Number the rows' ``labels`` by the model's ``known`` classes."""
        names, places = np.unique(labels, return_inverse=True)
        classes = np.concatenate([known, np.setdiff1d(names, np.append(known, b""))])
        numbers = {name: number for number, name in enumerate(classes.tolist())}
        given = np.array([numbers.get(name, UNLABELLED) for name in names.tolist()])[places]
        meant = meant & (given != UNLABELLED)
        return cls(classes, given, meant, given >= len(known), copies, scores_copies)

    def assess(self, findings: Findings, protocol: str) -> tuple[Findings, Assessment]:
        """Return the findings with the given labels, and each method's score."""
        unknown, copies = self.meant & self.unknown, self.meant & self.copies & ~self.unknown
        scored = self.meant & ~unknown & (self.scores_copies | ~copies)
        findings = replace(
            findings, classes=self.classes, given=self.given, testable=~self.unknown, scored=scored
        )
        notes = self._unknown_note(findings, unknown) + self._copies_note(findings, copies)
        assessment = Assessment(
            notes=notes,
            of_unknown_classes=int(unknown.sum()),
            copies_of_training=int(np.sum(copies & ~scored)),
        )
        if not scored.any():
            notes += ["No shape is left to measure the accuracy on."] * bool(notes)
            return findings, assessment
        optimistic = bool((copies & scored).any())
        return findings, replace(
            assessment,
            scores={
                method: score(trial, self.given, self.classes, findings.originals)
                for method, trial in _trials(findings.answers, np.flatnonzero(scored)).items()
            },
            protocol=protocol + _OPTIMISTIC * optimistic,
            optimistic=optimistic,
        )

    def _unknown_note(self, findings: Findings, rows: Array) -> list[str]:
        if not rows.any():
            return []
        note = (
            f"Classes that the model lacks: {named(self.classes[np.unique(self.given[rows])])}. "
            f"Their shapes ({rows.sum():,}) are left out of the accuracy"
        )
        if findings.knows_familiarity:
            note += f"; it flagged {findings.unfamiliar[rows].sum():,} of them as unfamiliar"
        return [note + "."]

    def _copies_note(self, findings: Findings, rows: Array) -> list[str]:
        if not rows.any():
            return []
        right = np.count_nonzero(findings.predicted[rows] == self.given[rows])
        fate = (
            "--split-copies counts them, so the accuracy is optimistic for new specimens"
            if self.scores_copies
            else "They are left out of the accuracy; --split-copies counts them"
        )
        return [
            f"Test shapes that are copies of training shapes: {rows.sum():,}, "
            f"of which the model got {right:,} right. {fate}."
        ]


def warned_of_relatives(assessment: Assessment, findings: Findings, learned: Array) -> Assessment:
    """Call the accuracy optimistic where the set's own split parts a group or a picture."""
    related = np.zeros(len(learned), bool)
    for keys in (findings.names.group, findings.names.image):
        related |= (keys != b"") & np.isin(keys, keys[learned])
    if not (count := np.count_nonzero(related[findings.tested])):
        return assessment
    note = (
        f"Test shapes that share a group or a picture with a training shape: {count:,}. "
        "The accuracy is optimistic for new ones; --split none keeps each on one side."
    )
    protocol = str(assessment.protocol).removesuffix(_OPTIMISTIC) + _OPTIMISTIC
    return replace(assessment, optimistic=True, protocol=protocol, notes=[*assessment.notes, note])


def _trials(answers: Mapping[str, Answers], rows: Array) -> dict[str, Trial]:
    return {
        method: Trial(Predictions(rows, found.take(rows)), texts.encode([]))
        for method, found in answers.items()
    }
