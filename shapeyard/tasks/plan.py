"""What a user asks for, and the fixed list of work that answers it."""

import re
from pathlib import Path
from typing import Literal, NamedTuple

from pydantic import Field, field_validator

from shapeyard.datasets.options import Decoding, Reading
from shapeyard.parameters import Extraction, Learning, Method, Settings

#: Raised whenever a worker of the previous number would misread a plan or write other unit files.
PLAN_VERSION = 1


class Request(Settings):
    """A job as the user states it."""

    dataset: tuple[str, ...] = Field(min_length=1)
    reading: Reading = Reading()
    extraction: Extraction = Extraction()
    learning: Learning = Learning()
    methods: tuple[Method, ...] = Field(tuple(Method), min_length=1)
    #: Label the set with this model instead of training one.
    model: Path | None = None
    #: Only measure accuracy, under this published protocol.
    protocol: str | None = None
    per_class: int | None = Field(None, ge=1)

    @property
    def kind(self) -> Literal["train", "label", "evaluate"]:
        return "label" if self.model else "evaluate" if self.protocol else "train"

    @property
    def leaves_out_single_shapes(self) -> bool:
        """The methods do this in closed form, not in a round for each shape."""
        return self.protocol == "loo" and self.reading.groups is None

    @field_validator("methods")
    @classmethod
    def _once_each_best_first(cls, methods: tuple[Method, ...]) -> tuple[Method, ...]:
        return tuple(method for method in Method if method in methods)

    @field_validator("protocol")
    @classmethod
    def _known_protocol(cls, protocol: str | None) -> str | None:
        if protocol is not None and not re.fullmatch(
            r"loo|folds:([2-9]|[1-9]\d+)|split:[1-9]\d*", protocol
        ):
            raise ValueError("use loo, folds:K with K of 2 or more, or split:N")
        return protocol


class Unit(NamedTuple):
    """One piece of work, and the one file that it writes."""

    stage: str
    number: int = 0


class Stage(Settings):
    name: str
    units: int
    #: Stages of one phase run side by side, once all earlier phases are finished.
    phase: int


class Plan(Settings):
    """Fixes every unit's share of the work, so that no result depends on who runs it, or when."""

    version: int = PLAN_VERSION
    #: The dataset's name, for people.
    name: str
    #: A digest of the inputs and the parameters.
    fingerprint: str
    model_sha256: str | None = None
    request: Request
    decoding: Decoding
    #: How many shapes were packed, and how many files were skipped before that.
    shapes: int
    skipped: int
    #: How the dataset was read, in words.
    notes: tuple[str, ...] = ()
    #: Rounds of evaluation. Where the job trains a model, one more round follows them for that.
    rounds: int = 0
    stages: tuple[Stage, ...]

    @property
    def fits(self) -> int:
        """How often each method is trained."""
        return len(self.units("train")) // len(self.request.methods)

    def units(self, stage: str) -> list[Unit]:
        count = sum(each.units for each in self.stages if each.name == stage)
        return [Unit(stage, number) for number in range(count)]
