"""Learning from a training set how much each block of features matters.

The weights and the ridge minimise the cross-entropy of the held-out scores. It and its gradient
have a closed form. A Gaussian prior on their logarithms pulls them towards their usual values.
"""

from typing import NamedTuple

import numpy as np
from scipy.sparse import coo_array

from shapeyard.learning.combined import ridge
from shapeyard.learning.combined.ridge import GAMMA, RIDGE, Solution
from shapeyard.learning.confidence import softmax, surprises
from shapeyard.learning.grouping import testable
from shapeyard.learning.sampling import balanced_sample
from shapeyard.ragged import Array

#: The weights are learned on a sample of at most this many shapes.
MAX_SHAPES = 1100
_LEAST_IN_A_CLASS, _MOST_IN_A_CLASS = 5, 80
_ENOUGH_SHAPES = 600
_STEPS = 12
_USUAL_SHARPNESS = 12.0
#: No weight moves by more than this, as a natural logarithm.
_REACH = 4.0


class Weighting(NamedTuple):
    weights: Array
    ridge: float


def sample(labels: Array, groups: Array, seed: int) -> Array:
    """Return the positions to learn on: of classes that can be tested, several shapes each."""
    classes = np.random.default_rng(seed).permutation(np.unique(labels[testable(labels, groups)]))
    places = np.flatnonzero(np.isin(labels, classes[: MAX_SHAPES // _LEAST_IN_A_CLASS]))
    count = min(max(_MOST_IN_A_CLASS * len(classes), _ENOUGH_SHAPES), MAX_SHAPES)
    places = places[balanced_sample(labels[places], count, seed)]
    return np.asarray(places[testable(labels[places], groups[places])])


class Objective:
    """The held-out loss on some shapes, given their (blocks, n, n) squared distances."""

    def __init__(self, distances: Array, labels: Array, groups: Array) -> None:
        self._distances, self._groups = distances.reshape(len(distances), -1), groups
        self._labels = np.unique(labels, return_inverse=True)[1]
        self._targets = ridge.targets(self._labels, int(self._labels.max()) + 1).astype(np.float32)
        self._together = np.nonzero(groups[:, None] == groups)

    def learned(
        self, usual: Array, most: Array, firmness: Array, near: Weighting | None = None
    ) -> Weighting:
        """Return the best weights up to ``most``. ``firmness`` is each prior's precision.

        The search starts at the ``usual`` weights, or at some that are ``near`` the best.
        """
        from scipy.optimize import minimize

        used = np.flatnonzero(usual)
        start = np.log([*usual[used], RIDGE, _USUAL_SHARPNESS])
        precision = np.array([*firmness[used], 1, 0.1])
        highest = np.minimum(start + _REACH, np.log([*most[used], np.inf, np.inf]))

        def penalised(logarithms: Array) -> tuple[float, Array]:
            weights = np.zeros(len(usual))
            weights[used], stiffness, sharpness = np.exp(logarithms[:-2]), *np.exp(logarithms[-2:])
            loss, gradient = self._loss(weights, stiffness, sharpness)
            pull = precision * (logarithms - start)
            gradient = gradient[[*used, -2, -1]] * np.exp(logarithms)
            return loss + pull @ (logarithms - start) / 2, gradient + pull

        lowest = start - [*[_REACH] * len(used), 1, _REACH]  # A smaller ridge needs more digits.
        bounds, options = np.column_stack([lowest, highest]), {"maxfun": _STEPS, "maxiter": _STEPS}
        first = np.log([*near.weights[used], near.ridge, _USUAL_SHARPNESS]) if near else start
        found = np.exp(minimize(penalised, first, jac=True, bounds=bounds, options=options).x)
        weights = np.zeros(len(usual))
        weights[used] = found[:-2]
        return Weighting(weights, float(found[-2]))

    def surprises(self, weighting: Weighting) -> tuple[Array, Array]:
        """Return each shape's cross-entropy at the best sharpness, and whether it is right."""
        solution = Solution.of(self._kernel(weighting.weights), self._targets, weighting.ridge)
        scores = solution.held_out(self._groups)
        return surprises(scores, self._labels), scores.argmax(axis=1) == self._labels

    def _kernel(self, weights: Array) -> Array:
        squares = (GAMMA * weights).astype(np.float32) @ self._distances
        return np.asarray(np.exp(-squares).reshape(len(self._labels), -1))

    def _loss(self, weights: Array, stiffness: float, sharpness: float) -> tuple[float, Array]:
        """Return the loss, and its slope by each weight, by the ridge and by the sharpness."""
        kernel = self._kernel(weights)
        solution = Solution.of(kernel, self._targets, stiffness)
        scores = solution.held_out(self._groups)
        slopes = softmax(sharpness * scores.astype(np.float64))
        loss = -np.log(slopes[np.arange(len(slopes)), self._labels] + 1e-12).sum()
        slopes[np.arange(len(slopes)), self._labels] -= 1

        inverse, (first, second) = solution.inverse, self._together
        pulls = solution.within_groups((-sharpness * slopes).astype(np.float32), self._groups)
        products = np.einsum("ij,ij->i", pulls[first], (self._targets - scores)[second])
        within = coo_array((products, self._together), kernel.shape).tocsr()
        by_kernel = inverse @ (within @ inverse) - inverse @ pulls @ solution.coefficients.T
        by_weight = -GAMMA * (self._distances @ (by_kernel * kernel).ravel())
        return float(loss), np.array([*by_weight, np.trace(by_kernel), (slopes * scores).sum()])
