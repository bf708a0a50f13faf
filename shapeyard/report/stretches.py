"""A prototype's outline, cut into the stretches where its members agree and where they do not."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np

from shapeyard.learning.prototypes.pictures import PrototypeOutline
from shapeyard.ragged import Array

_MAX_POINTS = 128


@dataclass(frozen=True)
class Stretches:
    """Lines of (row, column) points. The regular and the irregular ones make up the whole."""

    whole: Array
    regular: list[Array]
    irregular: list[Array]

    @classmethod
    def of(cls, outline: PrototypeOutline) -> Self:
        steps = max(len(outline.irregular), 1)
        starts = np.arange(0, steps, -(-steps // _MAX_POINTS))
        # An edge that stands for several steps is irregular if most of them are. A dot has none.
        varied = np.add.reduceat(np.append(2 * outline.irregular - 1, 0), starts) > 0
        whole = outline.points[[*starts, 0]]
        breaks = [0, *np.flatnonzero(np.diff(varied)) + 1, len(starts)]
        lines = [whole[first : last + 1] for first, last in pairwise(breaks)]
        first_regular = int(varied[0])
        return cls(whole, lines[first_regular::2], lines[1 - first_regular :: 2])
