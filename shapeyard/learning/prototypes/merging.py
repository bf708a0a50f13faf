"""The steps from a training set to prototypes: match, merge each part, and join the parts."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from operator import itemgetter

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


MATCH = TrainingStep(
    "match", "choosing how contours are compared", Matching, lambda fit, _: match(fit.training)
)
MERGE = TrainingStep(
    "merge", "merging contours into prototypes", Prototypes, _merge_piece, class_parts, _merge_units
)


def merged(fit: Fit) -> Matcher:
    """Merge each class's parts down to the class's size."""
    training, matching = fit.training, fit.result(MATCH)
    labels = [label for label, _ in class_parts(training)]
    parts = list(zip(labels, fit.results(MERGE), strict=True))
    return _matcher(training, matching, _sized(parts, matching, training.learning))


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
    if learning.merge is Merge.REGULARITY and learning.compression is None:
        return list(classes.items())
    shapes = np.array([len(part.members.values) for part in classes.values()])
    wanted = sizes.class_sizes(shapes, learning.compression).tolist()
    return [
        (label, _reduce(part, size, matching, learning))
        for (label, part), size in zip(classes.items(), wanted, strict=True)
    ]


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
