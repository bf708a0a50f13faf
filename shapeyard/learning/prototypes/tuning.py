"""What a model learns from a bounded sample of all classes: its confidence and its refinement."""

from dataclasses import replace

import numpy as np

from shapeyard.learning.confidence import Calibration, Evidence
from shapeyard.learning.prototypes.contours import features_of
from shapeyard.learning.prototypes.matcher import Matcher
from shapeyard.learning.prototypes.refinement import refine
from shapeyard.learning.sampling import balanced_sample, plain_sample
from shapeyard.learning.training import Training
from shapeyard.parameters import Merge
from shapeyard.ragged import Array

USUAL_SHARPNESS = 6.0
CALIBRATION_SHAPES = 600
CALIBRATION_CELLS = 2e10  # Of edit-distance tables: about a second.
REFINEMENT_SHAPES = 6_000
REFINEMENT_PAIRS = 20_000_000


def refined(model: Matcher, training: Training) -> Matcher:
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


def calibration(model: Matcher, training: Training) -> Calibration:
    size = CALIBRATION_SHAPES
    if model.merge is Merge.REGULARITY:
        lengths = model.prototypes.directions.lengths
        size = int(np.clip(CALIBRATION_CELLS / (lengths.sum() * lengths.mean() + 1), 20, size))
    sample = plain_sample(training.rows, size, training.learning.seed)
    distances = [
        model.by_class(_as_if_unseen(model, training, rows)) for rows in model.batches(sample)
    ]
    evidence = Evidence.of_distances(np.concatenate(distances))
    return Calibration.usual(USUAL_SHARPNESS).fitted(evidence, training.labels[sample])


def _as_if_unseen(model: Matcher, training: Training, rows: Array) -> Array:
    """Return the distances from training shapes to prototypes made without their groups."""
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
