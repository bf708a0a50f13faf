"""The kernel regression on whole shapes, and the choices that a training set settles for it."""

from dataclasses import dataclass, replace
from functools import cached_property, reduce
from operator import add
from typing import Annotated, NamedTuple

import numpy as np

from shapeyard import texts
from shapeyard.learning.combined import ridge, views
from shapeyard.learning.combined.columns import ColumnEncoding
from shapeyard.learning.combined.pose import PoseHint
from shapeyard.learning.combined.ridge import NormalEquations
from shapeyard.learning.combined.turned import TurnedShapes
from shapeyard.learning.combined.views import Scaling
from shapeyard.learning.confidence import Calibration, Evidence
from shapeyard.learning.descriptors import Descriptors
from shapeyard.learning.neighbours import (
    distances_from_products,
    squared_distances,
    squared_lengths,
)
from shapeyard.learning.training import Training
from shapeyard.parameters import Orientation
from shapeyard.ragged import Array, take_rows

BATCH = 2000


@dataclass(frozen=True, eq=False)
class Subspaces:
    """Orthonormal directions among the blocks that are blind to a turn, and among the others."""

    blind: Annotated[Array, "float32[features, directions]"]
    posed: Annotated[Array, "float32[features, directions]"]


class Half(NamedTuple):
    """The references in some of the blocks."""

    weights: Array
    #: Where there are ``directions``, the points' coordinates along those.
    points: Array
    #: The points' squared lengths, in all the blocks' features.
    squares: Array
    directions: Array | None

    @classmethod
    def of(cls, weights: Array, points: Array, directions: Array | None) -> Half:
        along = points if directions is None else points @ directions
        return cls(weights, along, squared_lengths(points), directions)

    def squared_distances(self, queries: Array) -> Array:
        along = queries if self.directions is None else queries @ self.directions
        return distances_from_products(
            along @ self.points.T, squared_lengths(queries), self.squares
        )


@dataclass(frozen=True, eq=False)
class KernelRegression:
    calibration: Calibration
    view: Orientation
    #: Whether the coefficients are mixed among related classes.
    mixed: bool
    columns: ColumnEncoding
    scaling: Scaling
    #: The kernel is exp(−gamma · Σ weight · squared distance), over the blocks.
    gamma: float
    weights: Annotated[Array, "float64[blocks]"]
    ridge: float
    #: The features of the training shapes, or of a sample of them.
    references: Annotated[Array, "float16[references, features]"]
    coefficients: Annotated[Array, "float64[references, classes]"]
    #: Which classes had training shapes.
    known: Annotated[Array, "bool[classes]"]
    #: The share of held-out training shapes that it got right.
    accuracy: float
    #: How much a near reference adds to a shape's typicality, beside its best score.
    nearness_weight: float
    #: Answers for shapes that lie otherwise than the training shapes, where the view sees that.
    turned: TurnedShapes | None
    #: Settles close calls, where the view is blind to how the shapes lie.
    hint: PoseHint | None
    #: Where a large set's shapes are compared with the references in a few directions only.
    subspaces: Subspaces | None
    #: What training decided, in sentences.
    findings: Annotated[Array, "text[sentences]"]

    def inputs(self, shapes: Descriptors, rows: Array) -> Array:
        """Return these rows' features, with their cells after them."""
        return self.columns.beside(take_rows(shapes.features, rows), take_rows(shapes.cells, rows))

    def kernel(self, inputs: Array) -> Array:
        return ridge.gaussian(add(*self.distances(inputs)), self.gamma)

    def evidence_of(self, inputs: Array, held_out: Array | None = None) -> Evidence:
        """Score the inputs. ``held_out`` stands in for the scores of the regression itself."""
        return self.evidence_at(inputs, self.distances(inputs), held_out)

    def evidence_at(
        self, inputs: Array, distances: list[Array], held_out: Array | None = None
    ) -> Evidence:
        """Score inputs whose `distances` are known."""
        blind, posed = distances
        kernel = ridge.gaussian(blind + posed, self.gamma)
        scores = kernel @ self.coefficients if held_out is None else held_out
        if self.hint:
            points = self.scaling.apply(inputs, self.hint.weights)
            scores = self.hint.blended(scores, kernel, squared_distances(points, self._hint_points))
        evidence = as_evidence(scores, kernel.max(axis=1), self.known, self.nearness_weight)
        if self.turned is None:
            return evidence
        return self.turned.blended(evidence, ridge.gaussian(blind, self.gamma), posed)

    def sums(self, training: Training, rows: Array) -> NormalEquations:
        """Return the normal equations of these rows on the references."""
        return reduce(
            add,
            (
                NormalEquations.of(
                    self.kernel(self.inputs(training.descriptors, batch)),
                    ridge.targets(training.labels[batch], training.classes),
                )
                for batch in np.array_split(rows, len(rows) // BATCH + 1)
            ),
        )

    def noting(self, sentence: str) -> KernelRegression:
        return replace(self, findings=texts.encode([*texts.decode(self.findings), sentence]))

    def distances(self, inputs: Array) -> list[Array]:
        """Return the squared distances to the references in each of the `halves`."""
        return [
            half.squared_distances(self.scaling.apply(inputs, half.weights)) for half in self.halves
        ]

    @cached_property
    def _hint_points(self) -> Array:
        assert self.hint
        return self.scaling.apply(self.references, self.hint.weights)

    @cached_property
    def halves(self) -> list[Half]:
        """The references in the blocks that are blind to a turn, and in the others."""
        narrow = self.subspaces
        directions = (narrow.blind, narrow.posed) if narrow else (None, None)
        return [
            Half.of(weights, self.scaling.apply(self.references, weights), own)
            for weights, own in zip(views.blind_and_posed(self.weights), directions, strict=True)
        ]


def as_evidence(scores: Array, nearest: Array, known: Array, nearness_weight: float) -> Evidence:
    """A shape is typical where one class claims it, and a known shape lies near it."""
    scores = np.where(known, scores, -np.inf)
    return Evidence(scores, scores.max(axis=1) + nearness_weight * nearest)
