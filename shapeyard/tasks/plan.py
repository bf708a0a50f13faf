"""What a user asks for, and the fixed list of work that answers it."""

import os
import re
from pathlib import Path
from typing import NamedTuple

from pydantic import Field, field_validator

from shapeyard.datasets.options import Decoding, EvidenceColumns, Reading, Split
from shapeyard.learning.methods import best_first
from shapeyard.parameters import Extraction, Learning, Settings

#: Raised whenever a worker of the previous number would misread a plan or write other unit files.
PLAN_VERSION = 4
#: The protocol that keeps a set's own training and test parts, and else is `DEFAULT_FOLDS`.
OWN_SPLIT_OR_FOLDS = "auto"
DEFAULT_FOLDS = "folds:5"


class Request(Settings):
    """A job as the user states it."""

    dataset: tuple[str, ...] = Field(min_length=1)
    reading: Reading = Reading()
    extraction: Extraction = Extraction()
    learning: Learning = Learning()
    #: By default all that are built in, or the best that the model holds.
    methods: tuple[str, ...] = ()
    #: Label the set with this model instead of training one.
    model: Path | None = None
    #: Only measure accuracy, under this published protocol.
    protocol: str | None = None
    per_class: int | None = Field(None, ge=1)
    #: Tables that override or add the labels of the shapes that they name, the last one last.
    corrections: tuple[Path, ...] = ()
    #: auto, none, or the column that says which shapes are for training and which for testing.
    split: str = "auto"
    #: Cut a set without labels into this many, instead of a number found from the data.
    morphotypes: int | None = Field(None, ge=1, le=1000)

    @field_validator("methods")
    @classmethod
    def _once_each_best_first(cls, methods: tuple[str, ...]) -> tuple[str, ...]:
        return best_first(methods)

    @field_validator("corrections", mode="before")
    @classmethod
    def _one_or_several(cls, tables: object) -> object:
        return [tables] if isinstance(tables, str | os.PathLike) else tables or ()

    @field_validator("protocol")
    @classmethod
    def _known_protocol(cls, protocol: str | None) -> str | None:
        if protocol is not None and not re.fullmatch(
            r"auto|loo|folds:([2-9]|[1-9]\d+)|split:[1-9]\d*", protocol
        ):
            raise ValueError("use loo, folds:K with K of 2 or more, split:N, or auto")
        return protocol


class Unit(NamedTuple):
    """One piece of work, and the one file that it writes."""

    stage: str
    number: int = 0


class Stage(Settings):
    name: str
    purpose: str
    units: int
    #: Stages of one phase run side by side, once all earlier phases are finished.
    phase: int


class SetSize(Settings):
    """About how large a set is, which decides how its work is cut into units."""

    shapes: int
    labelled: int
    classes: int
    #: The exact number of packed batches.
    batches: int
    #: How many shapes the set's own split keeps out of training. They are not among `labelled`.
    withheld: int = 0


class Plan(Settings):
    """Fixes every unit's share of the work, so that no result depends on who runs it, or when."""

    version: int = PLAN_VERSION
    kind: str
    #: The dataset's name, for people.
    name: str
    #: A digest of the inputs and the parameters.
    fingerprint: str
    model_sha256: str | None = None
    request: Request
    decoding: Decoding
    #: None where the set has no parts of its own, or they are pooled.
    split: Split | None = None
    evidence: EvidenceColumns = EvidenceColumns()
    size: SetSize
    #: How many files were skipped before anything was packed.
    skipped: int
    #: How the dataset was read, in words.
    notes: tuple[str, ...] = ()
    stages: tuple[Stage, ...]

    @property
    def shapes(self) -> int:
        return self.size.shapes

    def units(self, stage: str) -> list[Unit]:
        count = sum(each.units for each in self.stages if each.name == stage)
        return [Unit(stage, number) for number in range(count)]
