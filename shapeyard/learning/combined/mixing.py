"""Scores that draw on related classes, for sets of many look-alikes.

Regression learns each class against all the others, so classes that share their parts, as words
or compound characters do, take scores from each other. Mixing compares a shape's scores with each
class's usual ones instead, in the metric of the regression's errors: a discriminant analysis.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from shapeyard.learning.combined.ridge import RIDGE, Solution, Sums, has_relatives
from shapeyard.learning.combined.views import is_clear_gain
from shapeyard.ragged import Array

NOTE = "Related classes share their evidence, since cross-validation showed a clear gain."
_FOLDS = 10
#: The least squared error of a shape's score, which keeps the metric finite.
_LEAST_ERROR = 0.001


@dataclass(frozen=True, eq=False)
class Errors:
    """What a fit leaves unexplained."""

    #: (classes, classes): the targets times the residuals.
    scatter: Array
    #: The number of shapes in each class.
    sizes: Array

    @classmethod
    def of_exact(cls, solution: Solution, labels: Array) -> Self:
        scatter = RIDGE * solution.targets.T @ solution.coefficients
        return cls(scatter, np.bincount(labels, minlength=len(scatter)))

    @classmethod
    def of_sums(cls, sums: Sums, coefficients: Array, labels: Array) -> Self:
        sizes = np.bincount(labels, minlength=coefficients.shape[1])
        centring = np.eye(len(sizes)) - 1 / len(sizes)
        return cls(centring * sizes @ centring - sums.responses.T @ coefficients, sizes)

    def without(self, labels: Array, residuals: Array, slack: Array) -> Self:
        """Had some shapes never been there. ``slack`` is 1 less their block of the hat matrix."""
        sizes = self.sizes - np.bincount(labels, minlength=len(self.sizes))
        return type(self)(self.scatter - residuals.T @ np.linalg.solve(slack, residuals), sizes)

    def mixing(self) -> Array:
        """Multiplies scores or coefficients, so that a class's usual shape scores about 1."""
        sizes, present = np.maximum(self.sizes, 1), self.sizes > 0
        usual = (np.eye(len(sizes)) - 1 / len(sizes) - self.scatter / sizes) * present
        directions = np.linalg.solve(self.scatter + np.diag(_LEAST_ERROR * sizes), usual)
        lengths = np.sqrt(np.maximum((usual * directions).sum(axis=0), 1e-12))
        return np.asarray(directions / (lengths * lengths.mean()))


def folds(labels: Array, groups: Array) -> Iterator[Array]:
    """Positions of whole groups, with each class spread over the folds."""
    _, firsts, numbers = np.unique(groups, return_index=True, return_inverse=True)
    turns = np.argsort(np.argsort(labels[firsts], kind="stable"))[numbers] % _FOLDS
    return (np.flatnonzero(turns == fold) for fold in np.unique(turns))


def improved(solution: Solution, scores: Array, labels: Array, groups: Array) -> Array | None:
    """Held-out scores, each mixed as a fit without its fold would, if that gains clearly."""
    right = scores.argmax(axis=1) == labels
    if not is_clear_gain(right, right | has_relatives(labels, groups)):
        return None  # Not even if every answer that can be right were.
    errors, mixed = Errors.of_exact(solution, labels), np.empty_like(scores)
    for fold in folds(labels, groups):
        residuals, slack = solution.coefficients[fold], solution.inverse[np.ix_(fold, fold)]
        rest = errors.without(labels[fold], RIDGE * residuals, RIDGE * slack)
        mixed[fold] = scores[fold] @ rest.mixing()
    return mixed if is_clear_gain(right, mixed.argmax(axis=1) == labels) else None
