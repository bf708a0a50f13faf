"""What a job keeps of how its images were cut: the counts, and the most doubtful shapes."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from shapeyard import texts
from shapeyard.columns import Table
from shapeyard.datasets.entry import Entry
from shapeyard.datasets.objects.cutting import Cut
from shapeyard.datasets.objects.doubt import Doubt, doubts_about
from shapeyard.datasets.objects.overlay import close_up
from shapeyard.datasets.objects.tally import TALLIED, notes_on, tally_of
from shapeyard.ragged import Array, Ragged

#: So many shapes are kept, and no more than that many of one image.
_KEPT, _OF_ONE_IMAGE = 18, 12


@dataclass(frozen=True, eq=False)
class DoubtfulCuts(Table):
    """Shapes that may have been cut wrongly, the most doubtful first."""

    source: Array
    item: Array
    reason: Array
    degree: Array
    #: A JPEG file of each on its photograph.
    close_ups: Ragged


@dataclass(frozen=True, eq=False)
class CutRecord:
    """How some images were cut."""

    #: In the order of `TALLIED`.
    counts: Array
    doubtful: DoubtfulCuts

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        doubtful = DoubtfulCuts.concatenate([part.doubtful for part in parts])
        worst = np.argsort(-doubtful.degree, kind="stable")[:_KEPT]
        return cls(np.sum([part.counts for part in parts], axis=0), doubtful.take(worst))

    @property
    def notes(self) -> list[str]:
        """The counts, in sentences."""
        return notes_on(Counter(dict(zip(TALLIED, self.counts.tolist(), strict=True))))


class _Noted(NamedTuple):
    doubt: Doubt
    entry: Entry
    jpeg: bytes


class CutLog:
    """Gathers a `CutRecord` image by image, so that no image has to be kept or read again."""

    def __init__(self) -> None:
        self._tally: Counter[str] = Counter()
        self._worst: list[_Noted] = []

    def add(self, found: Cut, entries: Sequence[Entry]) -> None:
        """Take note of one input, whose shapes have these entries."""
        self._tally.update(tally_of(found))
        if found.raster is None:
            return
        doubts = list(doubts_about(found))
        for place in sorted(range(len(doubts)), key=lambda at: -doubts[at].degree)[:_OF_ONE_IMAGE]:
            least = self._worst[-1].doubt.degree if len(self._worst) == _KEPT else 0
            if doubts[place].degree > least:
                picture = close_up(found.raster, found.shapes[place])
                self._worst.append(_Noted(doubts[place], entries[place], picture))
                self._worst = sorted(self._worst, key=lambda each: -each.doubt.degree)[:_KEPT]

    def record(self) -> CutRecord:
        """Return all that has been noted."""
        worst = self._worst
        doubtful = DoubtfulCuts(
            texts.encode(each.entry.source for each in worst),
            texts.encode(each.entry.item for each in worst),
            texts.encode(each.doubt.reason for each in worst),
            np.array([each.doubt.degree for each in worst], float),
            Ragged.from_rows([np.frombuffer(each.jpeg, np.uint8) for each in worst], np.uint8),
        )
        return CutRecord(np.array([self._tally[kind] for kind in TALLIED]), doubtful)
