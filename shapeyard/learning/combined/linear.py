"""A calibrated linear regression on the features that differ most between its classes."""

from dataclasses import dataclass, replace
from typing import Annotated, Self

import numpy as np

from shapeyard.learning.combined.ridge import ridged
from shapeyard.learning.combined.views import Scaling
from shapeyard.learning.confidence import Calibration, Evidence
from shapeyard.learning.half_floats import widened
from shapeyard.ragged import Array

_RIDGE = 0.1
_BATCH = 512
_USUAL_SHARPNESS = 10.0


@dataclass(frozen=True, eq=False)
class LinearRegression:
    calibration: Calibration
    #: The inputs that it reads, and how it scales them.
    columns: Annotated[Array, "int64[columns]"]
    mean: Annotated[Array, "float32[columns]"]
    factors: Annotated[Array, "float32[columns]"]
    coefficients: Annotated[Array, "float32[columns, classes]"]
    centroids: Annotated[Array, "float32[classes, columns]"]

    def evidence(self, inputs: Array) -> Evidence:
        return self._evidence(widened(inputs, self.columns, self.mean, self.factors))

    def _evidence(self, points: Array) -> Evidence:
        """A shape is typical where one class claims it, and it lies near that class's middle."""
        scores = (points @ self.coefficients).astype(np.float64)
        apart = np.linalg.norm(points - self.centroids[scores.argmax(axis=1)], axis=1)
        return Evidence(scores, scores.max(axis=1) - apart)

    @classmethod
    def fit(cls, rows: LearnedRows, weights: Array, width: int) -> Self:
        """Calibrate on a fold of the groups, with a fit on the others, and then fit on all."""
        columns, factors = rows.scaling.weighted(weights)
        centroids = rows.centroids(columns, factors)
        sizes = np.bincount(rows.labels, minlength=rows.classes)
        kept = np.sort(np.argsort(-centroids[sizes > 0].var(axis=0), kind="stable")[:width])
        columns, factors, centroids = columns[kept], factors[kept], centroids[:, kept]
        middle = (sizes / sizes.sum()).astype(np.float32) @ centroids
        mean = rows.scaling.mean[columns] + middle / factors
        points = widened(rows.inputs, columns, mean, factors, rows.places)

        members, early = rows.labels == np.arange(rows.classes)[:, None], rows.early
        early_centroids = _shares(members[:, :early]) @ points[:early]
        held = points[early:].copy()
        if rows.to_ignore is not None:
            # The coefficients lie in the span of the points, so queries need no such step.
            directions = np.linalg.qr((rows.to_ignore[:, columns] * factors).T)[0]
            for batch in np.array_split(points, len(points) // _BATCH + 1):
                batch[:] -= batch @ directions @ directions.T
        targets = (members.T - members.mean(axis=1)).astype(np.float32)
        on_the_early, coefficients = _fits(points, targets, early)

        usual = Calibration.usual(_USUAL_SHARPNESS)
        model = cls(usual, columns, mean, factors, coefficients, centroids - middle)
        if not len(held):
            return model
        unseen = replace(model, coefficients=on_the_early, centroids=early_centroids)
        return replace(model, calibration=usual.fitted(unseen._evidence(held), rows.labels[early:]))


@dataclass(frozen=True)
class LearnedRows:
    """What one regression learns from."""

    inputs: Array
    #: The rows of ``inputs`` that count. Those after the first ``early`` calibrate.
    places: Array
    early: int
    labels: Array
    classes: int
    scaling: Scaling
    #: Changes of the inputs that must not change the scores.
    to_ignore: Array | None

    def centroids(self, columns: Array, factors: Array) -> Array:
        """Return each class's mean point. Batches keep the points of all columns out of memory."""
        shares = _shares(self.labels == np.arange(self.classes)[:, None])
        means, mean = np.zeros((self.classes, len(columns)), np.float32), self.scaling.mean[columns]
        for start in range(0, len(self.places), _BATCH):
            batch = slice(start, start + _BATCH)
            points = widened(self.inputs, columns, mean, factors, self.places[batch])
            means += shares[:, batch] @ points
        return means


def _shares(members: Array) -> Array:
    """Turn (classes, rows) booleans into the weights that average each class's rows."""
    return np.asarray(members / np.maximum(members.sum(axis=1, keepdims=True), 1), np.float32)


def _fits(points: Array, wanted: Array, early: int) -> tuple[Array, Array]:
    """Return a linear ridge regression's coefficients on the first ``early`` rows, and on all."""
    from scipy.linalg import cho_factor, cho_solve

    def solved(gram: Array, right_side: Array) -> Array:
        factor = cho_factor(ridged(gram, _RIDGE).T, overwrite_a=True, check_finite=False)
        return np.asarray(cho_solve(factor, right_side, check_finite=False))

    first, late = points[:early], points[early:]
    if len(points) < points.shape[1]:  # The smaller of two equivalent systems.
        gram = points @ points.T
        on_the_first = first.T @ solved(gram[:early, :early], wanted[:early])
        return on_the_first, points.T @ solved(gram, wanted)
    gram = first.T @ first
    on_the_first = solved(gram, first.T @ wanted[:early])
    gram += late.T @ late
    return on_the_first, solved(gram, points.T @ wanted)
