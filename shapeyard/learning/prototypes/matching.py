"""How contours are compared: whether they may be turned and mirrored, and at what length."""

import numpy as np

from shapeyard.learning import orientation
from shapeyard.learning.prototypes import regularity
from shapeyard.learning.prototypes.alignment import Aligner
from shapeyard.learning.prototypes.contours import features_of
from shapeyard.learning.prototypes.records import Matching
from shapeyard.learning.sampling import balanced_sample
from shapeyard.learning.training import Training
from shapeyard.parameters import Merge, Orientation
from shapeyard.ragged import Array

MOST_CLASSES = 40
FIRST_SAMPLE, SECOND_SAMPLE = 400, 1200
_SHORTLIST = 6


def match(training: Training) -> Matching:
    if training.learning.merge is Merge.REGULARITY:
        lengths = training.descriptors.chain_codes.lengths[training.rows]
        return Matching(Orientation.UPRIGHT, shortening=regularity.shortening(lengths))
    if training.learning.orientation is Orientation.AUTO:
        return Matching(_chosen_orientation(training), chosen=True)
    return Matching(training.learning.orientation)


def _chosen_orientation(training: Training) -> Orientation:
    """Try a small sample, and a larger one if that shows a gain too small to be sure of."""
    labels = training.labels[training.rows]
    shuffled = np.random.default_rng(training.learning.seed).permutation(training.classes)
    sizes = np.bincount(labels, minlength=training.classes)
    rows = training.rows[np.isin(labels, shuffled[sizes[shuffled] > 1][:MOST_CLASSES])]
    if len(rows) == 0:
        return Orientation.INVARIANT
    answers, given = _nearest_labels(training, rows, FIRST_SAMPLE)
    chosen = orientation.choose(answers, given)
    best = min(answers, key=lambda way: np.count_nonzero(answers[way] != given))
    if best is Orientation.UPRIGHT and chosen is not best and len(rows) > FIRST_SAMPLE:
        return orientation.choose(*_nearest_labels(training, rows, SECOND_SAMPLE))
    return chosen


def _nearest_labels(
    training: Training, rows: Array, size: int
) -> tuple[dict[Orientation, Array], Array]:
    """Label a sample by its nearest neighbours in each orientation, and give its true labels."""
    rows = rows[balanced_sample(training.labels[rows], size, training.learning.seed)]
    features = features_of(training.descriptors.chain_codes.take(rows))
    given, groups = training.labels[rows], training.groups[rows]
    barred = groups[:, None] == groups
    answers = {
        way: given[Aligner(features, way).distances(features, _SHORTLIST, barred).argmin(axis=1)]
        for way in orientation.candidates(training.learning)
    }
    return answers, given
