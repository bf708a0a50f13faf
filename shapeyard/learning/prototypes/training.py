"""The steps from a training set to a prototype model: match, merge each part, assemble."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from operator import itemgetter

import numpy as np

from shapeyard.learning.descriptors import Training
from shapeyard.learning.prototypes import aligned, orientation, regularity, sizes, tuning
from shapeyard.learning.prototypes.model import PrototypeModel
from shapeyard.learning.prototypes.records import Matching, Prototypes
from shapeyard.learning.prototypes.sizes import MERGE_PART
from shapeyard.parameters import Learning, Merge, Orientation
from shapeyard.ragged import Array, Ragged

Parts = Sequence[tuple[int, Prototypes]]


def class_parts(training: Training) -> list[tuple[int, Array]]:
    """Each class's rows. A large class is cut into equal parts, which are merged apart."""
    labels = training.labels[training.rows]
    order = np.argsort(labels, kind="stable")
    present, starts = np.unique(labels[order], return_index=True)
    return [
        (int(label), part)
        for label, rows in zip(present, np.split(training.rows[order], starts[1:]), strict=True)
        for part in np.array_split(rows, -(-len(rows) // MERGE_PART))
    ]


def match(training: Training) -> Matching:
    """Decide how contours are compared."""
    if training.learning.merge is Merge.REGULARITY:
        lengths = training.descriptors.chain_codes.lengths[training.rows]
        return Matching(Orientation.UPRIGHT, shortening=regularity.shortening(lengths))
    if training.learning.orientation is Orientation.AUTO:
        return orientation.choose(training)
    return Matching(training.learning.orientation)


def merge(training: Training, members: Array, matching: Matching) -> Prototypes:
    """The prototypes of one of the `class_parts`."""
    learning, codes = training.learning, training.descriptors.chain_codes.take(members)
    if learning.merge is Merge.ALIGNED:
        singles = aligned.singles(codes, members)
    else:
        singles = regularity.singles(codes, members, matching.shortening)
        if learning.compression is None:
            return regularity.merge(singles, 1, learning.tolerance, learning.persistence)
    return _reduce(singles, sizes.part_size(len(members), learning.compression), matching, learning)


def assemble(training: Training, matching: Matching, parts: Parts) -> PrototypeModel:
    """Merge the parts down to each class's size, then calibrate and refine against the others."""
    classes = _sized(parts, matching, training.learning)
    return tuning.tune(_model(training, matching, classes), training)


def fit_prototypes(
    training: Training, merge: Callable[[Training, Array, Matching], Prototypes] = merge
) -> PrototypeModel:
    matching = match(training)
    parts = [(label, merge(training, rows, matching)) for label, rows in class_parts(training)]
    return assemble(training, matching, parts)


def unmerged(training: Training) -> PrototypeModel:
    """The nearest neighbour among the raw chain codes, by the edit distance."""
    plain = replace(training, learning=Learning(merge=Merge.REGULARITY, compression=0))
    matching = match(plain)
    parts = [(label, merge(plain, rows, matching)) for label, rows in class_parts(plain)]
    return _model(plain, matching, parts)


def at_compressions(
    training: Training, matching: Matching, compressions: Iterable[float]
) -> Iterator[PrototypeModel]:
    """A model at each compression, least first. Each merges the prototypes of the one before.

    They are for counting errors: their confidence is not calibrated.
    """
    parts: Parts = []
    for compression in sorted(compressions):
        learning = training.learning.model_copy(update={"compression": compression})
        level = replace(training, learning=learning)
        parts = parts or [
            (label, merge(level, rows, matching)) for label, rows in class_parts(level)
        ]
        parts = _sized(parts, matching, learning)
        yield tuning.refined(_model(level, matching, parts), level)


def each_left_out(training: Training, rows: Array) -> Iterator[tuple[Training, PrototypeModel]]:
    """For each of ``rows``, the model that never saw it. Unchanged classes are merged once."""
    merged: dict[tuple[bytes, Orientation, int], Prototypes] = {}

    def merge_once(rest: Training, members: Array, matching: Matching) -> Prototypes:
        key = members.tobytes(), matching.orientation, matching.shortening
        if key not in merged:
            merged[key] = merge(rest, members, matching)
        return merged[key]

    for row in rows:
        rest = replace(training, rows=training.rows[training.rows != row])
        yield rest, fit_prototypes(rest, merge_once)


def warm_up() -> None:
    """Compile every kernel of both merges."""
    codes, rows = Ragged.from_rows([[0, 6, 4, 2], [0, 5, 2]], np.uint8), np.arange(2)
    aligned.merge(aligned.singles(codes, rows), 1, Orientation.INVARIANT)
    regularity.merge(regularity.singles(codes, rows), 1, tolerance=0.5)


def _sized(parts: Parts, matching: Matching, learning: Learning) -> Parts:
    """One part for each class, of its final size."""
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


def _model(training: Training, matching: Matching, parts: Parts) -> PrototypeModel:
    return PrototypeModel(
        Prototypes.concatenate([part for _, part in parts]),
        np.concatenate([np.full(len(part), label) for label, part in parts]),
        training.classes,
        training.learning.merge,
        matching,
        training.learning.unknown_cost,
    )
