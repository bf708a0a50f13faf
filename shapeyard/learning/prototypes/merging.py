"""The steps from a training set to prototypes: match, merge each part, and join the parts."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from operator import itemgetter
from typing import NamedTuple

import numpy as np

from shapeyard.learning.prototypes import aligned, regularity, sizes, tuning
from shapeyard.learning.prototypes.matcher import Matcher
from shapeyard.learning.prototypes.matching import match
from shapeyard.learning.prototypes.records import Matching, Prototypes
from shapeyard.learning.prototypes.sizes import MERGE_PART
from shapeyard.learning.training import Fit, Training, TrainingStep, Workload
from shapeyard.parameters import Learning, Merge, Orientation
from shapeyard.ragged import Array, Ragged

#: Prototypes, each lot with its class.
Parts = Sequence[tuple[int, Prototypes]]
_JOINED_A_UNIT = 12_000


def class_parts(training: Training) -> list[tuple[int, Array]]:
    """Return each class with its rows. A large class is cut into parts, to be merged apart."""
    labels = training.labels[training.rows]
    order = np.argsort(labels, kind="stable")
    present, starts = np.unique(labels[order], return_index=True)
    return [
        (int(label), part)
        for label, rows in zip(present, np.split(training.rows[order], starts[1:]), strict=True)
        for part in np.array_split(rows, -(-len(rows) // MERGE_PART))
    ]


def merge(training: Training, members: Array, matching: Matching) -> Prototypes:
    """Return the prototypes of one of the `class_parts`."""
    learning, codes = training.learning, training.descriptors.chain_codes.take(members)
    if learning.merge is Merge.ALIGNED:
        singles = aligned.singles(codes, members)
    else:
        singles = regularity.singles(codes, members, matching.shortening)
        if learning.compression is None:
            return regularity.merge(singles, 1, learning.tolerance, learning.persistence)
    return _reduce(singles, sizes.part_size(len(members), learning.compression), matching, learning)


def _merge_piece(fit: Fit, part: tuple[int, Array]) -> Prototypes:
    matching, members = fit.result(MATCH), part[1]
    key = members.tobytes(), matching
    return fit.remember(key, lambda: merge(fit.training, members, matching))


def _merge_units(workload: Workload) -> int:
    enough_for_all = min(workload.classes, math.ceil(8 / workload.fits))
    return max(enough_for_all, workload.shapes // (2 * MERGE_PART))


class _Class(NamedTuple):
    size: int
    #: Its `class_parts`, by their places among them all.
    parts: dict[int, tuple[int, Array]]


def _classes(training: Training) -> list[_Class]:
    _, counts = np.unique(training.labels[training.rows], return_counts=True)
    by_class = groupby(enumerate(class_parts(training)), lambda placed: placed[1][0])
    wanted = _class_sizes(counts, training.learning)
    return [_Class(size, dict(own)) for size, (_, own) in zip(wanted, by_class, strict=True)]


def _join_class(fit: Fit, own: _Class) -> Prototypes:
    parts = Prototypes.concatenate(list(fit.results_of(MERGE, own.parts)))
    return _reduce(parts, own.size, fit.result(MATCH), fit.training.learning)


MATCH = TrainingStep(
    "match", "choosing how contours are compared", Matching, lambda fit, _: match(fit.training)
)
MERGE = TrainingStep(
    "merge", "merging contours into prototypes", Prototypes, _merge_piece, class_parts, _merge_units
)
JOIN = TrainingStep(
    "join",
    "merging each class's parts down to its size",
    Prototypes,
    _join_class,
    _classes,
    lambda workload: min(workload.classes, workload.shapes // _JOINED_A_UNIT),
)


def merged(fit: Fit) -> Matcher:
    """Return the prototypes of every class."""
    training = fit.training
    labels = np.unique(training.labels[training.rows]).tolist()
    parts = list(zip(labels, fit.results(JOIN), strict=True))
    return _matcher(training, fit.result(MATCH), parts)


def unmerged(training: Training) -> Matcher:
    """Return the raw chain codes as prototypes, to be compared by the edit distance."""
    return merged(Fit(replace(training, learning=Learning(merge=Merge.REGULARITY, compression=0))))


def at_compressions(
    training: Training, matching: Matching, compressions: Iterable[float]
) -> Iterator[Matcher]:
    """Yield the prototypes at each compression, least first. Each merges those before it."""
    parts: Parts = []
    for compression in sorted(compressions):
        learning = training.learning.model_copy(update={"compression": compression})
        level = replace(training, learning=learning)
        parts = parts or [
            (label, merge(level, rows, matching)) for label, rows in class_parts(level)
        ]
        parts = _sized(parts, matching, learning)
        yield tuning.refined(_matcher(level, matching, parts), level)


def warm_up() -> None:
    """Compile every kernel of both merges."""
    codes, rows = Ragged.from_rows([[0, 6, 4, 2], [0, 5, 2]], np.uint8), np.arange(2)
    aligned.merge(aligned.singles(codes, rows), 1, Orientation.INVARIANT)
    regularity.merge(regularity.singles(codes, rows), 1, tolerance=0.5)


def _sized(parts: Parts, matching: Matching, learning: Learning) -> Parts:
    """Return one part for each class, of its final size."""
    classes = {
        label: Prototypes.concatenate([part for _, part in own])
        for label, own in groupby(sorted(parts, key=itemgetter(0)), itemgetter(0))
    }
    shapes = np.array([len(part.members.values) for part in classes.values()])
    wanted = _class_sizes(shapes, learning)
    return [
        (label, _reduce(part, size, matching, learning))
        for (label, part), size in zip(classes.items(), wanted, strict=True)
    ]


def _class_sizes(shapes: Array, learning: Learning) -> list[int]:
    """With no compression asked for, the regularity merge ends by its tolerance alone."""
    is_free = learning.merge is Merge.REGULARITY and learning.compression is None
    return list((shapes if is_free else sizes.class_sizes(shapes, learning.compression)).tolist())


def _reduce(
    prototypes: Prototypes, size: int, matching: Matching, learning: Learning
) -> Prototypes:
    """Merge down to ``size``, never comparing more than `MERGE_PART` with each other."""
    if len(prototypes) <= size:
        return prototypes
    if len(prototypes) > MERGE_PART:
        pieces = np.array_split(np.arange(len(prototypes)), -(-len(prototypes) // MERGE_PART))
        shares = np.array_split(np.arange(max(size, len(pieces))), len(pieces))
        reduced = [
            _reduce(prototypes.take(piece), len(share), matching, learning)
            for piece, share in zip(pieces, shares, strict=True)
        ]
        return _reduce(Prototypes.concatenate(reduced), size, matching, learning)
    if learning.merge is Merge.ALIGNED:
        return aligned.merge(prototypes, size, matching.orientation)
    return regularity.merge(prototypes, size, learning.tolerance)


def _matcher(training: Training, matching: Matching, parts: Parts) -> Matcher:
    return Matcher(
        Prototypes.concatenate([part for _, part in parts]),
        np.concatenate([np.full(len(part), label) for label, part in parts]),
        training.classes,
        training.learning.merge,
        matching,
        training.learning.unknown_cost,
    )
