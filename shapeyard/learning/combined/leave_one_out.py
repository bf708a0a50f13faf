"""Leave-one-out for the combined classifier, in closed form."""

import numpy as np

from shapeyard.learning.combined import ridge, views
from shapeyard.learning.combined.calibration import Calibration
from shapeyard.learning.combined.model import CombinedModel, kernels, orientation_note
from shapeyard.learning.combined.ridge import MAX_REFERENCES, Solution
from shapeyard.learning.combined.views import Scaling
from shapeyard.learning.descriptors import Training
from shapeyard.parameters import Orientation
from shapeyard.ragged import Array, take_rows

_REUSED = (
    "Leave-one-out reuses the features' means and scales, fitted on all shapes without labels, "
    "and one scale for the confidences, which changes no prediction."
)
_SAMPLED = "The orientation was chosen once, on the references, which are among the tested shapes."


def probabilities(training: Training, rows: Array) -> tuple[Array, list[str]]:
    """The class probabilities of each of ``rows`` under a fit on all the others, and notes."""
    exact = len(training.rows) <= MAX_REFERENCES
    scores, notes = (_exact if exact else _through_references)(training, rows)
    calibration = Calibration.of(scores, np.zeros(len(rows)), training.labels[rows])
    return calibration.probabilities(scores), [*notes, _REUSED]


def _exact(training: Training, rows: Array) -> tuple[Array, list[str]]:
    features = take_rows(training.descriptors.features, training.rows)
    labels = training.labels[training.rows]
    scaling, wanted = Scaling.fit(features), ridge.targets(labels, training.classes)
    solutions = {
        view: Solution.of(kernel, wanted)
        for view, kernel in kernels(features, scaling, training.learning)
    }
    held_out = {view: each.held_out(np.arange(len(labels))) for view, each in solutions.items()}
    scores, chosen = [], []
    for place in np.searchsorted(training.rows, rows):
        # The view, too, is chosen without the shape that is left out.
        others = np.delete(labels, place)
        right = {
            view: each.held_out_without(place).argmax(axis=1) == others
            for view, each in solutions.items()
        }
        chosen.append(views.choose(right))
        scores.append(held_out[chosen[-1]][place])
    auto = training.learning.orientation is Orientation.AUTO
    return np.array(scores), [orientation_note(view, auto) for view in dict.fromkeys(chosen)]


def _through_references(training: Training, rows: Array) -> tuple[Array, list[str]]:
    model = CombinedModel.fit_sample(training)
    sums = model.sums(training, training.rows)
    inverse = sums.solve(model.kernel(model.references), np.eye(len(model.references)))
    scores = []
    for batch in np.array_split(rows, len(rows) // 2000 + 1):
        kernel = model.kernel(take_rows(training.descriptors.features, batch))
        solved = kernel @ inverse
        leverage = np.einsum("ij,ij->i", solved, kernel)[:, None]
        own = leverage * ridge.targets(training.labels[batch], training.classes)
        scores.append((solved @ sums.responses - own) / (1 - leverage))
    return np.concatenate(scores), [*model.notes, *[_SAMPLED] * model.chosen]
