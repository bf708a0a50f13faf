"""Held-out error against compression, pooled over the rounds that measured it."""

import math
from dataclasses import dataclass

from shapeyard.learning.metrics import wilson_interval
from shapeyard.report.results import Sweep


@dataclass(frozen=True)
class Level:
    #: What the merge reached. Each class keeps a prototype, so it may be less than was asked.
    compression: float
    prototypes: int
    wrong: int
    error: float
    interval: tuple[float, float]


@dataclass(frozen=True)
class ErrorCurve:
    levels: list[Level]
    rounds: int
    trained: int
    tested: int
    classes: int
    sampled: bool

    def across(self, compression: float) -> float:
        """From 0 to 1, logarithmic in the number of prototypes, which keeps 90% from 95%."""
        return math.log1p(-compression) / math.log1p(-self.levels[-1].compression)

    @property
    def ticks(self) -> list[float]:
        """Round errors, from 0 to above every interval."""
        highest = max(level.interval[1] for level in self.levels)
        step = next(each for each in (0.005, 0.01, 0.02, 0.05, 0.1, 0.2) if 5 * each >= highest)
        return [step * number for number in range(math.ceil(highest / step) + 1)]


def curve(sweeps: list[Sweep]) -> ErrorCurve | None:
    """None where nothing could be tested, or nothing merged."""
    sweeps = [sweep for sweep in sweeps if len(sweep.wrong)]
    trained, tested = sum(s.trained for s in sweeps), sum(s.tested for s in sweeps)
    levels: dict[int, Level] = {}
    for step in range(len(sweeps[0].wrong) if sweeps else 0):
        kept = sum(int(sweep.prototypes[step]) for sweep in sweeps)
        wrong = sum(int(sweep.wrong[step]) for sweep in sweeps)
        error, each = wrong / tested, round(kept / len(sweeps))
        level = Level(1 - kept / trained, each, wrong, error, wilson_interval(error, tested))
        levels.setdefault(kept, level)
    if len(levels) < 2:
        return None
    return ErrorCurve(
        list(levels.values()),
        len(sweeps),
        round(trained / len(sweeps)),
        tested,
        sweeps[0].classes,
        any(sweep.sampled for sweep in sweeps),
    )
