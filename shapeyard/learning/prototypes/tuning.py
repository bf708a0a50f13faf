"""What a model learns from a bounded sample of all classes: its confidence and its refinement."""

from dataclasses import replace

import numpy as np

from shapeyard.learning.confidence import class_distances, fit_sharpness
from shapeyard.learning.descriptors import Training
from shapeyard.learning.prototypes.contours import features_of
from shapeyard.learning.prototypes.model import PrototypeModel
from shapeyard.learning.prototypes.refinement import refine
from shapeyard.learning.sampling import balanced_sample, plain_sample
from shapeyard.parameters import Merge
from shapeyard.ragged import Array

CALIBRATION_SHAPES = 600
CALIBRATION_CELLS = 2e10  # Of edit-distance tables: about a second.
REFINEMENT_SHAPES = 6_000
REFINEMENT_PAIRS = 20_000_000


def tune(model: PrototypeModel, training: Training) -> PrototypeModel:
    # Calibration comes first: a shape's part in a plain mean can be taken out again.
    return refined(replace(model, sharpness=_sharpness(model, training)), training)


def refined(model: PrototypeModel, training: Training) -> PrototypeModel:
    if model.merge is Merge.REGULARITY:
        return model
    size = min(REFINEMENT_SHAPES, REFINEMENT_PAIRS // len(model.prototypes) + 1)
    sample = balanced_sample(training.labels[training.rows], size, training.learning.seed)
    batches = [
        (features_of(training.descriptors.chain_codes.take(rows)), training.labels[rows])
        for rows in model.batches(training.rows[sample])
    ]
    prototypes = refine(model.prototypes, model.labels, model.matching.orientation, batches)
    return replace(model, prototypes=prototypes)


def _sharpness(model: PrototypeModel, training: Training) -> float:
    size = CALIBRATION_SHAPES
    if model.merge is Merge.REGULARITY:
        lengths = model.prototypes.directions.lengths
        size = int(np.clip(CALIBRATION_CELLS / (lengths.sum() * lengths.mean() + 1), 20, size))
    sample = plain_sample(training.rows, size, training.learning.seed)
    distances = [
        class_distances(_as_if_unseen(model, training, rows), model.labels, model.classes)
        for rows in model.batches(sample)
    ]
    return fit_sharpness(np.concatenate(distances), training.labels[sample])


def _as_if_unseen(model: PrototypeModel, training: Training, rows: Array) -> Array:
    """Distances from training shapes to the prototypes, had their groups not been members."""
    members = model.prototypes.members
    groups, owners, sizes = training.groups[members.values], members.owners, members.lengths
    shared = np.array(
        [np.bincount(owners[groups == own], minlength=len(sizes)) for own in training.groups[rows]]
    )
    distances = model.distances(training.descriptors.chain_codes.take(rows))
    if model.merge is Merge.REGULARITY:
        return np.where(shared > 0, np.inf, distances)
    # Without k of its n members, a mean lies n / (n - k) times as far from them.
    farther = (sizes / np.maximum(sizes - shared, 1)) ** 2
    return np.where(shared == sizes, np.inf, distances * farther)
