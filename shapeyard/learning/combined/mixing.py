"""Scores that draw on related classes, for sets of many look-alikes.

Regression learns each class against all the others, so classes that share their parts, as words
or compound characters do, take scores from each other. Mixing compares a shape's scores with each
class's usual ones instead, in the metric of the regression's errors: a discriminant analysis.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from shapeyard.learning.combined.ridge import NormalEquations, Solution, targets
from shapeyard.learning.grouping import testable
from shapeyard.learning.orientation import is_clear_gain
from shapeyard.ragged import Array

NOTE = "Related classes share their evidence, since cross-validation showed a clear gain."
#: Stiffer than the plain fit's, since the metric rests on the errors that the fit leaves.
RIDGE = 0.1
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
    def of_sums(cls, sums: NormalEquations, coefficients: Array, labels: Array) -> Self:
        sizes = np.bincount(labels, minlength=coefficients.shape[1])
        centring = np.eye(len(sizes)) - 1 / len(sizes)
        return cls(centring * sizes @ centring - sums.responses.T @ coefficients, sizes)

    def without(self, labels: Array, residuals: Array, slack: Array) -> Self:
        """Return the errors of a fit without some shapes.

        ``slack`` is the identity less those shapes' block of the hat matrix.
        """
        sizes = self.sizes - np.bincount(labels, minlength=len(self.sizes))
        return type(self)(self.scatter - residuals.T @ np.linalg.solve(slack, residuals), sizes)

    def mixing(self) -> Array:
        """Return the matrix that mixes scores, so that a class's usual shape scores about 1."""
        sizes, present = np.maximum(self.sizes, 1), self.sizes > 0
        usual = (np.eye(len(sizes)) - 1 / len(sizes) - self.scatter / sizes) * present
        directions = np.linalg.solve(self.scatter + np.diag(_LEAST_ERROR * sizes), usual)
        lengths = np.sqrt(np.maximum((usual * directions).sum(axis=0), 1e-12))
        return np.asarray(directions / (lengths * lengths.mean()))


def folds(labels: Array, groups: Array, count: int = _FOLDS) -> Iterator[Array]:
    """Yield folds of whole groups, with each class spread over the folds."""
    _, firsts, numbers = np.unique(groups, return_index=True, return_inverse=True)
    turns = np.argsort(np.argsort(labels[firsts], kind="stable"))[numbers] % count
    return (np.flatnonzero(turns == fold) for fold in np.unique(turns))


class Regression(NamedTuple):
    coefficients: Array
    #: Each shape's, under a regression without its group and a mixing without its fold.
    scores: Array


def improved(kernel: Array, plain: Regression, labels: Array, groups: Array) -> Regression | None:
    """Return the exact fit with mixing, or None unless it clearly gains on the plain one."""
    right = plain.scores.argmax(axis=1) == labels
    if not is_clear_gain(right, right | testable(labels, groups)):
        return None  # Not even if every answer that can be right were.
    solution = Solution.of(kernel, targets(labels, plain.scores.shape[1]), RIDGE)
    errors, scores = Errors.of_exact(solution, labels), solution.held_out(groups)
    for fold in folds(labels, groups):
        residuals, slack = solution.coefficients[fold], solution.inverse[np.ix_(fold, fold)]
        scores[fold] @= errors.without(labels[fold], RIDGE * residuals, RIDGE * slack).mixing()
    if not is_clear_gain(right, scores.argmax(axis=1) == labels):
        return None
    return Regression(solution.coefficients @ errors.mixing(), scores)


def through_references(sums: NormalEquations, among_references: Array, labels: Array) -> Array:
    """Return the mixed coefficients of a large set."""
    plain = sums.solve(among_references, sums.responses, RIDGE)
    return np.asarray(plain @ Errors.of_sums(sums, plain, labels).mixing())
