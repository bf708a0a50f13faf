"""What a kind of job has to say about itself."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar

from shapeyard.datasets.entry import Entry
from shapeyard.datasets.options import Decoding
from shapeyard.errors import ShapeyardError
from shapeyard.learning.descriptors import Descriptor
from shapeyard.learning.methods import BUILT_IN, classifier_type, needs_of
from shapeyard.tasks.draft import Draft
from shapeyard.tasks.pipeline.extraction import IN_FULL
from shapeyard.tasks.pipeline.work import Phases
from shapeyard.tasks.plan import Request, SetSize


@dataclass(frozen=True)
class Settled:
    """A request with nothing left open, and what a given model adds to it."""

    request: Request
    trained_on: Decoding | None = None
    model_sha256: str | None = None
    notes: tuple[str, ...] = ()
    classes: frozenset[str] = frozenset()


class JobKind(ABC):
    name: ClassVar[str]

    def settle(self, request: Request, draft: Draft) -> Settled:
        """Fill in what the request leaves open, and pack what it needs beside the dataset."""
        methods = request.methods or tuple(BUILT_IN)
        if request.learning.columns and not any(classifier_type(m).reads_columns for m in methods):
            raise ShapeyardError("--columns needs a method that reads them, such as combined")
        return Settled(request.model_copy(update={"methods": methods}))

    def stored(self, request: Request) -> frozenset[Descriptor]:
        """Return what `shapes.h5` holds of each shape, beside its outlines."""
        return needs_of(request.methods) | IN_FULL

    def select(self, entries: list[Entry]) -> list[Entry]:
        """Return the shapes that this kind of job works on."""
        return entries

    @abstractmethod
    def phases(self, request: Request, size: SetSize) -> Phases:
        """List the stages. They must be right for a set of any size: ``size`` is an estimate."""
