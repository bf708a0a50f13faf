"""Why a model gave one shape its label."""

import os
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from shapeyard.datasets.options import Reading
from shapeyard.errors import UnusableShapeError
from shapeyard.geometry.contour import Outlines
from shapeyard.geometry.silhouette import Silhouette
from shapeyard.learning.answers import Answers
from shapeyard.learning.descriptors import Descriptors, extract
from shapeyard.learning.features.mending import mended
from shapeyard.learning.methods import needs_of
from shapeyard.learning.prototypes.classifier import PrototypeModel
from shapeyard.learning.prototypes.fragments import PlacedFragment, place
from shapeyard.learning.prototypes.pictures import Alignment, align, outline
from shapeyard.parameters import Orientation
from shapeyard.ragged import Array
from shapeyard.report.choosing import prototypes_by_size
from shapeyard.report.influence import Influence, influence
from shapeyard.report.nearness import Nearness
from shapeyard.report.one_shape import read_one
from shapeyard.report.text import shape_name, shown
from shapeyard.storage.model import open_model
from shapeyard.storage.model_records import Examples, Model, read_examples, read_model

NEAREST = 4
NEAREST_RIVALS = 2
_LONGEST_LABEL = 28
#: A fragment is tried on this many of its class's prototypes, and has at most this of their area.
_PROTOTYPES_TRIED, _LARGEST_FRAGMENT = 8, 0.92
# Probabilities are single precision, in which anything smaller may have become 0.
_LEAST_PROBABILITY = 1e-37


@dataclass(frozen=True)
class Neighbour:
    name: str
    label: str
    outlines: Outlines


@dataclass(frozen=True)
class NearestPrototype:
    label: str
    members: int
    #: The shape laid on it as a whole, or as the part of it that the shape is.
    alignment: Alignment | PlacedFragment


@dataclass(frozen=True)
class Explanation:
    name: str
    outlines: Outlines
    method: str
    #: The chosen class and, unless the model knows no other, the runner-up.
    labels: list[str]
    answers: Answers
    influence: Influence | None
    nearest: list[Neighbour]
    #: The nearest training shapes of the runner-up.
    rivals: list[Neighbour]
    prototype: NearestPrototype | None


def explanation(
    model_path: str | os.PathLike[str],
    image: str,
    item: str | None,
    reading: Reading,
    method: str | None,
) -> Explanation:
    with open_model(model_path) as file:
        model, examples = read_model(file), read_examples(file)
        chosen = model.classifiers.choose(method)
        named = read_one(image, item, reading, model.decoding)
        mask, code = named.silhouette.mask, named.silhouette.chain_code
        shape = _described(mask, model, model.classifiers, code)
        answers = model.classifiers[chosen].answer(shape, top=2)
        classes, outlines = answers.labels[0], shape.drawings.outlines(0)

        nearness, labels = Nearness(examples, model.learning), examples.names.label[:]
        nearest = nearness.to_shape(shape, np.flatnonzero(labels != b""))
        rivals = np.flatnonzero(np.isin(labels, model.classes[classes[1:]]))
        return Explanation(
            name=named.name,
            outlines=outlines,
            method=chosen,
            labels=[shown(name, _LONGEST_LABEL) for name in model.classes[classes]],
            answers=answers,
            influence=_influence(outlines, model, chosen, classes) if len(classes) > 1 else None,
            nearest=_neighbours(examples, nearest[:NEAREST]),
            rivals=_neighbours(examples, nearness.to_shape(shape, rivals)[:NEAREST_RIVALS]),
            prototype=_prototype(model, shape, classes[0]),
        )


def _described(
    mask: Array, model: Model, methods: Iterable[str], code: Array | None = None
) -> Descriptors:
    needs = needs_of(methods)
    shape = extract(Silhouette(mask, chain_code=code), model.extraction, needs)
    return Descriptors.of([shape], model.extraction, needs)


def _influence(outlines: Outlines, model: Model, method: str, classes: Array) -> Influence:
    def log_odds(mask: Array) -> float:
        try:
            probabilities = model.classifiers[method].probabilities(
                _described(mask, model, [method])
            )
        except UnusableShapeError:  # The chord left nothing, which favours neither class.
            return 0.0
        chosen, runner_up = np.log(probabilities[0, classes].clip(_LEAST_PROBABILITY))
        return float(chosen - runner_up)

    return influence(outlines, log_odds)


def _neighbours(examples: Examples, rows: Array) -> list[Neighbour]:
    names = examples.names
    return [
        Neighbour(
            shape_name(names.source[row], names.item[row]),
            shown(names.label[row], _LONGEST_LABEL),
            examples.drawings.outlines(row),
        )
        for row in rows
    ]


def _prototype(model: Model, shape: Descriptors, label: int) -> NearestPrototype | None:
    if (merged := model.classifiers.prototypes) is None:
        return None
    laid: Alignment | PlacedFragment
    if any(each.looks_broken(shape)[0] for each in model.classifiers.values()) and (
        found := _as_a_fragment(merged, shape, label)
    ):
        number, laid = found
    else:
        laid = align(merged, shape.chain_codes[0])
        number = laid.prototype
    name = shown(model.classes[merged.labels[number]], 22)
    return NearestPrototype(name, len(merged.prototypes.members[number]), laid)


def _as_a_fragment(
    merged: PrototypeModel, shape: Descriptors, label: int
) -> tuple[int, PlacedFragment] | None:
    """Find the prototype of the class that the shape is a part of, if it is only a part."""
    contour = mended(shape.drawings.outlines(0)).points(0)
    may_mirror = merged.orientation is Orientation.INVARIANT
    placed = {
        number: place(contour, outline(merged, number).points, may_mirror=may_mirror)
        for number in prototypes_by_size(merged, label)[:_PROTOTYPES_TRIED].tolist()
    }
    best = max(placed.items(), key=lambda item: item[1].fit, default=None)
    return best if best and best[1].share_of_area <= _LARGEST_FRAGMENT else None
