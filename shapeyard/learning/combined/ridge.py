"""Kernel ridge regression on class indicators, with its held-out scores in closed form."""

from contextlib import AbstractContextManager
from dataclasses import dataclass
from importlib import import_module
from typing import Self, cast

import numpy as np
from threadpoolctl import threadpool_limits

from shapeyard.ragged import Array

#: Training shapes that a model keeps. A larger set is regressed on a sample of this size.
MAX_REFERENCES = 3000
#: The kernel is exp(−GAMMA · squared distance).
GAMMA = 0.1
RIDGE = 0.005


def gaussian(squared: Array, gamma: float = GAMMA) -> Array:
    return np.exp(-gamma * squared).astype(np.float64)


def one_thread() -> AbstractContextManager[object]:
    """Keep the BLAS of NumPy and that of SciPy, which must be loaded for this, to one thread."""
    import_module("scipy.linalg")
    return cast(AbstractContextManager[object], threadpool_limits(1, "blas"))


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
        """The solution has the precision of the kernel."""
        from scipy.linalg import get_lapack_funcs

        factorise, invert = get_lapack_funcs(("potrf", "potri"), (kernel,))
        factor, failed = factorise(ridged(kernel, ridge).T, overwrite_a=True)
        if failed:  # Rounding in the kernel has outweighed the ridge.
            return cls.of(kernel, wanted, 2 * ridge)
        upper, _ = invert(factor, overwrite_c=True)
        inverse = upper + upper.T
        inverse.flat[:: len(inverse) + 1] /= 2
        return cls(inverse, inverse @ wanted.astype(kernel.dtype), wanted)

    def held_out(self, groups: Array) -> Array:
        """Return each shape's scores under the fit that leaves out its whole group."""
        return np.asarray(self.targets - self.within_groups(self.coefficients, groups))

    def within_groups(self, rows: Array, groups: Array) -> Array:
        """Solve each group's own block of the inverse for that group's rows."""
        solved = rows / np.diag(self.inverse)[:, None]
        order = np.argsort(groups, kind="stable")
        _, starts, sizes = np.unique(groups[order], return_index=True, return_counts=True)
        for size in np.unique(sizes[sizes > 1]):
            members = order[starts[sizes == size, None] + np.arange(size)]
            blocks = self.inverse[members[:, :, None], members[:, None]]
            solved[members] = np.linalg.solve(blocks, rows[members])
        return np.asarray(solved)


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
        system = self.products + ridge * ridged(among_references, RIDGE)
        return np.linalg.solve(system, right_side)


def ridged(kernel: Array, ridge: float) -> Array:
    """Return a copy with the ridge added to its diagonal."""
    raised = kernel.copy()
    raised.flat[:: len(kernel) + 1] += ridge
    return raised
