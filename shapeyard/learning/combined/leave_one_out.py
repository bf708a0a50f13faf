"""Leave-one-out for the combined classifier, in closed form."""

import numpy as np

from shapeyard.learning.combined import mixing, ridge, views
from shapeyard.learning.combined.calibration import Calibration
from shapeyard.learning.combined.mixing import Errors, Fit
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
_MIXED = "Whether they do was decided once, with the tested shapes among those looked at."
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
    among = dict(kernels(features, scaling, training.learning))
    solutions = {view: Solution.of(kernel, wanted) for view, kernel in among.items()}
    places, chosen = np.searchsorted(training.rows, rows), []
    for place in places:
        # The view, too, is chosen without the shape that is left out.
        others = np.delete(labels, place)
        right = {
            view: each.held_out_without(place).argmax(axis=1) == others
            for view, each in solutions.items()
        }
        chosen.append(views.choose(right))
    held_out, notes, alone = {}, [], np.arange(len(labels))
    for view in dict.fromkeys(chosen):
        notes.append(orientation_note(view, training.learning.orientation is Orientation.AUTO))
        plain = Fit(solutions[view].coefficients, solutions[view].held_out(alone))
        mixed = mixing.improved(among[view], plain, labels, alone)
        held_out[view] = (mixed or plain).scores
        if mixed:
            notes += [mixing.NOTE, _MIXED]
    scores = [held_out[view][place] for view, place in zip(chosen, places, strict=True)]
    return np.array(scores), list(dict.fromkeys(notes))


def _through_references(training: Training, rows: Array) -> tuple[Array, list[str]]:
    model = CombinedModel.fit_sample(training)
    sums = model.sums(training, training.rows)
    stiffness = mixing.RIDGE if model.mixed else ridge.RIDGE
    inverse = sums.solve(model.kernel(model.references), np.eye(len(model.references)), stiffness)
    coefficients, labels = inverse @ sums.responses, training.labels[rows]
    errors = model.mixed and Errors.of_sums(sums, coefficients, training.labels[training.rows])
    scores = np.empty((len(rows), training.classes))
    for fold in mixing.folds(labels, rows):
        kernel = model.kernel(take_rows(training.descriptors.features, rows[fold]))
        wanted = ridge.targets(labels[fold], training.classes)
        residuals = wanted - kernel @ coefficients
        slack = np.eye(len(fold)) - kernel @ inverse @ kernel.T
        scores[fold] = wanted - residuals / np.diag(slack)[:, None]
        if errors:
            scores[fold] @= errors.without(labels[fold], residuals, slack).mixing()
    return scores, [*model.notes, *[_MIXED] * model.mixed, *[_SAMPLED] * model.chosen]
