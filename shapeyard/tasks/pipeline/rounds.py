"""The stage that numbers the classes and settles what each round trains and tests on."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np

from shapeyard.errors import DatasetError
from shapeyard.learning import protocols
from shapeyard.learning.descriptors import UNLABELLED, Training
from shapeyard.learning.sampling import balanced_sample
from shapeyard.ragged import Array, Ragged
from shapeyard.tasks.job import Job
from shapeyard.tasks.pipeline.extraction import all_outcomes
from shapeyard.tasks.pipeline.files import CATALOGUE, gathered, load, save
from shapeyard.tasks.pipeline.prepare import Catalogue
from shapeyard.tasks.plan import Plan, Unit

ROUNDS = Unit("split")


@dataclass(frozen=True, eq=False)
class Rounds:
    """Rows are those of `shapes.h5`."""

    classes: Array
    labels: Array
    groups: Array
    #: The rows that each round keeps out of training.
    held: Ragged
    #: Which rows are scored when they are held out: all, unless the set is large.
    scored: Array

    def tested(self, round_: int) -> Array:
        held = self.held[round_] if round_ < len(self.held) else np.empty(0, np.int64)
        return held[self.scored[held]]

    def trained(self, round_: int) -> Array:
        """Rounds past the last that holds anything out train on every labelled shape."""
        rows = np.flatnonzero(self.labels != UNLABELLED)
        return np.setdiff1d(rows, self.held[round_]) if round_ < len(self.held) else rows


def split(job: Job, unit: Unit) -> None:
    request = job.plan.request
    with gathered(job) as shapes:
        given, digests = shapes.names.label[:], shapes.descriptors.digests[:]
        groups = protocols.first_equal(shapes.names.group[:])
        if request.kind == "train":
            images = load(job, CATALOGUE, Catalogue).images[all_outcomes(job).described]
            groups = protocols.connected_groups(groups, digests, images)

    rows = np.flatnonzero(given != b"")
    if job.plan.rounds and not len(rows):
        raise DatasetError("none of the labelled shapes can be used; see `shapeyard inspect`")
    labels = np.full(len(given), UNLABELLED)
    classes, labels[rows] = np.unique(given[rows], return_inverse=True)
    held = [rows[each] for each in _held(job.plan, labels[rows], groups[rows])]
    scored = np.ones(len(given), bool)
    if request.kind == "evaluate":
        unweighted = np.zeros(len(given), int)
        sample = balanced_sample(unweighted, protocols.MAX_CROSS_VALIDATED, request.learning.seed)
        scored = np.isin(np.arange(len(given)), sample)
    save(job, unit, Rounds(classes, labels, groups, Ragged.from_rows(held, np.int64), scored))


def _held(plan: Plan, labels: Array, groups: Array) -> list[Array]:
    request = plan.request
    if not plan.rounds:
        return []
    if request.protocol is None:
        return protocols.for_a_job(plan.rounds, labels, groups, request.learning.seed)
    if request.leaves_out_single_shapes and len(labels) > 1:
        return [np.arange(len(labels))]
    return protocols.published(request.protocol, labels, groups, request.learning.seed)


@contextmanager
def training_of(job: Job, round_: int) -> Iterator[Training]:
    rounds = load(job, ROUNDS, Rounds)
    rows = rounds.trained(round_)
    if not len(rows):
        raise DatasetError("a round has nothing to train on: too few shapes or groups")
    with gathered(job) as shapes:
        learning = job.plan.request.learning
        yield Training(
            shapes.descriptors, rounds.labels, rounds.groups, rows, len(rounds.classes), learning
        )
