"""Whether the aligned merge may turn and mirror contours."""

import numpy as np

from shapeyard.learning.descriptors import Training
from shapeyard.learning.prototypes.alignment import Aligner
from shapeyard.learning.prototypes.contours import features_of
from shapeyard.learning.prototypes.records import Matching
from shapeyard.learning.sampling import balanced_sample

MOST_SHAPES = 400
MOST_CLASSES = 40
CLEAR_GAIN = 3.0  # Standard deviations of the sign test.


def try_both(training: Training) -> Matching:
    """Label a sample by nearest neighbours both ways. Upright must be clearly better to win."""
    seed, labels = training.learning.seed, training.labels[training.rows]
    shuffled = np.random.default_rng(seed).permutation(training.classes)
    sizes = np.bincount(labels, minlength=training.classes)
    rows = training.rows[np.isin(labels, shuffled[sizes[shuffled] > 1][:MOST_CLASSES])]
    rows = rows[balanced_sample(training.labels[rows], MOST_SHAPES, seed)]
    if len(rows) == 0:
        return Matching(invariant=True)
    features = features_of(training.descriptors.chain_codes.take(rows))
    given, groups = training.labels[rows], training.groups[rows]

    def mistakes(invariant: bool) -> np.ndarray:
        found = Aligner(features, invariant).distances(features, 6, groups[:, None] == groups)
        return np.asarray(given[found.argmin(axis=1)] != given)

    turned, upright = mistakes(invariant=True), mistakes(invariant=False)
    clear = turned.sum() - upright.sum() > CLEAR_GAIN * np.sqrt((turned != upright).sum())
    return Matching(not clear, len(rows), int(turned.sum()), int(upright.sum()))
