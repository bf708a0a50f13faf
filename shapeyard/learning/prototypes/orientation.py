"""Whether the aligned merge may turn and mirror contours."""

import numpy as np

from shapeyard.learning.descriptors import Training
from shapeyard.learning.prototypes.alignment import Aligner
from shapeyard.learning.prototypes.contours import features_of
from shapeyard.learning.prototypes.records import Matching
from shapeyard.learning.sampling import balanced_sample
from shapeyard.parameters import Orientation
from shapeyard.ragged import Array

MOST_CLASSES = 40
FIRST_SAMPLE, SECOND_SAMPLE = 400, 1200
CLEAR_DEVIATIONS = 2.5  # Of the sign test.
CLEAR_SHARE = 2 / 3  # Of all mistakes.
_SHORTLIST = 6
_FREEST_FIRST = Orientation.INVARIANT, Orientation.HANDED, Orientation.UPRIGHT


def choose(training: Training) -> Matching:
    """Label a sample by nearest neighbours in each way. Only a clear gain takes freedom away."""
    labels = training.labels[training.rows]
    shuffled = np.random.default_rng(training.learning.seed).permutation(training.classes)
    sizes = np.bincount(labels, minlength=training.classes)
    rows = training.rows[np.isin(labels, shuffled[sizes[shuffled] > 1][:MOST_CLASSES])]
    if len(rows) == 0:
        return Matching(Orientation.INVARIANT)
    found = _trial(training, rows, FIRST_SAMPLE)
    settled = found.orientation is Orientation.UPRIGHT or len(rows) <= FIRST_SAMPLE
    if settled or found.upright_errors >= min(found.invariant_errors, found.handed_errors):
        return found
    return _trial(training, rows, SECOND_SAMPLE)


def _trial(training: Training, rows: Array, size: int) -> Matching:
    rows = rows[balanced_sample(training.labels[rows], size, training.learning.seed)]
    features = features_of(training.descriptors.chain_codes.take(rows))
    given, groups = training.labels[rows], training.groups[rows]
    barred = groups[:, None] == groups
    answers = {
        way: given[Aligner(features, way).distances(features, _SHORTLIST, barred).argmin(axis=1)]
        for way in _FREEST_FIRST
    }
    chosen = Orientation.INVARIANT
    for way in _FREEST_FIRST[1:]:
        if _clearly_better(answers[way], answers[chosen], given):
            chosen = way
    return Matching(chosen, len(rows), *(int((each != given).sum()) for each in answers.values()))


def _clearly_better(new: Array, old: Array, given: Array) -> bool:
    """Whether ``new`` mends most mistakes, or those between two classes such as 6 and 9.

    A thin gain over many classes, as from leaves that were all scanned one way up, does not
    count: it would cost every turned shape its label.
    """

    def beyond_chance(among: Array) -> bool:
        won, lost = ((a == given) & (b != given) & among for a, b in ((new, old), (old, new)))
        return bool(won.sum() - lost.sum() > CLEAR_DEVIATIONS * np.sqrt(won.sum() + lost.sum()))

    if not beyond_chance(np.ones(len(given), bool)):
        return False
    if (new != given).sum() <= (1 - CLEAR_SHARE) * (old != given).sum():
        return True
    mistaken = np.where(old != given, old, new)
    pairs = np.minimum(given, mistaken) * (given.max() + 1) + np.maximum(given, mistaken)
    return any(beyond_chance(pairs == pair) for pair in np.unique(pairs[old != given]))
