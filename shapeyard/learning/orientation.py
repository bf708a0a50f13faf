"""Whether turning or mirroring a shape keeps its class: one rule for every classifier."""

import math
from collections.abc import Mapping

import numpy as np

from shapeyard.parameters import Learning, Orientation
from shapeyard.ragged import Array

_FREEST_FIRST = Orientation.INVARIANT, Orientation.HANDED, Orientation.UPRIGHT
_IN_WORDS = {
    Orientation.INVARIANT: "turning or mirroring a shape changes nothing",
    Orientation.HANDED: "turning a shape changes nothing, but mirroring it does",
    Orientation.UPRIGHT: "shapes are compared as they stand",
}
#: Standard deviations of a one-sided sign test at 1%.
_BEYOND_CHANCE = 2.33
_LEAST_GAIN = 0.02
#: With a fallback, a gain need only be likely, but of this share and this many shapes.
_LIKELY, _WORTH_A_FALLBACK, _FEWEST = 1.0, 0.03, 4
#: The share of the mistakes that an orientation must mend, unless it parts two particular classes.
_LEAST_MENDED = 0.5


def candidates(learning: Learning) -> tuple[Orientation, ...]:
    """Return the orientations that the settings leave open, the freest first."""
    return _FREEST_FIRST if learning.orientation is Orientation.AUTO else (learning.orientation,)


def choose(
    answers: Mapping[Orientation, Array], labels: Array, *, can_fall_back: bool = False
) -> Orientation:
    """Return the freest orientation that no other clearly beats.

    ``answers`` has the class that each training shape gets under each of the `candidates` when
    its group is held out. A thin gain over many classes, as from leaves that were all scanned one
    way up, is not enough: it would cost every turned shape its label. A classifier that
    ``can_fall_back`` on invariance for such shapes risks less, and needs less evidence.
    """
    chosen, *others = answers
    for other in others:
        before, after = answers[chosen] == labels, answers[other] == labels
        likely = _beyond_chance(before, after, _LIKELY) and after.sum() - before.sum() >= _FEWEST
        worthwhile = can_fall_back and likely and after.mean() - before.mean() >= _WORTH_A_FALLBACK
        if worthwhile or _clearly_better(answers[other], answers[chosen], labels):
            chosen = other
    return chosen


def note(orientation: Orientation, chosen: bool) -> str:
    reason = "chosen by cross-validation on the training shapes" if chosen else "as asked"
    return f"Orientation {orientation} ({reason}): {_IN_WORDS[orientation]}."


def is_clear_gain(before: Array, after: Array) -> bool:
    """Tell whether a change gains two points, beyond chance, given which shapes were right."""
    return _beyond_chance(before, after) and bool(after.mean() - before.mean() > _LEAST_GAIN)


def _beyond_chance(before: Array, after: Array, deviations: float = _BEYOND_CHANCE) -> bool:
    won, lost = np.count_nonzero(after & ~before), np.count_nonzero(before & ~after)
    return bool(won - lost > deviations * math.sqrt(won + lost))


def _clearly_better(new: Array, old: Array, labels: Array) -> bool:
    """Tell whether ``new`` mends half the mistakes, or those between two classes like 6 and 9."""
    before, after = old == labels, new == labels
    if not is_clear_gain(before, after):
        return False
    # With very many classes, the right answers are the fewer.
    if after.mean() - before.mean() >= _LEAST_MENDED * min(before.mean(), 1 - before.mean()):
        return True
    mistaken = np.where(before, new, old)
    pairs = np.minimum(labels, mistaken) * (labels.max() + 1) + np.maximum(labels, mistaken)
    changed = before != after
    before, after, pairs = before[changed], after[changed], pairs[changed]
    return any(_beyond_chance(before[pairs == p], after[pairs == p]) for p in np.unique(pairs))
