"""Kernel ridge regression on class indicators, with its held-out scores in closed form."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from shapeyard.ragged import Array

#: Training shapes that a model keeps. A larger set is regressed on a sample of this size.
MAX_REFERENCES = 3000
#: The kernel is exp(−GAMMA · squared distance).
GAMMA = 0.1
RIDGE = 0.005


def gaussian(squared: Array, gamma: float = GAMMA) -> Array:
    return np.exp(-gamma * squared).astype(np.float64)


def targets(labels: Array, classes: int) -> Array:
    return np.asarray((labels[:, None] == np.arange(classes)) - 1 / classes)


@dataclass(frozen=True, eq=False)
class Solution:
    """The exact fit on every training shape."""

    inverse: Array
    coefficients: Array
    targets: Array

    @classmethod
    def of(cls, kernel: Array, wanted: Array, ridge: float = RIDGE) -> Self:
        from scipy.linalg import lapack

        factor, _ = lapack.dpotrf(_ridged(kernel, ridge).T, overwrite_a=True)
        upper, _ = lapack.dpotri(factor, overwrite_c=True)
        inverse = upper + np.triu(upper, 1).T
        return cls(inverse, inverse @ wanted, wanted)

    def held_out(self, groups: Array) -> Array:
        """Return each shape's scores under the fit that leaves out its whole group."""
        residuals = self.coefficients / np.diag(self.inverse)[:, None]
        names, sizes = np.unique(groups, return_counts=True)
        for name in names[sizes > 1]:
            rows = np.flatnonzero(groups == name)
            block = self.inverse[np.ix_(rows, rows)]
            residuals[rows] = np.linalg.solve(block, self.coefficients[rows])
        return np.asarray(self.targets - residuals)


@dataclass(frozen=True, eq=False)
class NormalEquations:
    """The normal equations of many shapes on the references' kernels (Nyström's method)."""

    products: Array
    responses: Array

    @classmethod
    def of(cls, kernel: Array, wanted: Array) -> Self:
        return cls(kernel.T @ kernel, kernel.T @ wanted)

    def __add__(self, other: Self) -> Self:
        return type(self)(self.products + other.products, self.responses + other.responses)

    def solve(self, among_references: Array, right_side: Array, ridge: float = RIDGE) -> Array:
        system = self.products + ridge * _ridged(among_references, RIDGE)
        return np.linalg.solve(system, right_side)


def _ridged(kernel: Array, ridge: float) -> Array:
    ridged = kernel.copy()
    ridged.flat[:: len(kernel) + 1] += ridge
    return ridged
