"""All that a report is made from. Large columns may be lazy, so their files must stay open."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from shapeyard.datasets.options import Reading
from shapeyard.learning.descriptors import UNLABELLED, Drawings
from shapeyard.learning.prototypes.classifier import PrototypeModel
from shapeyard.ragged import Array
from shapeyard.report.text import shown
from shapeyard.storage.model_records import Examples
from shapeyard.storage.predictions import Findings
from shapeyard.storage.summary import Summary


@dataclass(frozen=True, eq=False)
class Sweep:
    """One round's held-out errors at rising compressions; empty if it had nothing to test."""

    prototypes: Array
    wrong: Array
    trained: int
    tested: int
    classes: int
    #: Whether the round's shapes were too many to use them all.
    sampled: bool


@dataclass(frozen=True, eq=False)
class Results:
    summary: Summary
    reading: Reading
    findings: Findings
    drawings: Drawings
    #: The columns source, item and cause.
    skipped: tuple[Array, Array, Array]
    #: The model's training shapes: the job's own rows, unless it labels with a given model.
    examples: Examples
    prototypes: PrototypeModel | None
    sweeps: list[Sweep]
    stage_seconds: dict[str, float]
    stage_purposes: dict[str, str]

    @cached_property
    def classes(self) -> list[str]:
        return [shown(name) for name in self.findings.classes]

    @cached_property
    def tested(self) -> Array:
        """The labelled rows that a model labelled without having seen them."""
        findings = self.findings
        return np.flatnonzero((findings.given != UNLABELLED) & (findings.predicted != UNLABELLED))
