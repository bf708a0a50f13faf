"""Which shapes each round of an evaluation holds out. The rest is that round's training set."""

import warnings

import numpy as np

from shapeyard.errors import DatasetError
from shapeyard.learning.grouping import testable
from shapeyard.learning.sampling import rank_in_class
from shapeyard.ragged import Array

SPLIT_ROUNDS = 10
JOB_FOLDS = 5
#: A job cross-validates up to this many shapes. A larger one holds out a sample once.
MAX_CROSS_VALIDATED = 10_000
HELD_OUT_SAMPLE = 2_000


def job_rounds(shapes: int) -> int:
    return JOB_FOLDS if shapes <= MAX_CROSS_VALIDATED else 1


def protocol_rounds(protocol: str) -> int:
    """Return the number of rounds. Leave-one-out is one, in which each classifier takes over."""
    kind, _, size = protocol.partition(":")
    return 1 if kind == "loo" else int(size) if kind == "folds" else SPLIT_ROUNDS


def published(protocol: str, labels: Array, groups: Array, seed: int) -> list[Array]:
    """Return the held-out positions under ``loo``, ``folds:K`` or ``split:N``."""
    kind, _, size = protocol.partition(":")
    distinct, largest = np.unique(groups), int(np.bincount(labels).max())
    if len(distinct) < 2:
        raise DatasetError("accuracy cannot be measured: it needs shapes in two groups or more")
    if kind == "loo":
        return [np.arange(len(labels))]
    if kind == "folds":
        if int(size) > min(largest, len(distinct)):
            raise DatasetError(f"too few shapes or groups for {size} folds; use fewer, or loo")
        if len(distinct) == len(groups):
            return _stratified_folds(labels, int(size), seed)
        return grouped_folds(labels, groups, int(size), seed)
    random = np.random.default_rng(seed)
    held = [_beyond(int(size), labels, groups, random) for _ in range(SPLIT_ROUNDS)]
    if not any(map(len, held)):
        raise DatasetError(f"{protocol} leaves nothing to test: the largest class has {largest}")
    return held


def for_a_job(rounds: int, labels: Array, groups: Array, seed: int) -> list[Array]:
    """Return up to ``rounds`` folds, as the set allows, or one held-out sample."""
    distinct = np.unique(groups)
    folds = min(rounds, int(np.bincount(labels).max()), len(distinct))
    if not testable(labels, groups).any():
        return []
    if folds > 1:
        return grouped_folds(labels, groups, folds, seed)
    if rounds > 1 or len(distinct) < 2:
        return []
    shuffled = np.random.default_rng(seed).permutation(distinct)
    enough = np.searchsorted(np.cumsum(np.bincount(groups)[shuffled]), HELD_OUT_SAMPLE) + 1
    return [np.flatnonzero(np.isin(groups, shuffled[: min(int(enough), len(distinct) - 1)]))]


def _stratified_folds(labels: Array, count: int, seed: int) -> list[Array]:
    """Use scikit-learn's folds, so that anyone can compare another method on the same ones."""
    from sklearn.model_selection import StratifiedKFold

    splitter = StratifiedKFold(count, shuffle=True, random_state=seed)
    with warnings.catch_warnings(action="ignore"):  # A class may be smaller than the fold count.
        return [held for _, held in splitter.split(labels, labels)]


def grouped_folds(labels: Array, groups: Array, count: int, seed: int) -> list[Array]:
    """Deal whole groups, the largest first, each to the fold that most lacks its classes."""
    order = np.argsort(groups, kind="stable")
    members = np.split(order, np.flatnonzero(np.diff(groups[order])) + 1)
    shuffled = [members[each] for each in np.random.default_rng(seed).permutation(len(members))]
    dealt, sizes = np.zeros((labels.max() + 1, count), int), np.zeros(count, int)
    folds = np.empty(len(labels), int)
    for rows in sorted(shuffled, key=len, reverse=True):
        fold = np.lexsort([sizes, dealt[labels[rows]].sum(axis=0)])[0]
        np.add.at(dealt[:, fold], labels[rows], 1)
        sizes[fold] += len(rows)
        folds[rows] = fold
    return [np.flatnonzero(folds == fold) for fold in range(count)]


def _beyond(size: int, labels: Array, groups: Array, random: np.random.Generator) -> Array:
    """Hold out all but ``size`` shapes of each class and the groups that those belong to."""
    order = np.argsort(random.permutation(groups.max() + 1)[groups], kind="stable")
    trained = order[rank_in_class(labels[order]) < size]
    return np.flatnonzero(~np.isin(groups, groups[trained]))
