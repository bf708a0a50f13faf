"""The steps from a training set to a prototype model."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from shapeyard.learning.descriptors import Training
from shapeyard.learning.prototypes import model
from shapeyard.learning.prototypes.model import MERGE_PART, Matching, PrototypeModel, Prototypes
from shapeyard.ragged import Array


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
    codes = training.descriptors.chain_codes
    return model.choose_matching(codes, training.labels, training.rows, training.learning)


def merge(training: Training, members: Array, matching: Matching) -> Prototypes:
    return model.merge_class(training.descriptors.chain_codes, members, matching, training.learning)


def assemble(
    training: Training, matching: Matching, parts: Sequence[tuple[int, Prototypes]]
) -> PrototypeModel:
    codes, labels, rows = training.descriptors.chain_codes, training.labels, training.rows
    return model.assemble(parts, matching, codes, labels, rows, training.classes, training.learning)


def unmerged(training: Training) -> PrototypeModel:
    codes = training.descriptors.chain_codes
    return model.unmerged(
        codes, training.labels, training.rows, training.classes, training.learning
    )


def fit_prototypes(
    training: Training, merge: Callable[[Training, Array, Matching], Prototypes] = merge
) -> PrototypeModel:
    matching = match(training)
    parts = [(label, merge(training, rows, matching)) for label, rows in class_parts(training)]
    return assemble(training, matching, parts)


def each_left_out(training: Training, rows: Array) -> Iterator[tuple[Training, PrototypeModel]]:
    """For each of ``rows``, the model that never saw it. Unchanged classes are merged once."""
    merged: dict[tuple[bytes, bool], Prototypes] = {}

    def merge_once(rest: Training, members: Array, matching: Matching) -> Prototypes:
        key = members.tobytes(), matching.invariant
        if key not in merged:
            merged[key] = merge(rest, members, matching)
        return merged[key]

    for row in rows:
        rest = replace(training, rows=training.rows[training.rows != row])
        yield rest, fit_prototypes(rest, merge_once)
