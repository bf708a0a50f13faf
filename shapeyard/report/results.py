"""All that a report is made from. Large columns may be lazy, so their files must stay open."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from shapeyard.datasets.objects.record import DoubtfulCuts
from shapeyard.datasets.options import Reading
from shapeyard.learning.descriptors import UNLABELLED, Drawings
from shapeyard.learning.exploring.overview import Structure
from shapeyard.learning.prototypes.classifier import PrototypeModel
from shapeyard.learning.prototypes.records import Prototypes
from shapeyard.ragged import Array
from shapeyard.report.sketches import Sketchbook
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
    #: Those of each morphotype that is drawn, in a set without labels.
    morphotype_prototypes: Sequence[Prototypes] = ()
    #: Where the shapes lie in the gallery of a given model that was tested on them.
    vectors: Array | None = None
    doubtful_cuts: DoubtfulCuts | None = None

    @cached_property
    def classes(self) -> list[str]:
        return [shown(name) for name in self.findings.classes]

    @property
    def given_classes(self) -> int:
        """How many classes the set's own labels name."""
        return len(set(self.findings.given.tolist()) - {UNLABELLED})

    @cached_property
    def book(self) -> Sketchbook:
        return Sketchbook(self.findings.names, self.drawings)

    @property
    def structure(self) -> Structure | None:
        return self.findings.overview.structure if self.findings.overview else None

    @property
    def tested(self) -> Array:
        return self.findings.tested
