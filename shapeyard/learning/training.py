"""A training set, and the steps by which a classifier learns from it.

An estimator runs a classifier's steps in turn. A job spreads the pieces of the same steps over its
workers, and hands later steps what they stored.
"""

import threading
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple, Self

import numpy as np

from shapeyard.learning.descriptors import Descriptors
from shapeyard.parameters import Learning
from shapeyard.ragged import Array

Mapper = Callable[[Callable[[Any], Any], Sequence[Any]], Iterator[Any]]


@dataclass(frozen=True, eq=False)
class Training:
    """The rows of a table that a classifier may learn from."""

    descriptors: Descriptors
    #: The class number of every row of the table.
    labels: Array
    #: A number for every row. Rows that share one stay together in any inner split.
    groups: Array
    #: In rising order.
    rows: Array
    classes: int
    learning: Learning

    def without(self, rows: Array) -> Self:
        """Return this training set less the whole groups of ``rows``."""
        return replace(self, rows=self.rows[~np.isin(self.groups[self.rows], self.groups[rows])])


class Workload(NamedTuple):
    """About how much a job has to train. It sets the number of units, and never a result."""

    shapes: int
    classes: int
    #: How often each method is trained.
    fits: int


@dataclass(frozen=True, eq=False)
class TrainingStep[Result]:
    """A part of training that comes before the classifier is assembled."""

    name: str
    #: For the report's table of times.
    purpose: str
    #: A dataclass of arrays, numbers and settings, which a job stores.
    result: type[Result]
    #: Computes one piece. It may ask the `Fit` for the results of earlier steps.
    compute: Callable[[Fit, Any], Result]
    #: The pieces of the step, which do not depend on each other.
    pieces: Callable[[Training], Sequence[Any]] = lambda training: [None]
    #: How many units of a job share one fit's pieces. With none, the step runs where it is needed.
    units: Callable[[Workload], int] = lambda workload: 1
    #: Whether it works on each shape alone. A job then runs it once, on all its labelled shapes,
    #: and each fit must pick its own rows from the results.
    is_shared: bool = False


#: Gives the results of a step's pieces at some places or at all, or None if it has none stored.
Stored = Callable[[TrainingStep[Any], Iterable[int] | None], Iterator[Any] | None]


def stored_in(results: Mapping[TrainingStep[Any], Sequence[Any]]) -> Stored:
    """Offer a `Fit` the results of some steps, which are in memory."""

    def stored(step: TrainingStep[Any], places: Iterable[int] | None) -> Iterator[Any] | None:
        if (found := results.get(step)) is None:
            return None
        return iter(found) if places is None else (found[place] for place in places)

    return stored


class Fit:
    """One run of a classifier's steps on one training set.

    ``stored`` gives the results that a job has computed already.
    ``shared`` outlives this fit, so that leave-one-out repeats no work that it can `remember`.
    ``mapping`` computes a step's pieces in order, as `map` or a pool's `map` does.
    """

    def __init__(
        self,
        training: Training,
        stored: Stored = lambda step, places: None,
        shared: dict[Hashable, Any] | None = None,
        mapping: Mapper = map,
    ) -> None:
        self.training = training
        self._stored = stored
        self._shared = shared
        self._map = mapping
        self._lock = threading.RLock()
        self._single: dict[TrainingStep[Any], Any] = {}

    def results[Result](self, step: TrainingStep[Result]) -> Iterator[Result]:
        """Return the result of each of the step's pieces in turn."""
        return self._stored(step, None) or self._map(
            partial(step.compute, self), step.pieces(self.training)
        )

    def results_of[Result](
        self, step: TrainingStep[Result], pieces: Mapping[int, Any]
    ) -> Iterator[Result]:
        """Return the results of some of the step's pieces, which are given by their places."""
        return self._stored(step, pieces) or map(partial(step.compute, self), pieces.values())

    def result[Result](self, step: TrainingStep[Result]) -> Result:
        """Return the result of a step that has one piece."""
        with self._lock:
            if step not in self._single:
                pieces = map(partial(step.compute, self), step.pieces(self.training))
                (self._single[step],) = self._stored(step, None) or pieces
        found: Result = self._single[step]
        return found

    def remember[Result](self, key: Hashable, compute: Callable[[], Result]) -> Result:
        """Return what ``compute`` gives, or what it gave an earlier fit under the same key."""
        if self._shared is None:
            return compute()
        if key not in self._shared:
            self._shared[key] = compute()
        found: Result = self._shared[key]
        return found
