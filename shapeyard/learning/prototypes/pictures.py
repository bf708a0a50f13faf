"""Prototypes, and shapes laid on them, as points to draw.

Points are (row, column), centred on the origin, at a root-mean-square distance of 1 from it.
"""

from dataclasses import dataclass

import numpy as np

from shapeyard.distance.edit_sequence import edit_sequence
from shapeyard.learning.prototypes import regularity
from shapeyard.learning.prototypes.alignment import Aligner, warps
from shapeyard.learning.prototypes.contours import features_of, positions
from shapeyard.learning.prototypes.fusion import vectors_of
from shapeyard.learning.prototypes.matcher import Matcher
from shapeyard.learning.prototypes.records import Prototypes
from shapeyard.parameters import Merge, Orientation
from shapeyard.ragged import Array, Ragged

IRREGULAR_ABOVE = 0.4  # Eighths of a turn: 18 degrees.


@dataclass(frozen=True, eq=False)
class PrototypeOutline:
    #: (n + 1, 2), of which the last is the first again.
    points: Array
    #: (n,) for the step from each point to the next, as in `Prototypes.variation`.
    variation: Array

    @property
    def irregular(self) -> Array:
        return self.variation > IRREGULAR_ABOVE


@dataclass(frozen=True, eq=False)
class Alignment:
    #: The prototype's row in the model.
    prototype: int
    outline: PrototypeOutline
    #: The shape's closed outline, turned and mirrored as the match has it.
    points: Array
    #: (k, 2): a row of ``points``, and the row of ``outline.points`` that it meets.
    pairs: Array
    #: (k,) how much each pair differs, in the units of the model's distance.
    costs: Array


def outline(model: Matcher, prototype: int) -> PrototypeOutline:
    return outline_of(model.prototypes, prototype, model.merge)


def outline_of(prototypes: Prototypes, prototype: int, merge: Merge) -> PrototypeOutline:
    if merge is Merge.ALIGNED:
        points = positions(prototypes.features[prototype])
    else:
        points = _walk(prototypes.directions[prototype])
    return PrototypeOutline(_closed(points), prototypes.variation[prototype])


def align(model: Matcher, code: Array, prototype: int | None = None) -> Alignment:
    """Lay a chain code on the nearest prototype, or on a given one (to draw its members, say)."""
    codes = Ragged.from_rows([code], np.uint8)
    if prototype is None:
        prototype = int(model.distances(codes, nearest_only=True).argmin())
    lay = _warped if model.merge is Merge.ALIGNED else _edited
    points, pairs, costs = lay(model, codes, prototype)
    return Alignment(prototype, outline(model, prototype), _closed(points), pairs, costs)


def contour_distances(queries: Ragged, others: Ragged, orientation: Orientation) -> Array:
    """`Aligner.distances` between two sets of chain codes. ``AUTO`` counts as invariant."""
    return Aligner(features_of(others), orientation).distances(features_of(queries))


def _warped(model: Matcher, codes: Ragged, prototype: int) -> tuple[Array, Array, Array]:
    query, target = features_of(codes), model.prototypes.features[[prototype]]
    pose = Aligner(target, model.matching.orientation).poses(query)
    met = warps(query, target, pose)
    points = positions(query[0])
    points = (points.conj() if pose.mirrored.item() else points) * pose.turn.item()
    pairs = np.column_stack([met.partners[0], np.arange(len(points))])
    return points, pairs, np.square(met.features[0] - target[0]).sum(axis=0)


def _edited(model: Matcher, codes: Ragged, prototype: int) -> tuple[Array, Array, Array]:
    string = regularity.strings(codes, model.matching.shortening)[0]
    edits = edit_sequence(string, model.prototypes.directions[prototype], model.unknown_cost)
    pairs = np.column_stack([edits.first, edits.second])
    substituted = pairs.min(axis=1) >= 0
    return _walk(string), pairs[substituted], edits.costs[substituted]


def _walk(directions: Array) -> Array:
    """Where each step begins. A "?" goes between its neighbours, and does most to close the gap."""
    unknown, steps = np.isnan(directions), vectors_of(directions)
    if unknown.all():
        return np.exp(-2j * np.pi * np.arange(len(steps)) / max(len(steps), 1))
    steps[~unknown] /= np.maximum(np.abs(steps.real), np.abs(steps.imag))[~unknown]  # Pixel steps.
    steps = np.interp(np.arange(len(steps)), np.flatnonzero(~unknown), steps[~unknown])
    give = np.where(unknown, 4.0, 1.0)
    steps -= steps.sum() * give / give.sum()
    points = steps.cumsum() - steps
    points -= points.mean()
    return np.asarray(points / (np.sqrt(np.mean(np.abs(points) ** 2)) + 1e-12))


def _closed(points: Array) -> Array:
    points = np.r_[points, points[0] if len(points) else 0]
    return np.column_stack([-points.imag, points.real])
