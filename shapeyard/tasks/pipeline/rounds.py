"""The stage that numbers the classes and settles what each round trains and tests on."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache, partial

import numpy as np

from shapeyard.datasets.labels.parts import part_of
from shapeyard.datasets.options import SetPart
from shapeyard.errors import DatasetError
from shapeyard.learning import grouping
from shapeyard.learning.descriptors import UNLABELLED
from shapeyard.learning.grouping import Grouping
from shapeyard.learning.sampling import plain_sample
from shapeyard.learning.training import Training
from shapeyard.ragged import Array, Ragged
from shapeyard.tasks.job import Job
from shapeyard.tasks.pipeline import copies
from shapeyard.tasks.pipeline.files import load, save
from shapeyard.tasks.pipeline.gathering import roster_of
from shapeyard.tasks.pipeline.table import descriptors_of
from shapeyard.tasks.pipeline.work import Work
from shapeyard.tasks.plan import Unit

_ROUNDS = Unit("split")
#: From the labelled shapes' classes and groups to the positions that each round holds out.
HeldOut = Callable[[Array, Array], list[Array]]


@dataclass(frozen=True, eq=False)
class Rounds:
    """Rows are those of `shapes.h5`."""

    classes: Array
    #: `UNLABELLED` also for the shapes that the set's own split keeps out of training.
    labels: Array
    #: The first row that holds the same shape as each row.
    originals: Array
    grouping: Grouping
    #: The rows that each round keeps out of training.
    held: Ragged
    #: Which rows are scored when they are held out: all, unless the set is large.
    scored: Array

    @property
    def groups(self) -> Array:
        return self.grouping.numbers

    def tested(self, round_: int) -> Array:
        held = self.held[round_] if round_ < len(self.held) else np.empty(0, np.int64)
        return held[self.scored[held]]

    def trained(self, round_: int) -> Array:
        """Rounds past the last that holds anything out train on every labelled shape."""
        rows = np.flatnonzero(self.labels != UNLABELLED)
        return np.setdiff1d(rows, self.held[round_]) if round_ < len(self.held) else rows


def stage(held_out: HeldOut, most_scored: int | None = None) -> Work:
    purpose = "choosing the held-out shapes"
    return Work.of(_ROUNDS.stage, purpose, [partial(_split, held_out, most_scored)])


@lru_cache(maxsize=1)
def rounds_of(job: Job) -> Rounds:
    """Return the job's rounds, which are kept between its units."""
    return load(job, _ROUNDS, Rounds)


def in_part(job: Job, part: SetPart) -> Array:
    """Tell which rows lie in a part of the set's own split. With no split, all do."""
    roster = roster_of(job)
    if (split := job.plan.split) is None:
        return np.ones(len(roster.names), bool)
    return np.array([part_of(row, split) is part for row in roster.properties])


def _split(held_out: HeldOut, most_scored: int | None, job: Job, unit: Unit) -> None:
    learning = job.plan.request.learning
    names, firsts = roster_of(job).names, copies.found(job).originals
    learned = (names.label != b"") & in_part(job, SetPart.TRAINING)
    rows, labels = np.flatnonzero(learned), np.full(len(names), UNLABELLED)
    if job.plan.size.labelled and not len(rows):
        raise DatasetError("no usable shape has a label to learn from; see `shapeyard inspect`")
    classes, labels[rows] = np.unique(names.label[rows], return_inverse=True)
    groups = grouping.group(
        labels, names.group, names.image, firsts, split_copies=learning.split_copies
    )
    held = (
        [rows[each] for each in held_out(labels[rows], groups.numbers[rows])] if len(rows) else []
    )
    every = np.arange(len(names))
    scored = np.isin(every, plain_sample(every, most_scored or len(every), learning.seed))
    save(
        job, unit, Rounds(classes, labels, firsts, groups, Ragged.from_rows(held, np.int64), scored)
    )


@contextmanager
def training_of(job: Job, round_: int) -> Iterator[Training]:
    rounds = rounds_of(job)
    rows = rounds.trained(round_)
    if not len(rows):
        raise DatasetError("a round has nothing to train on: too few shapes or groups")
    with descriptors_of(job) as table:
        learning = job.plan.request.learning
        yield Training(table, rounds.labels, rounds.groups, rows, len(rounds.classes), learning)
