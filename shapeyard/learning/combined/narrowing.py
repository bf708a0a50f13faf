"""Comparing shapes with the references in a few hundred directions, instead of in all features.

The kernel is nearly linear in a shape's product with a reference. So the directions of the scores'
linear part keep that part exact, and the references' principal directions keep most of the rest.
"""

from dataclasses import replace

import numpy as np

from shapeyard.learning.combined import ridge
from shapeyard.learning.combined.regression import KernelRegression, Subspaces
from shapeyard.learning.sampling import plain_sample
from shapeyard.learning.training import Training
from shapeyard.ragged import Array

#: Principal directions among the blocks that are blind to a turn, and among the others.
_BLIND_DIRECTIONS, _POSED_DIRECTIONS = 256, 128
#: A harder set has too many close calls for any short cut.
_LEAST_ACCURACY = 0.95
_SHAPES_TRIED, _MOST_CHANGED = 1000, 0.001


def narrowed(exact: KernelRegression, training: Training, others: Array) -> KernelRegression:
    """Return the regression in a few directions, unless that changes its answers for ``others``."""
    if exact.accuracy < _LEAST_ACCURACY or exact.mixed or training.classes > _BLIND_DIRECTIONS:
        return exact
    narrow = replace(exact, subspaces=_subspaces(exact, training.learning.seed))
    rows = plain_sample(others, _SHAPES_TRIED, training.learning.seed)
    inputs = exact.inputs(training.descriptors, rows)
    before, after = exact.distances(inputs), narrow.distances(inputs)
    answers, new_answers = (
        (ridge.gaussian(blind + posed, exact.gamma) @ exact.coefficients).argmax(axis=1)
        for blind, posed in (before, after)
    )
    if np.mean(answers != new_answers) > _MOST_CHANGED:
        return exact
    if turned := exact.turned:
        # Without the lesser directions, the nearest reference seems a little farther.
        nearest, new_nearest = (np.median(posed.min(axis=1)) for _, posed in (before, after))
        usual = turned.usual_distance + max(float(new_nearest - nearest), 0)
        narrow = replace(narrow, turned=replace(turned, usual_distance=usual))
    return narrow


def _subspaces(exact: KernelRegression, seed: int) -> Subspaces:
    blind, posed = exact.halves
    scored = (
        exact.coefficients * ridge.gaussian(blind.squares + posed.squares, exact.gamma)[:, None]
    )
    scored_blindly = [scored]
    if exact.turned:
        weights = ridge.gaussian(blind.squares, exact.gamma)[:, None]
        scored_blindly.append(exact.turned.coefficients * weights)
    random = np.random.default_rng(seed)
    return Subspaces(
        _directions(blind.points, scored_blindly, _BLIND_DIRECTIONS, random),
        _directions(posed.points, [scored], _POSED_DIRECTIONS, random),
    )


def _directions(
    points: Array, mixtures: list[Array], count: int, random: np.random.Generator
) -> Array:
    """Span these mixtures of the points and about ``count`` principal directions (Halko et al.)."""
    sketch = points @ (points.T @ random.standard_normal((len(points), count), np.float32))
    mixed = np.hstack([*mixtures, np.linalg.qr(sketch).Q], dtype=np.float32)
    return np.asarray(np.linalg.qr(points.T @ mixed).Q)
