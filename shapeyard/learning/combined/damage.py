"""Damaged copies of the training shapes, from which the classifier learns what damage looks like.

All damage but a loss of resolution is done by stamping discs: a very large one cuts, a smaller one
bites or sticks on, and many small ones make an edge ragged.
"""

import math
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from enum import IntEnum
from functools import partial
from typing import NamedTuple

import numpy as np

from shapeyard.columns import Table
from shapeyard.compiled import kernel
from shapeyard.errors import UnusableShapeError
from shapeyard.geometry.contour import Outlines, trace
from shapeyard.geometry.drawing import draw
from shapeyard.learning.features.mending import mended
from shapeyard.learning.features.vector import BLOCKS, feature_vectors
from shapeyard.learning.sampling import balanced_sample
from shapeyard.learning.training import Training
from shapeyard.ragged import Array

#: A training set gets at most so many copies for each class, within these bounds for them all.
_COPIES_A_CLASS, _LEAST_BUDGET, _MOST_BUDGET = 150, 4_000, 10_000
#: Of a shape that gets any.
_FEWEST_COPIES = 3
_SHAPES_A_PIECE = 32
#: Sizes are the root of the area, in pixels. Larger shapes are shrunk before they are damaged.
_LARGEST_SIZE, _COARSEST_SIZE = 600, 20
_MOST_PIXELS = 2**25

_SEEN = {"arcs", "margin", "margin_place", "rhythm", "discs", "rays", "pairs", "hull"}
_SEEN |= {"harmonics", "rings"}
#: The blocks that are computed of a copy. Damage leaves too little of the others.
COPY_BLOCKS = tuple(block for block in BLOCKS if block.name in _SEEN | {"as_drawn", "resolution"})


class Condition(IntEnum):
    WHOLE = 0
    #: Cut, bitten, holed, ragged, or with something stuck on.
    BROKEN = 1
    COARSE = 2


@dataclass(frozen=True, eq=False)
class DamagedCopies(Table):
    #: The row of the shape that each is a copy of.
    rows: Array
    conditions: Array
    #: The numbers of `COPY_BLOCKS`.
    features: Array

    def of_rows(self, rows: Array) -> DamagedCopies:
        """Return the copies of these shapes."""
        return self.take(np.flatnonzero(np.isin(self.rows, rows)))


class Order(NamedTuple):
    """Some shapes, each with the first of `_KINDS` that it suffers, and how many it suffers."""

    rows: Array
    firsts: Array
    kinds: int


def orders(training: Training) -> list[Order]:
    """Share the copies among a sample of the shapes. The larger the set, the fewer each gets."""
    labels = training.labels[training.rows]
    classes = len(np.unique(labels))
    budget = min(max(_COPIES_A_CLASS * classes, _LEAST_BUDGET), _MOST_BUDGET)
    shapes = min(max(budget // 7, 4 * classes), budget // _FEWEST_COPIES)
    rows = training.rows[balanced_sample(labels, shapes, training.learning.seed)]
    count = min(len(_KINDS), budget // len(rows))
    # The shapes of a class take the kinds in turn, so that each class meets them all.
    firsts = np.argsort(np.argsort(training.labels[rows], kind="stable")) * count
    pieces = np.array_split(np.arange(len(rows)), math.ceil(len(rows) / _SHAPES_A_PIECE))
    return [Order(rows[piece], firsts[piece], count) for piece in pieces]


def damaged_copies(training: Training, order: Order) -> DamagedCopies:
    table, made = training.descriptors, []
    for row, first in zip(order.rows.tolist(), order.firsts.tolist(), strict=True):
        random = np.random.default_rng([training.learning.seed, int(table.digests[row])])
        kinds = [_KINDS[(first + turn) % len(_KINDS)] for turn in range(order.kinds)]
        if specimen := _Specimen.of(table.drawings.outlines(row), random):
            for condition, damage in kinds:
                with suppress(UnusableShapeError):  # Nothing may be left.
                    made.append((row, condition, mended(trace(damage(specimen)))))
    return DamagedCopies(
        np.array([row for row, _, _ in made], np.int64),
        np.array([condition for _, condition, _ in made], np.int8),
        feature_vectors([outlines for _, _, outlines in made], COPY_BLOCKS),
    )


@dataclass(frozen=True)
class _Specimen:
    """Points are complex: column + i·row."""

    mask: Array
    size: float
    #: An even sample of the shape's pixels, and its outer contour.
    inside: Array
    edge: Array
    random: np.random.Generator

    @classmethod
    def of(cls, outlines: Outlines, random: np.random.Generator) -> _Specimen | None:
        """Return None for a shape whose box is too large to draw many times over."""
        edge = outlines.points(0)
        if np.ptp(np.vstack([edge, outlines.starts]), axis=0).prod(dtype=float) > _MOST_PIXELS:
            return None
        canvas, size = draw(outlines), math.sqrt(outlines.areas.sum())
        zoom = min(1.0, _LARGEST_SIZE / size)
        mask = canvas.mask if zoom == 1 else _shrunk(canvas.mask, zoom)
        stride = max(1, int(size * zoom / 30))
        rows, columns = np.nonzero(mask[::stride, ::stride])
        # No matrix product here: it would wake BLAS's threads, which then spin beside the pool's.
        down, across = (edge - canvas.origin).T
        edge = (across + 1j * down) * zoom
        inside = (columns + 1j * rows) * stride if len(rows) else edge
        return cls(mask, size * zoom, inside, edge, random)

    def stamped(self, centres: Array, radii: Array, values: Array, margin: int = 0) -> Array:
        mask = np.pad(self.mask, margin) if margin else self.mask.copy()
        _stamp(mask, centres + margin * (1 + 1j), radii, values)
        return mask

    def radius_holding(self, centre: complex, share: float) -> float:
        distances = np.abs(self.inside - centre)
        rank = int(share * len(distances))
        return float(np.partition(distances, rank)[rank])


def _cut(shape: _Specimen, shares: tuple[float, float], jagged: bool = False) -> Array:
    random, middle = shape.random, shape.inside.mean()
    outwards = np.exp(1j * random.uniform(0, math.tau))
    centre = middle + outwards * shape.size * (random.uniform(2, 6) if jagged else 300)
    radius = shape.radius_holding(centre, random.uniform(*shares))
    teeth = int(random.integers(15, 50)) * jagged
    sideways = random.uniform(-1.3, 1.3, teeth) * shape.size / max(radius, 1)
    centres = np.r_[centre, centre - outwards * radius * np.exp(1j * sideways)]
    radii = np.r_[radius, random.uniform(0.01, 0.07, teeth) * shape.size]
    return shape.stamped(centres, radii, np.zeros(1 + teeth, bool))


def _bite(shape: _Specimen) -> Array:
    centre = shape.random.choice(shape.edge)
    radius = shape.radius_holding(centre, shape.random.uniform(0.06, 0.22))
    return shape.stamped(np.array([centre]), np.array([radius]), np.array([False]))


def _blob(shape: _Specimen) -> Array:
    centres, radii = shape.random.choice(shape.edge, 1), shape.random.uniform(0.16, 0.33, 1)
    return shape.stamped(centres, radii * shape.size, np.array([True]), int(shape.size / 3) + 1)


def _holes(shape: _Specimen) -> Array:
    count = int(shape.random.integers(2, 7))
    radii = shape.random.uniform(0.04, 0.11, count) * shape.size
    return shape.stamped(shape.random.choice(shape.inside, count), radii, np.zeros(count, bool))


def _ragged(shape: _Specimen) -> Array:
    random = shape.random
    grain = max(1.0, random.uniform(0.006, 0.02) * shape.size)
    count = int(len(shape.edge) / (3 * grain)) + 1
    at = random.integers(len(shape.edge), size=count)
    tangents = shape.edge[(at + int(grain) + 1) % len(shape.edge)] - shape.edge[at - 1]
    added, radii = random.random(count) < 0.5, random.uniform(0.5, 1.5, count) * grain
    # Each disc sinks into its own side of the edge, and leaves a low bump on the other.
    inwards = 1j * tangents / np.maximum(np.abs(tangents), 1e-9)
    centres = shape.edge[at] + np.where(added, 0.6, -0.6) * radii * inwards
    return shape.stamped(centres, radii, added, int(2 * grain) + 1)


def _coarse(shape: _Specimen, depths: tuple[float, float]) -> Array:
    """Shrink the shape by a part of the way, on a logarithmic scale, to the coarsest size."""
    least = min(_COARSEST_SIZE / shape.size, 0.5)
    return _shrunk(shape.mask, least ** shape.random.uniform(*depths))


_KINDS: tuple[tuple[Condition, Callable[[_Specimen], Array]], ...] = (
    (Condition.BROKEN, partial(_cut, shares=(0.2, 0.3))),
    (Condition.COARSE, partial(_coarse, depths=(0.7, 0.88))),
    (Condition.BROKEN, _bite),
    (Condition.BROKEN, partial(_cut, shares=(0.3, 0.45))),
    (Condition.BROKEN, _blob),
    (Condition.COARSE, partial(_coarse, depths=(0.35, 0.7))),
    (Condition.BROKEN, partial(_cut, shares=(0.1, 0.35), jagged=True)),
    (Condition.BROKEN, _holes),
    (Condition.BROKEN, partial(_cut, shares=(0.08, 0.2))),
    (Condition.COARSE, partial(_coarse, depths=(0.8, 1.0))),
    (Condition.BROKEN, partial(_cut, shares=(0.15, 0.35))),
    (Condition.BROKEN, _ragged),
    (Condition.BROKEN, partial(_cut, shares=(0.2, 0.35))),
)


def _shrunk(mask: Array, zoom: float) -> Array:
    """Average the mask's area into larger pixels, and cut it at half."""
    cover = np.zeros([int(side * zoom) + 2 for side in mask.shape], np.float32)
    _cover(mask, zoom, np.empty(mask.shape[1] + 1, np.float32), cover)
    return cover >= 0.5


@kernel()
def _cover(mask: Array, zoom: float, sums: Array, cover: Array) -> None:
    """``sums`` holds the running count of one row, which is read between pixels too."""
    width = mask.shape[1]
    for row in range(len(mask)):
        count = sums[0] = 0
        for column in range(width):
            count += mask[row, column]
            sums[column + 1] = count
        target, before = int(row * zoom), 0.0
        upper = min(zoom, target + 1 - row * zoom)
        for column in range(cover.shape[1]):
            edge = min((column + 1) / zoom, width)
            whole = min(int(edge), width - 1)
            after = sums[whole] + (edge - whole) * mask[row, whole]
            cover[target, column] += (after - before) * zoom * upper
            cover[target + 1, column] += (after - before) * zoom * (zoom - upper)
            before = after


@kernel()
def _stamp(mask: Array, centres: Array, radii: Array, values: Array) -> None:
    height, width = mask.shape
    for disc in range(len(centres)):
        x, y, radius = centres[disc].real, centres[disc].imag, radii[disc]
        for row in range(max(0, math.ceil(y - radius)), min(height, math.floor(y + radius) + 1)):
            half = math.sqrt(max(radius**2 - (row - y) ** 2, 0.0))
            for column in range(max(0, math.ceil(x - half)), min(width, math.floor(x + half) + 1)):
                mask[row, column] = values[disc]
