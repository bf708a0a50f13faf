"""Which columns of the label table are worth keeping, and what each adds to the shape."""

import math
from collections.abc import Callable, Collection

from shapeyard.learning.combined.weighting import Objective, Weighting

#: A column stays if it lowers the held-out loss by this many standard errors, and this much more,
#: since its weight was fitted on the same shapes.
_STANDARD_ERRORS, _LEAST_GAIN = 1.5, 2.0

#: Learns the weights without the columns of the given numbers, starting near some weights.
Learner = Callable[[Collection[int], Weighting | None], Weighting]


def with_useful_columns(
    objective: Objective, learned: Learner, names: tuple[str, ...]
) -> tuple[Weighting, list[str]]:
    """Drop each column whose gain could be chance, and put the others' gains into words."""
    alone = learned(range(len(names)), None)
    found = learned((), learned((), None))
    dropped: set[int] = set()
    # The weakest goes first, so that of two columns that say the same, one stays.
    for column in found.weights[-len(names) :].argsort().tolist():
        without = learned({*dropped, column}, found)
        gains = objective.surprises(without)[0] - objective.surprises(found)[0]
        if gains.sum() < _STANDARD_ERRORS * gains.std() * math.sqrt(len(gains)) + _LEAST_GAIN:
            dropped.add(column)
            found = without if len(dropped) < len(names) else alone

    def accuracy(weighting: Weighting) -> float:
        return float(objective.surprises(weighting)[1].mean())

    whole = accuracy(found)

    def in_words(column: int) -> str:
        if column in dropped:
            return f"{names[column]} adds nothing and is left out"
        gain = whole - accuracy(learned({*dropped, column}, found))
        return f"{names[column]} adds {100 * gain:.1f} points"

    each = map(in_words, range(len(names)))
    note = (
        f"Within the training shapes, shape alone gets {accuracy(alone):.1%} right, and with the "
        f"columns {whole:.1%}. Beside all the rest, {'; '.join(each)}."
    )
    return found, [note]
